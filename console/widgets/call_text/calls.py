"""The lines of a call, with the parts that matched marked."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from textual.content import Span

from bouncer.console.render.listing import ListingLine, numbered
from bouncer.console.render.text import one_line
from bouncer.console.widgets.call_text import diffs
from bouncer.console.widgets.call_text.syntax import json_spans, shell_spans
from bouncer.core.calls import Call, Kind, Match
from bouncer.core.policy import agent_prompts

MARK = "bold underline $text-warning on $warning 18%"
_QUICK_CHARACTERS = 2_000


def is_quick(call: Call) -> bool:
    """Return whether the call's lines can be made on the loop: quickly, and without the disk."""
    needs_disk = call.kind in (Kind.READ, Kind.SEARCH) or bool(call.changes)
    return not needs_disk and len(call.command) <= _QUICK_CHARACTERS


def lines_of_call(call: Call, matches: Sequence[Match]) -> list[ListingLine]:
    """Return the whole call, with what matched marked. This may read files."""
    if call.kind is Kind.SHELL:
        marks = [Span(*match.span, MARK) for match in matches if match.span]
        lines = numbered(call.command, [*shell_spans(call.command), *marks])
        return lines if len(lines) > 1 else [lines[0]._replace(gutter="$")]
    if call.changes:
        return list(_changes(call))
    if call.kind is Kind.READ:
        return list(diffs.heading(call.command, is_remote=call.is_remote))
    return list(_arguments(call))


def lines_of_paths(call: Call) -> list[ListingLine]:
    """Return only the paths that a call changes, for one whose text is not known."""
    paths = [path for change in call.changes for path in (change.path, change.moved_to) if path]
    return [line for path in paths for line in diffs.heading(path, is_remote=call.is_remote)]


def _changes(call: Call) -> Iterator[ListingLine]:
    for number, change in enumerate(call.changes):
        if number:
            yield ListingLine("")
        yield from diffs.lines_of_change(change, is_remote=call.is_remote)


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


def listed(matches: Sequence[Match]) -> list[Match]:
    """Return the matches to list, with each label of the agent's own prompt once, for all parts."""
    labels = {m.rule: replace(m, source="") for m in matches if m.rule in agent_prompts.LABELS}
    return [*(match for match in matches if match.rule not in labels), *labels.values()]
