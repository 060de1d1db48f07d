"""The log's filters, such as `outcome:blocked` or free text, as SQL."""

import json
import os
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple, Self

from bouncer.core.errors import Problem
from bouncer.core.store.database import encodable
from bouncer.core.store.records import REPEATS_A_CALL
from bouncer.core.util.project import find_project

TEXT = "text"
PROJECT_PATHS = "project paths"
"""The field of `project:` with a path. Its value is a JSON list of folders that end in `/`."""
SEARCHED = """CASE
    WHEN command IS NULL THEN json_extract(details, '$.text')
    WHEN instr(details, '"mcp"') AND json_extract(details, '$.kind') = 'mcp'
    THEN tool || ' ' || command
    ELSE command
END"""
"""What free text is looked for in: the command, an MCP tool's name too, or the prompt."""

FIELDS = {
    "rule": "EXISTS (SELECT 1 FROM json_each(matches) WHERE json_extract(value, '$.rule') = ?)",
    "outcome": "outcome = ?",
    "by": "decided_by = ?",
    "agent": "agent = ?",
    "session": "(instr(session, ?) = 1 OR substr(session, -6) = ?)",
    # A record with no project is known only by its cwd, which may lie deeper.
    "project": """iif(
        project IS NULL,
        instr(lower(cwd) || '/', '/' || lower(?) || '/'),
        substr(lower(project), -length(?) - 1) = '/' || lower(?)
    )""",
    "since": "time >= ?",
    "type": "type = ?",
}
MAX_TERMS = 100

_CONDITIONS = {
    **FIELDS,
    TEXT: f"instr(lower({SEARCHED}), lower(?))",
    PROJECT_PATHS: (
        "EXISTS (SELECT 1 FROM json_each(?) WHERE instr(coalesce(project, cwd) || '/', value) = 1)"
    ),
}
# A call's own record does not meet these while, or because, the agent prompts for it.
_ASKING_FOR_PROMPTS = {
    ("type", "permission"),
    ("outcome", "waiting"),
    *(("rule", f"agent-{kind}") for kind in ("prompt", "rule", "sandbox", "tool")),
}
# A start at which the shell reader did not load tells of a fault.
IS_BOOKKEEPING = (
    "(type = 'config' OR type = 'session' AND json_extract(details, '$.reader_loaded') IS NOT 0)"
)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_DAYS_AGO = {"today": 0, "yesterday": 1}


class FilterTerm(NamedTuple):
    field: str
    value: str | float


@dataclass(frozen=True)
class LogFilter:
    """A search of the log. A record must meet all of its terms."""

    terms: tuple[FilterTerm, ...] = ()
    hides_repeats: bool = False
    hides_bookkeeping: bool = False

    @classmethod
    def of(cls, words: Iterable[str]) -> Self:
        terms = tuple(_term(encodable(word)) for word in dict.fromkeys(words))
        if len(terms) > MAX_TERMS:
            raise Problem(f"a filter can have at most {MAX_TERMS} terms")
        return cls(terms)

    @classmethod
    def typed(cls, line: str) -> Self:
        """Parse a line as it is typed in the console.

        Double quotes keep a phrase together. A field with no value yet is left out.
        """
        words = (quoted or bare for quoted, bare in re.findall(r'"([^"]*)"?|(\S+)', line))
        return cls.of(word for word in words if not (word.endswith(":") and word[:-1] in FIELDS))

    def with_each_call_once(self) -> Self:
        """Leave out the agent's prompts that repeat a call, unless a term asks for them."""
        return replace(self, hides_repeats=_ASKING_FOR_PROMPTS.isdisjoint(self.terms))

    def without_bookkeeping(self) -> Self:
        """Leave out sessions' starts and their configs, unless a term asks for a type."""
        return replace(self, hides_bookkeeping=all(term.field != "type" for term in self.terms))

    @property
    def condition(self) -> str:
        conditions = [_CONDITIONS[field] for field, _ in self.terms]
        if self.hides_repeats:
            conditions.append(f"NOT {REPEATS_A_CALL}")
        if self.hides_bookkeeping:
            conditions.append(f"NOT {IS_BOOKKEEPING}")
        return " AND ".join(["1", *conditions])

    @property
    def values(self) -> list[object]:
        """The values to bind to `condition`."""
        return [value for field, value in self.terms for _ in range(_CONDITIONS[field].count("?"))]


def _term(word: str) -> FilterTerm:
    field, colon, value = word.partition(":")
    if not (colon and field in FIELDS):
        return FilterTerm(TEXT, word)
    if field == "since":
        return FilterTerm(field, _moment(value))
    if field == "project" and ("/" in value or value in (".", "..", "~")):
        return FilterTerm(PROJECT_PATHS, json.dumps(_project_folders(value)))
    return FilterTerm(field, value)


def _project_folders(path: str) -> list[str]:
    """Return the root of the project at a path, in each of its work trees."""
    folder = os.path.abspath(os.path.expanduser(path))
    roots = {folder}
    if os.path.isdir(folder):
        for project in map(find_project, {folder, os.path.realpath(folder)}):
            roots |= {project.root, project.shared_root}
            if repository := project.repository:
                inner = project.root.removeprefix(repository.root)
                roots |= {top + inner for top in repository.worktrees()}
    return sorted(encodable(root.rstrip("/")) + "/" for root in roots)


def _moment(text: str) -> float:
    """Return the time that an age, `today`, `yesterday` or a date stands for."""
    if age := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?)([smhdw])", text):
        return time.time() - float(age[1]) * _SECONDS[age[2]]
    if text in _DAYS_AGO:
        year, month, day = time.localtime()[:3]
        return time.mktime((year, month, day - _DAYS_AGO[text], 0, 0, 0, 0, 0, -1))
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise Problem(f"since: takes 30m, 2h, 7d, today or 2026-05-31, not {text!r}") from None
