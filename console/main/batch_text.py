"""The lines of a batch's preview: what the calls would destroy together, and then each call."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from textual.content import Content

from bouncer.console.render.listing import ListingLine
from bouncer.console.render.text import one_line
from bouncer.console.screens import previews
from bouncer.console.widgets.call_pane import origin_of
from bouncer.console.widgets.call_text.calls import lines_of_call, listed
from bouncer.core.calls import Match
from bouncer.core.session.asks import Ask
from bouncer.core.undo.combined import combine
from bouncer.core.undo.plan import Coverage
from bouncer.core.undo.preview import Preview
from bouncer.core.util.humanize import counted

_MAX_SENTENCE = 2_000
_MAX_NAME = 80


class Previewed(NamedTuple):
    """One call of a batch, with its preview or the error that prevented one."""

    ask: Ask
    preview: Preview | Exception
    session_name: str

    @property
    def coverage(self) -> Coverage | None:
        """How much of it can be undone, or None if nothing is promised either way."""
        preview = self.preview
        is_final = any(match.irreversible for match in self.ask.matches)
        if not (isinstance(preview, Preview) and preview.promise):
            return Coverage.NONE if is_final else None
        if previews.can_promise(self.ask):
            return min(preview.plan.coverage, Coverage.PARTLY if is_final else Coverage.FULL)
        if is_final or preview.plan.coverage is Coverage.NONE:
            return Coverage.NONE
        return None


def lines_of_batch(batch: Sequence[Previewed]) -> list[ListingLine]:
    """Return the sum of the losses, and every call whole. This may read files."""
    lines = [ListingLine.of(line) for line in _together(batch)]
    for number, each in enumerate(batch, start=1):
        lines += [ListingLine(""), *_one_call(each, f"{number} of {len(batch)}")]
    return lines


def _together(batch: Sequence[Previewed]) -> list[Content]:
    made = [each.preview for each in batch if isinstance(each.preview, Preview)]
    gaps = []
    if silent := len(batch) - sum(bool(preview.headline) for preview in made):
        gaps.append(f"{counted(silent, 'call has', 'calls have')} no preview")
    combined = combine(made, gaps)
    headline = combined.headline or "What they would destroy is unknown"
    style = "bold $text-error" if combined.is_grave else "bold"
    return [
        Content.styled(
            one_line(f"The whole batch: {headline[0].lower()}{headline[1:]}", 600), style
        ),
        _weakest_promise([each.coverage for each in batch]),
        *(Content.styled(one_line(line, _MAX_SENTENCE), "dim") for line in combined.details),
    ]


def _weakest_promise(coverages: Sequence[Coverage | None]) -> Content:
    """Return the least that holds for undoing the calls. It reassures only if all are covered."""
    total = len(coverages)
    if count := coverages.count(Coverage.NONE):
        return Content.styled(f"{count} of {total} cannot be undone", "$text-error")
    if count := coverages.count(None):
        return Content.styled(f"No undo is promised for {count} of {total}", "$text-warning")
    if count := coverages.count(Coverage.PARTLY):
        return Content.styled(f"{count} of {total} can be only partly undone", "$text-warning")
    return Content.styled("Each can be undone", "$text-success")


def _one_call(previewed: Previewed, place: str) -> Iterator[ListingLine]:
    ask, preview, session_name = previewed
    badge = Content.styled(f" {place} ", "bold reverse $text-warning")
    yield ListingLine.of(badge + " " + Content.styled(one_line(session_name, _MAX_NAME), "bold"))
    yield ListingLine.of(origin_of(ask.call))
    yield from lines_of_call(ask.call, ask.matches)
    objections = [_objection(ask, match) for match in listed(ask.matches)]
    yield from map(ListingLine.of, {line.plain: line for line in objections}.values())
    if isinstance(preview, Preview):
        losses = previews.losses_of(preview, with_promise=previews.can_promise(ask))
    else:
        losses = previews.no_preview(preview)
    yield from map(ListingLine.of, losses.summary)


def _objection(ask: Ask, match: Match) -> Content:
    """Return a match in one line, with its source if the call hides that, as a script does."""
    is_in_view = match.source in ask.call.command
    return Content.assemble(
        (f"{one_line(match.rule)}: ", "$text-warning"),
        (one_line(match.summary, _MAX_SENTENCE), "dim"),
        (" It cannot be undone." if match.irreversible else "", "$text-error"),
        ("" if is_in_view else f" {one_line(match.source)}", "$text-warning"),
    )
