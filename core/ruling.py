"""Read, observe, rule: the one way from a call to its matches, for the gate and `explain` alike."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from bouncer.core import observe
from bouncer.core.calls import NO_PAST, Call, Kind, Match, SessionMemory, Span
from bouncer.core.effects import Reading, Step
from bouncer.core.effects.file_tools import steps_of_file_tool
from bouncer.core.errors import Unreadable, describe
from bouncer.core.guards import review as guards
from bouncer.core.observe.scripts import text_of, written_by_agent
from bouncer.core.policy import matching
from bouncer.core.policy.model import Policy
from bouncer.core.policy.rules import RULES
from bouncer.core.redaction.secrets import masked_start
from bouncer.core.util import git
from bouncer.core.util.folders import Folders

_EXCERPT = 300
_MAX_SCRIPT_DEPTH = 4
_Reader = Callable[[Call, Mapping[str, str], str], Reading]


@dataclass(frozen=True)
class Ruling:
    steps: Sequence[Step]
    matches: tuple[Match, ...]
    is_safe: bool = False
    """The policy approves the line outright."""
    review: guards.Review = guards.UNGUARDED
    rewritten: Call | None = None
    """A guard corrected the call, and the rest is about this one."""

    def in_auto_mode(self, policy: Policy) -> "Ruling":
        """With the commands that `auto.always_ask` keeps for the person."""
        if kept := matching.in_order(matching.always_asked(self.steps, policy), policy):
            return replace(self, matches=self.matches + kept, is_safe=False)
        return self


class WouldBlock(Exception):
    """Ruling on this call takes git, a walk or reading files, so it belongs in a thread."""


def rule(
    call: Call,
    folders: Folders,
    policy: Policy,
    memory: SessionMemory = NO_PAST,
    *,
    may_block: bool = True,
) -> Ruling:
    try:
        steps = _read(call, memory, may_block)
    except Unreadable as error:
        return Ruling((), (_unreadable(call.command, error),))
    # An untrusted file's patterns may be slow on purpose.
    if not may_block and (
        policy.without_project_file or observe.is_slow(steps) or guards.is_slow(call, steps, policy)
    ):
        raise WouldBlock
    review = guards.review(call, steps, policy, memory, folders)
    if review.rewritten:
        return replace(rule(review.rewritten, folders, policy, memory), rewritten=review.rewritten)
    matches, is_safe = _under(policy, call, steps, folders, memory)
    if (
        policy.without_project_file
    ):  # an untrusted file can only tighten, since what holds without it holds too
        without_project_file, is_safe_too = _under(
            policy.without_project_file, call, steps, folders, memory
        )
        matches = (*without_project_file, *(replace(match, is_untrusted=True) for match in matches))
        is_safe &= is_safe_too
    matches = matching.in_order([*review.matches, *matches], policy)
    return Ruling(steps, matches, is_safe and not matches, review)


def _under(
    policy: Policy, call: Call, steps: Sequence[Step], folders: Folders, memory: SessionMemory
) -> tuple[tuple[Match, ...], bool]:
    steps = matching.with_declared_effects(call, steps, policy)
    facts = observe.observe(call, steps, folders, policy, memory)
    matches, is_safe = matching.rule_on(call, steps, facts, policy)
    return matching.in_order(matches, policy), is_safe


def reader_problem() -> str | None:
    """Why no shell line can be read, if that is so."""
    reader = _load_reader()
    return reader if isinstance(reader, str) else None


def warm_up() -> None:
    """Load both readers now, so that no call has to wait for them."""
    if not reader_problem():
        from bouncer.core.shell import second_reader

        with suppress(Exception):
            second_reader.load()


@cache
def _load_reader() -> _Reader | str:
    """Imported here so that a damaged install still has a gate, which denies and says why."""
    try:
        from bouncer.core.effects.lines import steps_of_line
    except Exception as error:
        return describe(error)
    return steps_of_line


def _read(call: Call, memory: SessionMemory, may_block: bool) -> Sequence[Step]:
    """Scripts that the agent wrote are read too, and so are those that they run."""
    if call.kind is not Kind.SHELL:
        return steps_of_file_tool(call)
    reader = _load_reader()
    if isinstance(reader, str):
        raise Unreadable(reader, rule="parser-unavailable")
    scripts: dict[str, str] = {}
    asks_for_root = "--show-toplevel" in call.command and not call.is_remote
    root = repository.root if asks_for_root and (repository := git.find(call.cwd)) else ""
    for _ in range(_MAX_SCRIPT_DEPTH):
        steps, wanted = reader(call, scripts, root)
        if not (paths := [p for p in written_by_agent(wanted, memory) if p not in scripts]):
            return steps
        if not may_block:
            raise WouldBlock
        scripts |= {path: text_of(path) for path in paths}
    raise Unreadable("its scripts run one another too deeply", rule="inline-too-deep")


def _unreadable(line: str, error: Unreadable) -> Match:
    rule, at = RULES[error.rule], error.position
    if at is None:
        return rule.match(masked_start(line, _EXCERPT), summary=f"{rule.summary[:-1]}: {error}.")
    row, row_start = line.count("\n", 0, at) + 1, line.rfind("\n", 0, at) + 1
    excerpt = masked_start(line[row_start:], _EXCERPT).partition("\n")[0]
    summary = f"{rule.summary[:-1]}: at line {row}, column {at - row_start + 1}, {error}."
    return rule.match(excerpt, Span(at, min(at + 1, len(line))), summary)
