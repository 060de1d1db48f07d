"""Allows for the asks that the person keeps allowing, each tried on the log first."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from bouncer.core.calls import BY_HAND, UNANSWERED, Call, Decider, Kind, Outcome
from bouncer.core.config import editing
from bouncer.core.errors import Problem
from bouncer.core.redaction.lookup import redactor_for
from bouncer.core.replay import logged
from bouncer.core.replay.entries import AllowEntry, clues_in, entries_for, entries_for_prompt
from bouncer.core.replay.examples import Example, Sampler
from bouncer.core.replay.rulings import Decision, DryRun, ReplayResult, draft_of, identity
from bouncer.core.store.records import Record
from bouncer.core.util.folders import Folders

LEAST_ALLOWS = 3
_EXAMPLES = 3


@dataclass(frozen=True)
class Suggestion:
    entries: tuple[AllowEntry, ...]
    """The entries to add. There are several when each of the calls needs them all."""
    saves: int
    """How many of the person's prompts it would have saved."""
    examples: tuple[Example, ...]

    @property
    def title(self) -> str:
        return ", ".join(dict.fromkeys(entry.title for entry in self.entries))

    @property
    def rules(self) -> list[str]:
        return sorted({entry.lifts for entry in self.entries})

    @property
    def toml(self) -> str:
        return editing.as_text([entry.addition() for entry in self.entries])

    def accept(self, folders: Folders) -> None:
        editing.add(folders.config_file, [entry.addition() for entry in self.entries])


@dataclass(frozen=True)
class Suggestions:
    prompts: int = 0
    """How many asks, and prompts of the agents' own, the person has answered."""
    suggestions: tuple[Suggestion, ...] = ()
    """The suggestions, those that save the most first."""
    beyond_rules: int = 0
    """How many of the agents' prompts they allowed for tools other than the shell."""


@dataclass(eq=False)
class _LoggedCall:
    """One call, however often it came, with what today's config makes of it."""

    call: Call
    found_in: str
    result: ReplayResult
    entries: frozenset[AllowEntry]
    clues: set[str]
    allows: int = 0
    """How often the person allowed what stops it today: a rule's ask, or else the agent's."""
    denied_by: set[str | None] = field(default_factory=set)
    was_refused_in_dialog: bool = False

    def count(self, record: Record) -> None:
        """Count the first answer to this call as an allow or a refusal."""
        if record.outcome == Outcome.ALLOWED and "rewritten" not in record.details:
            if self.result.without_autopilot is Decision.ASK:
                self.allows += 1
        elif record.decided_by not in UNANSWERED:
            self.denied_by.add(record.decided_by)  # to edit a call is to refuse it as it came

    def count_prompt(self, prompt: logged.LoggedPrompt) -> None:
        """Count the answer to the agent's own prompt for this call."""
        if prompt.is_refused:
            self.was_refused_in_dialog = True
        elif not prompt.is_reserved and self.result.without_autopilot is Decision.ALLOW:
            self.allows += 1

    def is_saved_by(self, after: ReplayResult) -> bool:
        """Return whether the call needs a person today, and would not under the new ruling."""
        if self.result.decision is Decision.ASK:
            return after.decision.passes
        return self.result.decision is Decision.ALLOW and after.decision is Decision.APPROVE

    def objects_to(self, after: ReplayResult) -> bool:
        """Return whether the new ruling would ease a call that was refused.

        A rule may have denied another part of the line. Nobody knows which part a person denied.
        """
        is_newly_approved = after.decision is Decision.APPROVE and (
            self.result.decision is not Decision.APPROVE
        )
        if is_newly_approved and (self.was_refused_in_dialog or self.denied_by):
            return True
        is_eased = not {*self.result.matches} <= {*after.matches}
        deniers = self.denied_by if after.decision.passes else self.denied_by - {Decider.RULE}
        return is_eased and bool(deniers)


def suggest(folders: Folders, check_in: Callable[[], object] = lambda: None) -> Suggestions:
    """Return the entries worth adding. This blocks, but `check_in` can raise to end it."""
    today, answers = DryRun(folders), 0
    calls: dict[Hashable, _LoggedCall] = {}

    def call_in(record: Record) -> _LoggedCall:
        check_in()
        call = record.call
        if (key := identity(call)) not in calls:
            calls[key] = _logged_call(call, f"#{record.seq}", today)
        return calls[key]

    for record in logged.records(folders.log, logged.ANSWERED):
        if record.decided_by in BY_HAND:
            answers += 1
        if record.decided_by in BY_HAND or record.outcome == Outcome.BLOCKED:
            call_in(record).count(record)
    for prompt in logged.prompts(folders.log):
        if prompt.is_allowed_by_person or prompt.is_refused:
            call_in(prompt.record).count_prompt(prompt)
            if prompt.record.decided_by != Decider.JUDGE:
                answers += 1
    beyond_rules = sum(
        past.allows
        for past in calls.values()
        if past.call.kind is not Kind.SHELL and past.result.decision is Decision.ALLOW
    )
    found = _Search(today, list(calls.values()), check_in).suggestions()
    best_first = sorted(found, key=lambda each: (-each.saves, each.title))
    return Suggestions(answers, tuple(best_first), beyond_rules)


def _logged_call(call: Call, found_in: str, today: DryRun) -> _LoggedCall:
    ruled = today.ruling(call)
    result = today.result_of(call, ruled)
    redactor = redactor_for(call, today.folders).with_terms(result.terms)
    entries = frozenset[AllowEntry]()
    if result.decision is Decision.ASK:
        entries = entries_for(call, ruled)
    elif result.decision is Decision.ALLOW and not ruled.matches:
        entries = entries_for_prompt(call, ruled.steps, today.policy_for(call))
    if any(redactor.holds_term(entry.title) for entry in entries):
        entries = frozenset()
    return _LoggedCall(call, found_in, result, entries, clues_in(call, ruled.steps))


class _Search:
    def __init__(
        self, today: DryRun, calls: Sequence[_LoggedCall], check_in: Callable[[], object]
    ) -> None:
        self._today = today
        self._check_in = check_in
        self._open = [past for past in calls if past.allows and past.entries]
        self._by_clue: defaultdict[str, list[_LoggedCall]] = defaultdict(list)
        for past in calls:
            for clue in past.clues:
                self._by_clue[clue].append(past)
        self._saved: set[_LoggedCall] = set()

    def suggestions(self) -> Iterator[Suggestion]:
        """Yield exact suggestions, then wider ones for the calls that those did not save."""
        for entries, group in self._groups(lambda entry: entry):
            yield from self._tried(entries, group)
        for entries, group in self._groups(AllowEntry.widened):
            narrow = [entry for past in group for entry in past.entries]
            if {*narrow} != entries:
                yield from self._tried({entry.fitted(narrow) for entry in entries}, group)

    def _groups(
        self, shape: Callable[[AllowEntry], AllowEntry]
    ) -> Iterable[tuple[frozenset[AllowEntry], list[_LoggedCall]]]:
        groups: defaultdict[frozenset[AllowEntry], list[_LoggedCall]] = defaultdict(list)
        for past in self._open:
            if past not in self._saved:
                groups[frozenset(map(shape, past.entries))].append(past)
        return sorted(groups.items(), key=lambda group: len(group[0]))

    def _tried(
        self, entries: Collection[AllowEntry], group: list[_LoggedCall]
    ) -> Iterator[Suggestion]:
        if sum(past.allows for past in group if past not in self._saved) < LEAST_ALLOWS:
            return
        needed = self._fewest(sorted(entries), group)
        if any(entry.runs_any_code for entry in needed):
            return
        saved = self._backtest(needed)
        if sum(past.allows for past in saved if past not in self._saved) >= LEAST_ALLOWS:
            self._saved.update(saved)
            sampler = Sampler(self._today.folders, _EXAMPLES)
            examples = (
                sampler.example(c.call, c.result, "", c.found_in) for c in saved[:_EXAMPLES]
            )
            yield Suggestion(tuple(needed), sum(past.allows for past in saved), tuple(examples))

    def _fewest(self, entries: list[AllowEntry], group: list[_LoggedCall]) -> list[AllowEntry]:
        """Drop the entries that are not needed: only some of a command's paths may have asked."""
        for entry in list(entries):
            if others := [other for other in entries if other != entry]:
                trial = self._under(others)
                if all(past.is_saved_by(trial.result(past.call)) for past in group):
                    entries = others
        return entries

    def _backtest(self, entries: Sequence[AllowEntry]) -> list[_LoggedCall]:
        """Return the allowed calls that would no longer ask, or none if a denied one is eased."""
        trial, saved = self._under(entries), []
        calls = (past for entry in entries for past in self._by_clue[entry.clue])
        for past in dict.fromkeys(calls):
            self._check_in()
            after, policy = trial.result(past.call), self._today.policy_for(past.call)
            if past.objects_to(after) or any(each.could_bury_a_deny(policy) for each in entries):
                return []
            if past.allows and past.is_saved_by(after):
                saved.append(past)
        return saved

    def _under(self, entries: Iterable[AllowEntry]) -> DryRun:
        """Return a dry run under the user's file, exactly as accepting would leave it."""
        self._check_in()
        folders = self._today.folders
        try:
            content = editing.with_added(folders.config_file, [e.addition() for e in entries])
        except OSError as error:
            raise Problem(f"{folders.config_file} cannot be read: {error.strerror}") from None
        return DryRun(folders, draft_of(folders.config_file, content))
