"""Change a config file as its owner would: comments, spelling, encoding and symlinks all stay."""

import codecs
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import AoT, InlineTable

from bouncer.core.config.layers import Layer, stance_rules
from bouncer.core.config.sources import parse
from bouncer.core.errors import Problem
from bouncer.core.files import decode
from bouncer.core.ledger import write_private

_ENCODINGS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}

_Table = MutableMapping[str, Any]


def set_value(path: Path, key: Sequence[str], value: object) -> None:
    """None removes the entry. If that would bring a new fault, it raises `Problem` instead."""
    with _editing(path) as document:
        table = _table_at(document, key[:-1])
        name = _spelling(table, key[-1])
        if value is None:
            table.pop(name, None)
        elif isinstance(table.get(name), Mapping) and key[0] == "guards":
            table[name]["enabled"] = value
        else:
            table[name] = value


def add_rule(path: Path, rule: Mapping[str, object]) -> None:
    append(path, ["rules"], rule)


def append(path: Path, key: Sequence[str], item: object) -> None:
    """Add to a list, such as `allowlist.commands`, unless the item is there already."""
    with _editing(path) as document:
        table = _table_at(document, key[:-1])
        name = _spelling(table, key[-1])
        if name not in table:
            is_block = isinstance(item, Mapping) and not isinstance(table, InlineTable)
            table[name] = tomlkit.aot() if is_block else []
        elif not isinstance(table[name], list):
            table[name] = [table[name]]
        items = table[name]
        if item not in items.unwrap():
            if isinstance(item, Mapping) and not isinstance(items, AoT):
                inline = tomlkit.inline_table()
                inline.update(item)
                item = inline
            items.append(item)


@contextmanager
def _editing(path: Path) -> Iterator[_Table]:
    before = path.read_bytes() if path.exists() else b""
    known_faults = _faults(path, before)
    text = decode(before)
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    yield document
    edited = document.as_string().replace("\n", "\r\n" if "\r\n" in text else "\n")
    mark = next((mark for mark in _ENCODINGS if before.startswith(mark)), b"")
    after = mark + edited.encode(_ENCODINGS.get(mark, "utf-8"))
    if faults := _faults(path, after) - known_faults:
        raise Problem(f"Nothing was changed. {min(faults)}")
    write_private(path, after)


def _faults(path: Path, content: bytes) -> set[str]:
    try:
        document = parse(content)
    except ValueError as error:
        raise Problem(f"{path} does not parse, so it is left alone: {error}") from None
    return set(map(str, Layer.read("user", str(path), document, stance_rules()).problems))


def _table_at(document: _Table, key: Sequence[str]) -> _Table:
    table = document
    for depth, part in enumerate(key, start=1):
        name = _spelling(table, part)
        inner = table.get(name)
        if not isinstance(inner, Mapping):
            is_inline = isinstance(table, InlineTable) or inner is not None
            made = tomlkit.inline_table() if is_inline else tomlkit.table(depth < len(key))
            if isinstance(inner, bool):  # a guard's switch, which now gains options
                made["enabled"] = inner
            elif inner is not None:
                raise Problem(f"Nothing was changed. `{name}` should be a table.")
            table[name] = made
        table = table[name]
    return table


def _spelling(table: _Table, name: str) -> str:
    """The name as the file has it already, if it does."""
    wanted = name.lower().replace("-", "_")
    return next((each for each in table if each.lower().replace("-", "_") == wanted), name)
