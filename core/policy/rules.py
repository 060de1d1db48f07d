"""The built-in rules: effects and facts in, matches out."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from bouncer.core.calls import UNKNOWN, Call, Level, Match, Span
from bouncer.core.effects import Act, Effect, Step
from bouncer.core.policy.facts import Facts
from bouncer.core.policy.paths import Place, is_disk, is_vital


class Case(NamedTuple):
    """One effect under one spelling of its path, with all that a rule may know."""

    effect: Effect
    place: Place
    facts: Facts
    call: Call


@dataclass(frozen=True)
class Rule:
    name: str
    level: Level
    summary: str
    acts: frozenset[Act] = frozenset()
    when: Callable[[Case], bool] = lambda case: True
    firm: bool = False

    def match(self, source: str, span: Span | None = None, summary: str = "") -> Match:
        return Match(self.name, self.level, summary or self.summary, source, span, self.firm)


_WRITES = (Act.WRITE, Act.WRITE_RAW, Act.LINK_TO, Act.DELETE, Act.DELETE_FOUND)
_UPROOTS = (Act.WRITE_TREE, Act.MOVE, Act.DELETE_TREE, Act.EMPTY_TREE)
_SWITCHES_HOOKS_OFF = re.compile(r"disableAllHooks[\\\"' :=]*true")


def _wipes_vital_folder(case: Case) -> bool:
    place, homes = case.place, case.facts.homes
    if place.is_whole_folder and is_vital(place.parent, homes):
        return True
    return case.effect.act is not Act.DELETE and is_vital(place, homes)


def _touches_bouncer(case: Case) -> bool:
    place, uproots = case.place, case.effect.act in _UPROOTS
    return place.parts[-1:] == (".bouncer.toml",) or any(
        place.is_within(ours) or (uproots and place.holds(ours)) for ours in case.facts.ours
    )


def _is_agent_settings(case: Case) -> bool:
    return any(
        case.place.ends_with(*ending.split("/"))
        for ending in (
            ".claude/settings.json",
            ".claude/settings.local.json",
            ".pi/settings.json",
            ".pi/agent/settings.json",
        )
    )


def _may_change_settings(case: Case) -> bool:
    return _is_agent_settings(case) or (
        case.effect.act is Act.COPY_INTO and any(map(case.place.holds, case.facts.ours))
    )


def _disarms_bouncer(case: Case) -> bool:
    return case.effect.act is Act.DISARM_BOUNCER or (
        _is_agent_settings(case)
        and bool(_SWITCHES_HOOKS_OFF.search(case.call.written or case.call.command))
    )


def _formats_disk(case: Case) -> bool:
    """Formatting an image file is everyday work; a target that is not known may be a disk."""
    return (
        case.effect.act is Act.ERASE_DISK
        or is_disk(case.place)
        or case.effect.path.startswith(UNKNOWN)
    )


def _checks_out_files(case: Case) -> bool:
    return case.effect.act is Act.CHECK_OUT_OVER_CHANGES or case.effect.path in case.facts.existing


def _always_deny(
    name: str, summary: str, *acts: Act, when: Callable[[Case], bool] = lambda case: True
) -> Rule:
    return Rule(name, Level.DENY, summary, frozenset(acts), when, firm=True)


def _ask(
    name: str, summary: str, *acts: Act, when: Callable[[Case], bool] = lambda case: True
) -> Rule:
    return Rule(name, Level.ASK, summary, frozenset(acts), when)


RULES = {
    rule.name: rule
    for rule in (
        _always_deny("privilege", "Runs a command as root or as another user.", Act.ELEVATE),
        _always_deny("power", "Shuts down, restarts or suspends the machine.", Act.POWER_OFF),
        _always_deny(
            "disk-format",
            "Formats, wipes or repartitions a disk.",
            Act.FORMAT,
            Act.ERASE_DISK,
            when=_formats_disk,
        ),
        _always_deny(
            "dd-device",
            "Writes raw bytes over a device.",
            Act.WRITE_RAW,
            when=lambda case: is_disk(case.place),
        ),
        _always_deny(
            "rm-root",
            "Deletes the root, a system folder, home or one of its main folders.",
            Act.DELETE,
            Act.DELETE_TREE,
            Act.EMPTY_TREE,
            when=_wipes_vital_folder,
        ),
        _always_deny(
            "path-bouncer",
            "Changes bouncer's own config, data, code or hook registration.",
            *_WRITES,
            *_UPROOTS,
            when=_touches_bouncer,
        ),
        _always_deny(
            "bouncer-escape",
            "Changes bouncer's modes or hooks, or switches the hook off.",
            Act.DISARM_BOUNCER,
            Act.WRITE,
            when=_disarms_bouncer,
        ),
        _always_deny("unparseable", "The line cannot be read as bash."),
        _always_deny("inline-too-deep", "The line is nested too deeply to check."),
        _always_deny("too-large", "The line is too large to check."),
        _always_deny("parser-unavailable", "bouncer's shell reader could not be loaded."),
        _always_deny("gate-fault", "bouncer failed while checking the call."),
        _ask("recursive-rm", "Deletes a folder and everything in it.", Act.DELETE_TREE),
        _ask("find-delete", "Deletes every file that a search finds.", Act.DELETE_FOUND),
        _ask(
            "git-clean", "Deletes untracked files, which git cannot restore.", Act.CLEAN_UNTRACKED
        ),
        _ask("git-reset-hard", "Discards every uncommitted change.", Act.RESET_HARD),
        _ask(
            "git-checkout-discard",
            "Checks out over uncommitted changes.",
            Act.CHECK_OUT_OVER_CHANGES,
            Act.CHECK_OUT,
            when=_checks_out_files,
        ),
        _ask(
            "git-restore-worktree",
            "Restores files over uncommitted changes.",
            Act.RESTORE_OVER_CHANGES,
        ),
        _ask("git-stash-destroy", "Throws stashed work away.", Act.DROP_STASH),
        _ask("git-push-force", "Overwrites history on the remote.", Act.REWRITE_REMOTE),
        _ask("git-push-delete", "Deletes a branch or tag on the remote.", Act.DELETE_REMOTE_REF),
        _ask("remote-script", "Runs code straight from the network.", Act.RUN_DOWNLOAD),
        _ask("publish", "Publishes or withdraws a package or an image.", Act.PUBLISH),
        _ask("gh-delete", "Deletes something on GitHub.", Act.DELETE_ON_FORGE),
        _ask(
            "agent-settings",
            "May change settings that can switch the agent's hooks off.",
            Act.WRITE,
            Act.WRITE_RAW,
            Act.WRITE_TREE,
            Act.COPY_INTO,
            when=_may_change_settings,
        ),
        _ask("readers-disagree", "A second shell reader sees a command here that ours does not."),
        _ask("agent-prompt", "The agent itself asks for permission. Its own dialog is open too."),
    )
}
_BY_ACT = {act: [rule for rule in RULES.values() if act in rule.acts] for act in Act}


def rule_on(call: Call, steps: Iterable[Step], facts: Facts) -> tuple[Match, ...]:
    """Every rule that matches, once for each part of the call: denies first, then as written."""
    found: dict[tuple[str, str], Match] = {}
    for step in steps:
        for rule in _matching(call, step, facts):
            if (rule.name, step.source) not in found:
                matched = RULES["readers-disagree"] if step.second_opinion else rule
                found.setdefault((matched.name, step.source), matched.match(step.source, step.span))
    return tuple(sorted(found.values(), key=lambda match: (match.level is Level.ASK, match.span)))


def _matching(call: Call, step: Step, facts: Facts) -> Iterator[Rule]:
    """A step that is denied needs no ask as well: `rm -r /` is `rm-root` and no more."""
    rules = {
        rule.name
        for effect in step.effects
        for place in facts.places(effect)
        for rule in _BY_ACT[effect.act]
        if rule.when(Case(effect, place, facts, call))
    }
    in_order = [rule for name, rule in RULES.items() if name in rules]
    yield from [rule for rule in in_order if rule.firm] or in_order
