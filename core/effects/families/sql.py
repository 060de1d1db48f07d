"""Whether SQL destroys data, or changes any. Strings and comments are not statements."""

import re
from collections.abc import Iterator

from bouncer.core.util import lazy_regex

_COMMON = r"""(?P<dollars>\$\w*\$)(?P<body>.*?)(?:(?P=dollars)|\Z)|--[^\n]*|`[^`]*`?"""
_STANDARD = lazy_regex.pattern(
    rf"""{_COMMON}|/\*.*?(?:\*/|\Z)|\b[Ee]'(?:[^'\\]|\\.)*'?|'[^']*'?|"[^"]*"?""", re.DOTALL
)
# MySQL has backslashes in strings and `#` comments, and runs what is inside `/*! */`.
_MYSQL = lazy_regex.pattern(
    rf"""{_COMMON}|#[^\n]*|/\*!\d*|\*/|/\*.*?(?:\*/|\Z)|'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?""",
    re.DOTALL,
)
_CLIENT_COMMAND = lazy_regex.pattern(r"(?im)^[ \t]*(?:[.\\][a-z].*|go[ \t]*)$|\\g\b")
_DO = lazy_regex.pattern(r"(?i)\bdo\s*$")
_BLOCK = r"(?:(?:begin|declare|do|else|if|loop) .{0,300}?)?"
_DROPS = lazy_regex.pattern(
    rf"{_BLOCK}\b(?:drop (?!temp(?:orary)? |prepare )\S+ \S|truncate (?!\()\S"
    r"|create or replace (?:table|database|schema) \S"
    r"|alter table .*\bdrop (?!constraint|default|not null|index|key|foreign|primary|check)\S)"
)
_CHANGES_ROWS = lazy_regex.pattern(
    r"\b(?:delete (?:\S+ )?from \S|delete \S+$|update (?:\S+ ){1,40}?set )"
)
_MAY_CHANGE_ROWS = lazy_regex.pattern(
    r"(?:begin|delete|do|else|explain \(? ?analyze|if|update|with) "
)
_PART_OF_ANOTHER = ("do ", "for ", "key ", "on ")
_ALWAYS_TRUE = r"(?:true|1|(\d+|_) ?= ?\1|id is not null|id ?>=? ?0)"
_UNBOUNDED = lazy_regex.pattern(rf"(?:\A| or ){_ALWAYS_TRUE}(?: or | returning |\Z)")
_BOUND = lazy_regex.pattern(r"\b(?:where|limit|top|join)\b ?(.*)")
_MAX_CHANGES = 20
_WRITES = lazy_regex.pattern(
    r"(?:alter|call|comment on|create(?! temp)|delete|do|drop|exec|execute|grant|insert|load data"
    r"|merge|refresh|reindex|rename|replace|revoke|source|truncate|update|upsert|copy \S+ .*?from) "
    r"|select .*\bpg_(?:terminate|cancel)_backend"
)
_LOADS_A_FILE = lazy_regex.pattern(
    r"(?im)^[ \t]*(?:\\ir? |\\copy .*\bfrom\b|\.(?:import|read|restore) )"
)


def destroys_data(text: str, *, is_mysql: bool = False) -> bool:
    """Return whether the SQL drops or truncates something, or deletes or updates every row."""
    return any(
        _DROPS.match(statement) or _changes_every_row(statement)
        for statement in _statements(text, _MYSQL if is_mysql else _STANDARD)
    )


def changes_data(text: str, *, is_mysql: bool = False) -> bool:
    """Return whether the SQL changes anything, however few rows that may be."""
    return bool(_LOADS_A_FILE.search(text)) or any(
        _WRITES.match(statement) or _changes_rows(statement)
        for statement in _statements(text, _MYSQL if is_mysql else _STANDARD)
    )


def _changes_rows(statement: str) -> bool:
    """Return whether a `WITH` or a block has a change inside it."""
    return bool(_MAY_CHANGE_ROWS.match(statement)) and bool(
        _CHANGES_ROWS.search(statement) or "insert into " in statement
    )


def _statements(text: str, quoted: lazy_regex.Pattern) -> Iterator[str]:
    """Yield each statement in lower case, with its strings and comments blanked."""

    def blank(found: re.Match[str]) -> str:
        if found["dollars"] and _DO.search(text, max(found.start() - 40, 0), found.start()):
            return f" {_STANDARD.sub(_placeholder, found['body'])} "  # it runs at once
        return _placeholder(found)

    for statement in _CLIENT_COMMAND.sub(";", quoted.sub(blank, text)).lower().split(";"):
        yield " ".join(statement.split())


def _placeholder(found: re.Match[str]) -> str:
    """Return a space for a comment, `_` for a string, and `name` for a quoted name."""
    if found[0].startswith(("--", "#", "/*", "*/")):
        return " "
    return " name " if found[0].startswith(('"', "`")) else " _ "


def _changes_every_row(statement: str) -> bool:
    if not _MAY_CHANGE_ROWS.match(statement):
        return False
    for change in list(_CHANGES_ROWS.finditer(statement))[:_MAX_CHANGES]:
        if not statement.endswith(_PART_OF_ANOTHER, 0, change.start()):
            bound = _BOUND.search(_outside_brackets(statement[change.start() :]))
            if not bound or _UNBOUNDED.search(bound[1]):
                return True
    return False


def _outside_brackets(text: str) -> str:
    """Return the text outside brackets, up to the first that closes unopened.

    A subquery's WHERE bounds nothing, and a closing bracket ends a statement inside a WITH.
    """
    kept, depth = [], 0
    for piece in re.split(r"([()])", text):
        depth += {"(": 1, ")": -1}.get(piece, 0)
        if depth < 0:
            break
        if not depth:
            kept.append(piece)
    return "".join(kept).strip()
