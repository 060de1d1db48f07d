"""Read JSON with comments, and change one item of it while all other text stays as it is."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from bouncer.core.errors import Problem

Address = Sequence[str | int]

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_BETWEEN = re.compile(r"[\s,:]*")
_value_at = json.JSONDecoder().raw_decode


class _Item(NamedTuple):
    start: int
    value: int
    end: int


class _Container(NamedTuple):
    start: int
    items: dict[str | int, _Item]
    close: int


def loads(text: str) -> Any:  # noqa: ANN401
    try:
        return json.loads(_blank_comments(text), object_pairs_hook=_unique)
    except json.JSONDecodeError as error:
        raise Problem(f"line {error.lineno}, column {error.colno}: {error.msg}") from None


def has_comments(text: str) -> bool:
    return _blank_comments(text) != text


def append(text: str, address: Address, value: object, key: str | None = None) -> str:
    """Add a last item to the list at `address` or, with a key, to the object."""
    container = _find(_blank_comments(text), address)
    newline = "\r\n" if "\r\n" in text else "\n"
    step = indented[0] if (indented := re.search(r'^[ \t]+(?=")', text, re.MULTILINE)) else "  "
    margin = newline + step * len(address)
    label = "" if key is None else f"{json.dumps(key)}: "
    item = f"\n{label}{json.dumps(value, indent=step, ensure_ascii=False)}"
    head = text[: container.close].rstrip()
    tail = text[len(head) :]
    if container.items:
        end = max(other.end for other in container.items.values())
        head = f"{head[:end]},{head[end:]}"
    if "\n" not in text[len(text) - len(tail) : container.close]:
        tail = margin + tail.lstrip()
    return head + item.replace("\n", margin + step) + tail


def remove(text: str, address: Address) -> str:
    """Remove the item at `address`, with its comma."""
    plain = _blank_comments(text)
    container = _find(plain, address[:-1])
    start, _, end = container.items[address[-1]]
    head, tail = text[:start], text[end:]
    if (comma := plain.find(",", end, container.close)) >= 0:
        tail = text[end:comma] + text[comma + 1 :]
    elif (comma := plain.rfind(",", container.start, start)) >= 0:
        head = text[:comma] + text[comma + 1 : start]
    if len(head.rstrip()) == container.start + 1 and not text[end : container.close].strip():
        return head.rstrip() + tail.lstrip()
    # The line goes too, unless that would pull what follows up into a comment.
    return (head.rstrip() if tail.startswith(("\r", "\n")) else head) + tail


def _blank_comments(text: str) -> str:
    """Return the text with spaces for its comments, so that all positions stay the same."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r"\S", " ", found[0]), text)


def _find(plain: str, address: Address) -> _Container:
    container = _container_at(plain, _skip(plain, 0))
    for key in address:
        container = _container_at(plain, container.items[key].value)
    return container


def _container_at(plain: str, start: int) -> _Container:
    items: dict[str | int, _Item] = {}
    at = _skip(plain, start + 1)
    while plain[at] not in "]}":
        key, key_end = _value_at(plain, at) if plain[start] == "{" else (len(items), at)
        value = _skip(plain, key_end)
        items[key] = _Item(at, value, _value_at(plain, value)[1])
        at = _skip(plain, items[key].end)
    return _Container(start, items, at)


def _skip(plain: str, at: int) -> int:
    return gap.end() if (gap := _BETWEEN.match(plain, at)) else at


def _unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Return an object's pairs as a dict, or raise `Problem` if a key is repeated.

    Which of two equal keys counts is up to the reader, so neither is safe to edit.
    """
    if repeated := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise Problem(f"the key `{repeated[0]}` appears twice in one object")
    return dict(pairs)
