"""The stretches of prose that are not the writer's own sentences."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from bouncer.core.util import lazy_regex

# A longer run of tildes underlines a heading in reStructuredText.
_FENCES = (
    lazy_regex.pattern(r"(```(?<!`{4})`*+)([^`\n]*+)(?!`)"),
    lazy_regex.pattern(r"(~~~(?<!~{4})~?+)(?!~)([^\n]*+)"),
)
_CODE_SPAN = lazy_regex.pattern(r"`(?:`[^\n]{1,400}?``|[^`\n]++(?:\n[^`\n]++)?`)")
_QUOTATION = lazy_regex.pattern(
    r'["\u201c][^"\u201c\u201d\n]++(?:\n[^"\u201c\u201d\n]++){0,2}["\u201d]'
)


class Stretches:
    """Parts of a text, in order and apart. `position in stretches` is a binary search."""

    def __init__(self, spans: Iterable[tuple[int, int]]) -> None:
        self.spans = list(spans)
        self._edges = [edge for span in self.spans for edge in span]

    def __contains__(self, position: int) -> bool:
        return bisect_right(self._edges, position) % 2 == 1


def fences(text: str) -> Stretches:
    """Return the fenced blocks. One that is never closed runs past the end of the text."""
    spans, start, opening = [], 0, ""
    marks = (mark for pattern in _FENCES for mark in pattern.finditer(text))
    for fence in sorted(marks, key=re.Match.start):
        row_start = text.rfind("\n", 0, fence.start()) + 1
        if text[row_start : fence.start()].strip(" \t>"):
            continue
        if not opening:
            start, opening = row_start, fence[1]
        elif fence[1].startswith(opening) and not fence[2].strip():
            spans.append((start, fence.end()))
            opening = ""
    return Stretches([*spans, (start, len(text) + 1)] if opening else spans)


def blanked(text: str, stretches: Stretches) -> str:
    """Return the text with those parts replaced by as many NULs, so that positions hold."""
    pieces, done = [], 0
    for start, end in stretches.spans:
        pieces += [text[done:start], "\0" * (min(end, len(text)) - start)]
        done = end
    return "".join([*pieces, text[done:]])


def without(pattern: lazy_regex.Pattern, text: str) -> str:
    return pattern.sub(lambda found: "\0" * len(found[0]), text)


def without_code(text: str) -> str:
    return without(_CODE_SPAN, blanked(text, fences(text)))


class Quoted:
    """Code spans and quotations. Only the paragraphs that are asked about are searched."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._start, self._paragraph = 0, ""

    def __contains__(self, position: int) -> bool:
        if not 0 <= position - self._start < len(self._paragraph):
            self._start = max(self._text.rfind("\n\n", 0, position), 0)
            end = self._text.find("\n\n", position + 1)
            paragraph = self._text[self._start : end if end >= 0 else None]
            for pattern in (_CODE_SPAN, _QUOTATION):
                paragraph = without(pattern, paragraph)
            self._paragraph = paragraph
        return self._paragraph[position - self._start] == "\0"
