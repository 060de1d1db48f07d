"""A policy written out: for `config show`, for a file's review, and for a session's record."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel

from bouncer.core.config.project_limits import STRICTNESS
from bouncer.core.policy.model import BUILT_IN, Key, Policy
from bouncer.core.policy.rules import FAMILIES


class ShownEntry(NamedTuple):
    key: Key
    value: object
    origin: str


def entries(policy: Policy) -> list[ShownEntry]:
    """Return every entry in force, the built-in ones too."""
    return [
        ShownEntry(key, value, policy.origin(*key))
        for key, value in _walk(policy.settings, (), policy)
    ]


def _walk(value: object, key: Key, policy: Policy) -> Iterator[tuple[Key, object]]:
    if isinstance(value, tuple) and value:
        yield from (((*key, index), item) for index, item in enumerate(value))
    elif isinstance(value, BaseModel | dict) and key not in policy.origins:
        is_in_profile = key[:1] == ("profiles",)
        pairs = value.items() if isinstance(value, dict) else value
        for name, inner in pairs:
            # What a profile leaves unset is not its default, but whatever lies beneath it.
            if not is_in_profile or _is_set((*key, name), policy):
                yield from _walk(inner, (*key, name), policy)
    elif value is not None:
        yield key, value


def _is_set(key: Key, policy: Policy) -> bool:
    """Return whether some layer sets `key`, or anything under it."""
    return any(other[: len(key)] == key for other in policy.origins)


def as_data(value: object) -> Any:  # noqa: ANN401  JSON
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_defaults=True)
    return value


def as_toml(value: object) -> str:
    """Return a value as it would be written on one line of a config file."""
    value = as_data(value)
    if isinstance(value, dict):
        pairs = (f"{_bare(name)} = {as_toml(inner)}" for name, inner in value.items())
        return f"{{ {', '.join(pairs)} }}" if value else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_toml, value))}]"
    is_whole = isinstance(value, float) and value.is_integer()
    return f"{value:.0f}" if is_whole else json.dumps(value, ensure_ascii=False)


def _bare(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else json.dumps(name)


class RuleInForce(NamedTuple):
    rule: str
    level: str
    """`ask`, `deny` or `off`. A rule of the user's may also be `allow`, `steer` or `paths`."""
    summary: str
    origin: str
    family: str


def rules_in_force(policy: Policy) -> list[RuleInForce]:
    """Return the built-in rules by family, then the config's own."""
    listed = [
        RuleInForce(rule.name, rule.level, rule.summary, BUILT_IN, family)
        for family, rules in FAMILIES.items()
        for rule in rules
    ]
    for index, own in enumerate(policy.settings.rules):
        summary = own.instead or own.summary or " ".join([", ".join(own.command), *own.args])
        origin = policy.origin("rules", index)
        listed.append(RuleInForce(own.title, own.action or "paths", summary, origin, "Your own"))
    levelled = [_levelled(rule, policy) for rule in listed]
    if policy.without_project_file:
        return _strictest_of(levelled, rules_in_force(policy.without_project_file))
    return levelled


def _levelled(rule: RuleInForce, policy: Policy) -> RuleInForce:
    level = policy.settings.levels.get(rule.rule)
    if level == "off" or (level and rule.level in ("ask", "deny")):
        rule = rule._replace(level=level, origin=policy.origin("levels", rule.rule))
    if rule.level == "ask" and policy.settings.never_ask:
        rule = rule._replace(level="deny", origin=policy.origin("never_ask"))
    return rule


def _strictest_of(
    rules: list[RuleInForce], without_project_file: list[RuleInForce]
) -> list[RuleInForce]:
    """Return each rule at the stricter of its two levels.

    An untrusted file that changes the stance takes away nothing of the one beneath.
    """
    strictest: dict[tuple[str, str], RuleInForce] = {}
    for rule in (*without_project_file, *rules):
        kept = strictest.setdefault((rule.rule, rule.summary), rule)
        if STRICTNESS.get(rule.level, 0) > STRICTNESS.get(kept.level, 0):
            strictest[rule.rule, rule.summary] = rule
    return list(strictest.values())


def circumstances(policy: Policy) -> dict[str, Any]:
    """Return which layers make up a policy, and what is wrong with them."""
    return {
        "stance": policy.settings.stance,
        "profile": policy.profile,
        "project": policy.project,
        "trust": policy.trust.value,
        "files": list(policy.files),
        "problems": list(map(str, policy.problems)),
    }


def levels_in_force(policy: Policy) -> dict[str, str]:
    """Return each rule's level, after the stance, `never_ask` and every layer have had a say."""
    return {rule.rule: rule.level for rule in rules_in_force(policy)}


def for_record(policy: Policy) -> dict[str, Any]:
    """Return what a session runs under, for the log. Keys at their built-in value are left out."""
    settings = policy.settings
    record = settings.model_dump(mode="json", exclude_defaults=True, exclude={"profiles"})
    record.setdefault("auto", {})["environment"] = len(settings.auto.environment)
    guards = settings.guards.model_dump(by_alias=True)
    record["guards"] = {name: options for name, options in guards.items() if options["enabled"]}
    return record | circumstances(policy)
