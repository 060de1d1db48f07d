"""Why a call asks and what it would destroy, in words, with each thing said once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from textual.content import Content

from bouncer.console.render.listing import ListingLine
from bouncer.console.render.text import one_line, short_path
from bouncer.core.calls import Call, Match
from bouncer.core.policy import agent_prompts
from bouncer.core.policy.disposable import notes_in_words
from bouncer.core.session.stakes import Stakes

_MAX_SENTENCE = 2_000
_MAX_AT_A_GLANCE = 120
"""In a call no longer than this, the marks show well enough which parts matched."""
_FINAL = "Cannot be undone"
_BLANK = ListingLine("")


class Losses(NamedTuple):
    """A preview in words. Most calls have none."""

    headline: Content = Content()
    undo: Content = Content()
    """Whether the call can be undone, in three or four words."""
    why: str = ""
    details: Sequence[Content] = ()
    stakes: Stakes = Stakes()

    @property
    def summary(self) -> list[Content]:
        promise = Content.assemble(self.undo, (f": {self.why}" if self.why else "", "dim"))
        return [line for line in (self.headline, promise) if line]


class Objection(NamedTuple):
    """All the matches of one rule."""

    sentence: str
    rule: str
    """The name by which the config knows it, or "" for a label of the agent's own prompt."""
    is_irreversible: bool
    details: list[ListingLine]
    """The parts that matched, where the call does not show them, and then the notes."""


class Layout(NamedTuple):
    lines: list[ListingLine]
    """These get their rows before the call does."""
    rest: list[ListingLine]
    """These take the rows that the call leaves."""


def objections_to(call: Call, matches: Sequence[Match]) -> list[Objection]:
    """Return the matches, gathered by rule. That the agent itself asks is left to the title."""
    groups: dict[tuple[str, str], list[Match]] = {}
    for match in matches:
        if match.rule != agent_prompts.ROUTINE:
            groups.setdefault((match.rule, match.summary), []).append(match)
    return [_objection(call, group) for group in groups.values()]


def layouts(objections: Sequence[Objection], losses: Losses) -> list[Layout]:
    """Return the losses and then the objections, laid out from the roomiest to the tightest.

    The tightest states the loss and every objection before it goes into any.
    """
    roomy = [ListingLine.of(line) for line in (*losses.summary, *losses.details)]
    tight = list(roomy)
    headings = [ListingLine.of(line) for line in (losses.headline, losses.undo) if line]
    details = [ListingLine.of(line) for line in losses.details]
    if losses.why:
        details.insert(0, ListingLine(f"Undo: {losses.why}", style="dim"))
    for objection in objections:
        sentence = Content(objection.sentence)
        if objection.is_irreversible and losses.undo.plain != _FINAL:
            sentence += Content.styled(f" {_FINAL}.", "$text-error")
        heading = _bullet(sentence + Content.styled(f"  {objection.rule}".rstrip(), "dim"))
        if roomy:
            roomy.append(_BLANK)
        roomy += [heading, *objection.details]
        tight += [_bullet(sentence), *objection.details]
        headings.append(_bullet(sentence))
        details += objection.details
    return [Layout(roomy, []), Layout(tight, []), Layout(headings, details)]


def _objection(call: Call, group: Sequence[Match]) -> Objection:
    first = group[0]
    sentence = _unpadded(first.summary, _MAX_SENTENCE)
    if first.rule in agent_prompts.LABELS:
        return Objection(sentence, "", False, [])
    is_irreversible = any(match.irreversible for match in group)
    details = [*_parts_out_of_view(call, group), *_notes(group)]
    return Objection(sentence, one_line(first.rule), is_irreversible, details)


def _parts_out_of_view(call: Call, group: Sequence[Match]) -> Iterator[ListingLine]:
    """Yield the parts that matched inside a script, say, or somewhere in a long call."""
    is_short = len(call.command) <= _MAX_AT_A_GLANCE and "\n" not in call.command
    for source in dict.fromkeys(match.source for match in group):
        is_in_view = source == call.command.strip() or (is_short and source in call.command)
        if source and not is_in_view:
            yield ListingLine(short_path(_unpadded(source)), style="$text-warning")


def _notes(group: Sequence[Match]) -> Iterator[ListingLine]:
    for note in notes_in_words(note for match in group for note in match.notes):
        yield ListingLine(_unpadded(note, _MAX_SENTENCE), style="dim")


def _bullet(content: Content) -> ListingLine:
    return ListingLine.of(content, "▸", "bold $text-warning")


def _unpadded(text: str, limit: int = 300) -> str:
    return one_line(" ".join(text.split()), limit)
