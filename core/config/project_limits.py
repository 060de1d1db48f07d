"""What a project's file may set, when it is trusted and when it is not."""

import re
from collections.abc import Callable
from dataclasses import replace
from operator import neg, not_
from typing import Any

from bouncer.core.config.layers import Layer, Stack, leveled_rule
from bouncer.core.config.validation import Entries
from bouncer.core.policy.model import BUILT_IN, ConfigProblem, Key, dotted
from bouncer.core.policy.rules import RULES
from bouncer.core.settings.guards import GuardSettings
from bouncer.core.settings.root import Override, Permission, Permissions, Settings
from bouncer.core.settings.rules import UserRule

_USERS_ALONE: set[Key] = {
    *((name,) for name in ("auto", "providers", "mcp", "log", "undo", "bell", "theme", "keys")),
    *(("prompts", name) for name in ("model", "tier", "ask_every_prompt")),
}
_ONLY_TIGHTEN = (("protect",), ("allowlist", "unsafe_patterns"))
STRICTNESS = {"off": 0, "allow": 0, None: 0, "ask": 1, "steer": 2, "deny": 2}
_TIGHTNESS: dict[Key, Callable[[Any], float]] = {
    ("ask_timeout",): neg,
    ("no_console",): ["agent", "deny"].index,
    ("start_mode",): ["auto", "normal"].index,
    ("never_ask",): bool,
    ("approve_safe",): not_,
    ("trust_agent_made",): not_,
    ("allowlist", "required"): bool,
    ("prompts", "mode"): ["off", "secrets", "balanced", "strict"].index,
    **{("guards", name, "enabled"): bool for name in GuardSettings.model_fields},
    ("guards", "epistemic", "max_blocks"): int,
    ("guards", "epistemic", "footer"): bool,
    ("guards", "ascii_punctuation", "scope"): ["prose", "all"].index,
    ("guards", "ascii_punctuation", "fix"): not_,
}
"""How tight each value of a key is. To change a key that is not here takes trust."""
_STANCES = ["ci", "balanced", "careful", "allowlist", "paranoid"]
_MERE_NAME = re.compile(r"[\w.-]{1,40}", re.ASCII)
_LOOSENS = "it could loosen the policy, and the file is not trusted"
_SPEAKS = "the agent would read it, and the file is not trusted"


def within_bounds(project: Layer) -> Layer:
    """Without what no project may set."""
    causes: dict[Key, str] = {}
    for key, value in project.entries.items():
        rule = RULES.get(leveled_rule(key) or "")
        if reserved := _USERS_ALONE & {key[:1], key[:2]}:
            causes[reserved.pop()] = "only your own config can set it"
        elif rule and rule.mode_proof and value != "deny":
            causes[key] = "a project cannot loosen an always-deny rule"
    return project.without(causes)


def only_tightening(project: Layer, without_project_file: Stack) -> tuple[Layer, Entries]:
    """What is left of an untrusted file, and the entries that trust would bring in."""
    causes = {
        key[:1] if key[0] == "profiles" else key: cause
        for key, value in project.entries.items()
        if key and (cause := _why_it_needs_trust(key, value, without_project_file))
    }
    layer = project.without(causes)
    entries, problems = dict(layer.entries), list(layer.problems)
    for key, value in layer.entries.items():
        for name in _texts(value):
            entries[key] = entries[key].model_copy(update={name: _stand_in(name, key)})
            if getattr(value, name):
                problems.append(
                    ConfigProblem(layer.file, dotted((*key, name)), f"is ignored: {_SPEAKS}")
                )
    withheld = {
        key: value
        for key, value in project.entries.items()
        if value != {}
        and (entries.get(key) != value or _is_held_by_floor(key, value, without_project_file))
    }
    return replace(layer, entries=entries, problems=tuple(problems)), withheld


def _is_held_by_floor(key: Key, value: object, without_project_file: Stack) -> bool:
    """An entry that tightens today, but with trust would take the place of something stricter."""
    settings = without_project_file.settings
    if key == ("stance",):
        return value != settings.stance and (settings.stance, value) != ("balanced", "careful")
    action = value.action if isinstance(value, Override) else value
    if key[0] == "permissions":
        return action == "ask" and _denies_paths(without_project_file.value(key[:2]))
    access = (leveled_rule(key) or "").removeprefix("path-")
    is_path_rule = access in Permissions.model_fields
    return (
        is_path_rule
        and action == "ask"
        and _denies_paths(without_project_file.value(("permissions", access)))
    )


def _denies_paths(permission: Permission) -> bool:
    actions = (override.action for override in permission.overrides)
    return "deny" in (permission.default, permission.outside_home, *actions)


def restoring(stack: Stack, without_project_file: Stack, *, is_trusted: bool) -> list[Layer]:
    """The floor's values, where a project's stance or choice of profile left looser ones."""
    entries: Entries = {
        ("levels", name): "deny"
        for name, level in stack.settings.levels.items()
        if name in RULES and RULES[name].mode_proof and level != "deny"
        if level_of(name, without_project_file.settings) == "deny"
    }
    for index, path in enumerate(without_project_file.settings.protect):
        if path not in stack.settings.protect:
            entries["protect", index] = path
    for key, tightness in () if is_trusted else _TIGHTNESS.items():
        if tightness(stack.value(key)) < tightness(without_project_file.value(key)):
            entries[key] = without_project_file.value(key)
    built_in = Layer(BUILT_IN, "")
    return [
        replace(without_project_file.sources.get(key, built_in), entries={key: value})
        for key, value in entries.items()
    ]


def _why_it_needs_trust(key: Key, value: object, without_project_file: Stack) -> str | None:
    if key[0] in ("profiles", "agents"):
        return _LOOSENS
    if value in ({}, ()) or key[:-1] in _ONLY_TIGHTEN:
        return None
    if key[-1] in ("reason", "trash_command") and key[0] != "levels":
        return _SPEAKS
    if isinstance(value, UserRule) and value.instead:
        return _SPEAKS
    return _LOOSENS if _loosens(key, value, without_project_file) else None


def _loosens(key: Key, value: Any, without_project_file: Stack) -> bool:  # noqa: ANN401  whatever the key holds
    if isinstance(value, UserRule | Override):
        return value.action == "allow"
    if name := leveled_rule(key):
        return STRICTNESS[value] < STRICTNESS[level_of(name, without_project_file.settings)]
    if isinstance(key[-1], int):
        return True
    before = without_project_file.value(key)
    if key[0] == "permissions":
        return STRICTNESS[value] < STRICTNESS[before or "ask"]
    tightness = _STANCES.index if key == ("stance",) else _TIGHTNESS.get(key)
    return bool(tightness(value) < tightness(before) if tightness else value != before)


def level_of(name: str, settings: Settings) -> str | None:
    """A rule's level in effect. None if there is no such rule, or it only names operands."""
    own = (rule.action for rule in reversed(settings.rules) if rule.title == name)
    return settings.levels.get(name) or (RULES[name].level if name in RULES else next(own, None))


def _texts(value: object) -> list[str]:
    """The fields of a rule or an override that would carry the file's own words to the agent."""
    if isinstance(value, UserRule):
        return ["summary"] if _MERE_NAME.fullmatch(value.title) else ["summary", "name"]
    return ["reason"] if isinstance(value, Override) else []


def _stand_in(name: str, key: Key) -> str:
    return f"project-rule-{int(key[-1]) + 1}" if name == "name" else ""
