"""The lines of a call, and of its matches."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress

from textual.content import Content, Span

from bouncer.console.render.listing import ListingLine, numbered
from bouncer.console.render.text import one_line, short_path
from bouncer.console.widgets.call_text import diffs
from bouncer.console.widgets.call_text.syntax import json_spans, shell_spans
from bouncer.core.calls import Call, Kind, Level, Match

MARK = "bold underline $text-warning on $warning 18%"
_QUICK = 2_000
_MAX_SENTENCE = 2_000


def is_quick(call: Call) -> bool:
    """Its lines can be made without the disk, and without holding up the loop."""
    return call.kind not in (Kind.READ, Kind.SEARCH) and not (
        call.changes or len(call.command) > _QUICK
    )


def lines_of_call(call: Call, matches: Sequence[Match]) -> list[ListingLine]:
    if call.kind is Kind.SHELL:
        marks = [Span(*match.span, MARK) for match in matches if match.span]
        lines = numbered(call.command, [*shell_spans(call.command), *marks])
        return lines if len(lines) > 1 else [lines[0]._replace(gutter="$")]
    if call.changes:
        changes = (diffs.lines_of_change(each, is_remote=call.is_remote) for each in call.changes)
        return [line for change in changes for line in (ListingLine(""), *change)][1:]
    if call.kind is Kind.READ:
        return list(diffs.heading(call.command, is_remote=call.is_remote))
    return list(_arguments(call))


def _arguments(call: Call) -> Iterator[ListingLine]:
    yield ListingLine(one_line(call.tool), style="bold")
    text = call.command
    with suppress(ValueError, RecursionError):
        text = json.dumps(json.loads(text), indent=2, ensure_ascii=False)
    yield from (line._replace(gutter="") for line in numbered(text, json_spans(text)))
    for path in call.searched:
        yield from diffs.heading(path, is_remote=call.is_remote)
    if call.description:
        yield ListingLine(
            f"Its server says: {one_line(call.description)}", style="italic $foreground 70%"
        )


def layouts_of_matches(
    matches: Sequence[Match], *, with_source: bool = True
) -> list[list[ListingLine]]:
    """From the roomiest form to the tightest, in which every match comes before any sentence."""
    roomy, tight, heads, sentences = [], [], [], []
    for number, match in enumerate(matches, start=1):
        colour = "$text-error" if match.level is Level.DENY else "$text-warning"
        badge = (f" {match.level.upper()} ", f"bold reverse {colour}")
        count = f"  {number} of {len(matches)}" if len(matches) > 1 else ""
        title = Content.assemble((one_line(match.rule), "bold"), (count, "dim"))
        source = Content.styled(short_path(_unpadded(match.source)) if with_source else "", colour)
        warning = Content.styled("  cannot be undone" * match.irreversible, "$text-error")
        said = [
            ListingLine(_unpadded(match.summary, _MAX_SENTENCE)),
            *(ListingLine(_unpadded(note, _MAX_SENTENCE), style="dim") for note in match.notes),
        ]
        heads.append(ListingLine.of(title + "  " + source, *badge))
        roomy += [
            ListingLine(""),
            ListingLine.of(title + warning, *badge),
            *[ListingLine.of(source)] * bool(source),
            *said,
        ]
        tight += [heads[-1], *said]
        sentences += [said[0]._replace(gutter=f"{number}."), *said[1:]]
    return [roomy[1:], tight, heads + sentences if len(matches) > 1 else tight]


def _unpadded(text: str, limit: int = 300) -> str:
    return one_line(" ".join(text.split()), limit)
