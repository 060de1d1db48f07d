"""The log's filters, such as `outcome:blocked` or free text, as SQL."""

from collections.abc import Sequence

_FIELDS = {
    "agent": "agent = ?",
    "by": "decided_by = ?",
    "outcome": "outcome = ?",
    "rule": "EXISTS (SELECT 1 FROM json_each(matches) WHERE json_extract(value, '$.rule') = ?)",
    "session": "instr(session, ?) = 1",
    "type": "type = ?",
}
_FREE_TEXT = "instr(lower(command), lower(?))"


def where(filters: Sequence[str]) -> tuple[str, list[str]]:
    """A condition that all of the filters hold, and the values to bind to it."""
    conditions, values = ["1"], []
    for term in filters:
        name, colon, value = term.partition(":")
        is_field = bool(colon) and name in _FIELDS
        conditions.append(_FIELDS[name] if is_field else _FREE_TEXT)
        values.append(value if is_field else term)
    return " AND ".join(conditions), values
