"""How `bouncer log` writes a record."""

import csv
import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from bouncer.console.render.lines import printed
from bouncer.console.render.log_table import LogTable
from bouncer.console.render.record_summary import summarise
from bouncer.console.render.text import one_line, visible
from bouncer.core.calls import Session
from bouncer.core.store.records import Record
from bouncer.core.store.tasks import session_of

_CSV_COLUMNS = (
    *("seq", "id", "time", "type", "agent", "session", "cwd", "tool", "command", "rules"),
    *("outcome", "decided_by", "reason", "mode", "without_mode", "answered", "result"),
    *("text", "cause", "asked", "project"),
)
# A spreadsheet would run the first kind as a formula, and rewrite the second as a number or date.
_NOT_TAKEN_AS_TEXT = re.compile(r"\s*[-=+@\uff0d\uff1d\uff0b\uff20]|[\t']|[\d.][\d.,:/eE%-]*$")


class LogFormat(NamedTuple):
    header: str
    line: Callable[[Record], str]


def as_table(
    width: int, largest_number: int, *, in_colour: bool, tasks: Mapping[Session, str] | None = None
) -> LogFormat:
    """Return the format of a table. `tasks` is read as each line is made, so it may grow."""
    table = LogTable(width, largest_number)

    def line(record: Record) -> str:
        task = (tasks or {}).get(session_of(record), "")
        return printed(table.row(record, task), in_colour=in_colour)

    return LogFormat(printed(table.header(), in_colour=in_colour), line)


def _plain_line(record: Record) -> str:
    when, status, cause, subject = summarise(record, "%Y-%m-%d %H:%M:%S", sys.maxsize)
    agent = one_line(record.agent or "all")
    line = f"{when}  #{record.seq}  {agent:<6}  {status:<9}  {subject}"
    return f"{line}  [{one_line(cause)}]" if cause else line


def _csv_line(record: Record) -> str:
    values = record.as_json() | {"rules": " ".join(record.rules)}
    return _csv_row(_cell(values.get(column, "")) for column in _CSV_COLUMNS)


def _cell(value: object) -> object:
    """Return a value made safe for a spreadsheet, which must take any text as text."""
    if not isinstance(value, str):
        return value
    text = "\t".join(map(visible, value.split("\t")))
    return "'" + text if _NOT_TAKEN_AS_TEXT.match(text) else text


def _csv_row(cells: Iterable[object]) -> str:
    """Return one row. Text is always quoted, since some spreadsheets also split at `;` or tab."""
    csv.writer(row := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerow(cells)
    return row.getvalue().removesuffix("\r\n")


PLAIN = LogFormat("", _plain_line)
JSON = LogFormat("", lambda record: json.dumps(record.as_json()))
CSV = LogFormat(",".join(_CSV_COLUMNS), _csv_line)
