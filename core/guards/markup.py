"""The stretches of prose that are not the writer's own sentences."""

import re
from bisect import bisect_right
from collections.abc import Iterable

_FENCE = re.compile(r"\n[ \t>]*+(`{3,}+(?![^\n]*`)|~{3,}+(?<!~{5}))([^\n]*)")
_CODE_SPAN = re.compile(r"`(?:`[^\n]{1,400}?``|[^`\n]++(?:\n[^`\n]++)?`)")
_QUOTATION = re.compile(r'["\u201c][^"\u201c\u201d\n]++(?:\n[^"\u201c\u201d\n]++){0,2}["\u201d]')


class Stretches:
    """Parts of a text, in order and apart. `position in stretches` is a binary search."""

    def __init__(self, spans: Iterable[tuple[int, int]]) -> None:
        self.spans = list(spans)
        self._edges = [edge for span in self.spans for edge in span]

    def __contains__(self, position: int) -> bool:
        return bisect_right(self._edges, position) % 2 == 1


def fences(text: str) -> Stretches:
    """A block that is never closed runs past the end of the text."""
    spans, start, opening = [], 0, ""
    for fence in _FENCE.finditer("\n" + text) if "```" in text or "~~~" in text else ():
        if not opening:
            start, opening = fence.start(), fence[1]
        elif fence[1].startswith(opening) and not fence[2].strip():
            spans.append((start, fence.end() - 1))
            opening = ""
    return Stretches([*spans, (start, len(text) + 1)] if opening else spans)


def code_spans(text: str) -> Stretches:
    return Stretches(span.span() for span in _CODE_SPAN.finditer(text))


def quotations(text: str) -> Stretches:
    return Stretches(quotation.span() for quotation in _QUOTATION.finditer(text))


def blanked(text: str, stretches: Stretches) -> str:
    """The text with those parts replaced by as many NULs, so that positions hold."""
    pieces, done = [], 0
    for start, end in stretches.spans:
        pieces += [text[done:start], "\0" * (min(end, len(text)) - start)]
        done = end
    return "".join([*pieces, text[done:]])


def without_code(text: str) -> str:
    text = blanked(text, fences(text))
    return blanked(text, code_spans(text))
