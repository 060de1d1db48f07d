"""Change a config file as its owner would: comments, spelling, encoding and symlinks all stay."""

import codecs
import tomllib
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from tomlkit.items import AoT, InlineTable

from bouncer.core.config.layers import Layer, stance_rules
from bouncer.core.config.sources import parse
from bouncer.core.errors import Problem
from bouncer.core.util.files import decode, read_whole, write_private

_ENCODINGS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}

_Table = MutableMapping[str, Any]


class Addition(NamedTuple):
    """An item for a list, such as `rules` or `allowlist.commands`."""

    key: tuple[str, ...]
    item: object


def set_value(path: Path, key: Sequence[str], value: object) -> None:
    """Set one key in a file, or remove it if `value` is None.

    If that would bring a new fault, raise `Problem` and change nothing.
    """

    def change(text: str) -> str:
        document = tomlkit.parse(text)
        table = _table_at(document, key[:-1])
        name = _spelling(table, key[-1])
        if value is None:
            table.pop(name, None)
        elif isinstance(table.get(name), Mapping) and key[0] == "guards":
            table[name]["enabled"] = value
        else:
            table[name] = value
        return document.as_string()

    write_private(path, _edited(path, change))


def set_values(path: Path, key: Sequence[str], values: Mapping[str, object]) -> None:
    """Set several keys of one table in one write, so that no gate reads only some of them."""

    def change(text: str) -> str:
        document = tomlkit.parse(text)
        table = _table_at(document, key)
        for name, value in values.items():
            table[_spelling(table, name)] = value
        return document.as_string()

    write_private(path, _edited(path, change))


def add(path: Path, additions: Sequence[Addition]) -> None:
    """Add items to a file's lists, all of them or none. One that is there already is skipped."""
    write_private(path, with_added(path, additions))


def with_added(path: Path, additions: Sequence[Addition]) -> bytes:
    """Return what `add` would write."""
    return _edited(path, lambda text: reduce(_with_item, additions, text))


def as_text(additions: Sequence[Addition]) -> str:
    """Return the additions as they would stand in a file of their own."""
    return "\n".join(_merged("", addition) for addition in additions).strip()


def _with_item(text: str, addition: Addition) -> str:
    """Return the text with the item added, at the end if it means the same there.

    Further up it could part a comment from its table.
    """
    merged = _merged(text, addition)
    at_end = (f"{text}\n" if text else "") + _merged("", addition)
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(at_end) == tomllib.loads(merged):
            return at_end
    return merged


def _merged(text: str, addition: Addition) -> str:
    """Return the text with the item added to the list where that stands."""
    (key, item), document = addition, tomlkit.parse(text)
    is_table = isinstance(item, Mapping)
    table = _table_at(document, key[:-1], needs_heading=not is_table)
    name = _spelling(table, key[-1])
    if name not in table:
        table[name] = tomlkit.aot() if is_table and not isinstance(table, InlineTable) else []
    elif not isinstance(table[name], list):
        table[name] = [table[name]]
    items = table[name]
    if item in items.unwrap():
        return text
    if isinstance(item, Mapping) and not isinstance(items, AoT):
        inline = tomlkit.inline_table()
        inline.update(item)
        item = inline
    items.append(item)
    return document.as_string()


def _edited(path: Path, change: Callable[[str], str]) -> bytes:
    """Return the file's content after `change`, in the file's own encoding and line endings."""
    before = read_whole(path) if path.exists() else b""
    known_faults = _faults(path, before)
    text = decode(before)
    newline = "\r\n" if "\r\n" in text else "\n"
    if text:
        text = text.replace("\r\n", "\n").removesuffix("\n") + "\n"
    edited = change(text).replace("\n", newline)
    mark = next((mark for mark in _ENCODINGS if before.startswith(mark)), b"")
    after = mark + edited.encode(_ENCODINGS.get(mark, "utf-8"))
    if faults := _faults(path, after) - known_faults:
        raise Problem(f"Nothing was changed. {min(faults)}")
    return after


def _faults(path: Path, content: bytes) -> set[str]:
    try:
        document = parse(content)
    except ValueError as error:
        raise Problem(f"{path} does not parse, so it is left alone: {error}") from None
    return set(map(str, Layer.read("user", str(path), document, stance_rules()).problems))


def _table_at(document: _Table, key: Sequence[str], *, needs_heading: bool = True) -> _Table:
    """Return the table under `key`, making any that is missing on the way."""
    table = document
    for depth, part in enumerate(key, start=1):
        name = _spelling(table, part)
        inner = table.get(name)
        if not isinstance(inner, Mapping):
            is_inline = isinstance(table, InlineTable) or inner is not None
            is_implied = depth < len(key) or not needs_heading
            made = tomlkit.inline_table() if is_inline else tomlkit.table(is_implied)
            if isinstance(inner, bool):  # a guard's switch, which now gains options
                made["enabled"] = inner
            elif inner is not None:
                raise Problem(f"Nothing was changed. `{name}` should be a table.")
            table[name] = made
        table = table[name]
    return table


def _spelling(table: _Table, name: str) -> str:
    """Return the name as the table has it already, or else as it is given."""
    wanted = name.lower().replace("-", "_")
    return next((each for each in table if each.lower().replace("-", "_") == wanted), name)
