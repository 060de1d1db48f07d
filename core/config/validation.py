"""From a parsed file to its good entries. What is bad is left out alone, with a problem."""

import difflib
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import AliasChoices, BaseModel, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from bouncer.core.policy.model import ConfigProblem, Key, dotted
from bouncer.core.settings.guards import Guard
from bouncer.core.settings.root import Override, Settings
from bouncer.core.settings.rules import UserRule

Entries = dict[Key, Any]
"""Each item of a list is an entry of its own, and so is a table that only makes sense whole."""

_Type = Any
_SAFE_SIDE: Entries = {
    ("no_console",): "deny",
    ("approve_safe",): False,
    ("trust_agent_made",): False,
    ("allowlist", "required"): True,
    ("mcp", "allow"): (),
    ("mcp", "judge"): False,
}
"""What stands in for a bad value, where the layer beneath may be looser than what was meant."""
_PLAIN_WORDS = {
    "bool_parsing": "it should be true or false",
    "bool_type": "it should be true or false",
    "model_type": "it should be a table",
    "string_too_short": "it is empty",
    "string_type": "it should be text, in quotes",
    "too_short": "it is empty",
}


def suggestion(written: str, known: Collection[str]) -> str:
    """Return a "did you mean" clause for a misspelt name, or "" if none is close."""
    close = difflib.get_close_matches(written[:80].lower(), list(known), n=1)
    return f"; did you mean `{close[0]}`?" if close else ""


def validate(document: Mapping[str, Any], file: str) -> tuple[Entries, list[ConfigProblem]]:
    """Return a parsed file's good entries, and a problem for each bad one."""
    validator = _Validator(file)
    return dict(validator.entries(Settings, document, ())), validator.problems


class _Validator:
    def __init__(self, file: str) -> None:
        self._file = file
        self.problems: list[ConfigProblem] = []

    def entries(self, kind: _Type, written: object, key: Key) -> Iterator[tuple[Key, Any]]:
        try:
            yield from self._entries(kind, written, key)
        except ValueError as error:
            if key in _SAFE_SIDE:
                shown = str(_SAFE_SIDE[key]).lower().replace("()", "[]")
                self._report(key, f"is taken as `{shown}`: {_cause(error)}")
                yield key, _SAFE_SIDE[key]
            else:
                self._report(key, f"is ignored: {_cause(error)}")
                if key[0] == "providers" and len(key) == 2:
                    yield key, None  # or a ready provider of that name would get the data

    def _entries(self, kind: _Type, written: object, key: Key) -> Iterator[tuple[Key, Any]]:
        bare = _bare(kind)
        if _origin(bare) is tuple:
            items = _listed(written)
            if key in _SAFE_SIDE or not items:
                yield key, ()
            for index, item in enumerate(items):
                yield from self.entries(get_args(bare)[0], item, (*key, index))
        elif _origin(bare) is dict:
            for name, value in _table(written).items():
                yield from self.entries(get_args(bare)[1], value, (*key, name))
        elif bare in (UserRule, Override):
            yield key, self._restriction(bare, _table(written), key)
        elif _is_model(kind):
            yield from self._section(kind, written, key)
        else:
            yield key, _value(kind, written)

    def _section(
        self, model: type[BaseModel], written: object, key: Key
    ) -> Iterator[tuple[Key, Any]]:
        if issubclass(model, Guard):
            written = (
                {"enabled": True} | written if isinstance(written, dict) else {"enabled": written}
            )
        table = _table(written)
        yield key, {}
        for spelling, value in table.items():
            try:
                name, kind = _field(model, spelling)
            except ValueError as error:
                self._report((*key, spelling), f"is ignored: {error}")
            else:
                yield from self.entries(kind, value, (*key, name))

    def _restriction(self, model: type[BaseModel], table: dict[str, Any], key: Key) -> BaseModel:
        """Validate a rule or an override.

        A fault costs an allow the whole entry. Any other loses only the faulty key, and still
        holds.
        """
        fields, faults = {}, {}
        for spelling, value in table.items():
            try:
                name, kind = _field(model, spelling)
                fields[name] = _value(kind, value)
            except ValueError as error:
                faults[spelling] = _cause(error)
        if faults and "allow" in (fields.get("level"), fields.get("action")):
            raise ValueError(" ".join(f"`{name}`: {cause}" for name, cause in faults.items()))
        for spelling, cause in faults.items():
            self._report((*key, spelling), f"is ignored: {cause}")
        if faults and model is Override:
            fields.setdefault("action", "ask")
        return model.model_validate(fields)

    def _report(self, key: Key, message: str) -> None:
        self.problems.append(ConfigProblem(self._file, dotted(key), message))


def _value(kind: _Type, written: object) -> object:
    """Validate one whole value, however it was spelled, or raise `ValueError`."""
    return _adapter(kind).validate_python(_respelled(kind, written))


def _respelled(kind: _Type, written: object) -> object:
    """Return a value in the form that its type expects, such as a list for a lone item."""
    bare = _bare(kind)
    if _origin(bare) is tuple:
        return tuple(_respelled(get_args(bare)[0], item) for item in _listed(written))
    if _origin(bare) is dict:
        return {name: _respelled(get_args(bare)[1], each) for name, each in _table(written).items()}
    if _is_model(bare) and isinstance(written, dict):
        fields = ((*_field(bare, spelling), each) for spelling, each in written.items())
        return {name: _respelled(field_kind, each) for name, field_kind, each in fields}
    if _origin(bare) is Literal and isinstance(written, str):
        return written.strip().lower()
    if bare in (int, float) and isinstance(written, bool):
        raise ValueError("it should be a number")
    return written


def _field(model: type[BaseModel], spelling: str) -> tuple[str, _Type]:
    fields = _fields(model)
    if found := fields.get(spelling.strip().lower().replace("-", "_")):
        return found
    hint = suggestion(
        spelling, {model.model_fields[name].alias or name for name, _ in fields.values()}
    )
    if not hint and model is not Settings and spelling in Settings.model_fields:
        hint = " here; move it above the first [table]"
    raise ValueError(f"there is no key `{spelling}`{hint}")


@cache
def _fields(model: type[BaseModel]) -> dict[str, tuple[str, _Type]]:
    """Return each spelling of each key, with its name and its type."""
    return {
        spelling: (name, field.rebuild_annotation())
        for name, field in model.model_fields.items()
        for spelling in (name, *_aliases(field))
    }


def _aliases(field: FieldInfo) -> list[str]:
    aliases = field.validation_alias
    return list(map(str, aliases.choices)) if isinstance(aliases, AliasChoices) else []


@cache
def _adapter(kind: _Type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _origin(kind: _Type) -> object:
    """Call `get_origin`, with a result that mypy lets us compare with any special form."""
    return get_origin(kind)


def _bare(kind: _Type) -> _Type:
    """Return a type without its constraints, and without `| None`."""
    origin, arguments = _origin(kind), get_args(kind)
    if origin is Annotated or (origin in (Union, UnionType) and arguments[1:] == (NoneType,)):
        return _bare(arguments[0])
    return kind


def _is_model(kind: _Type) -> bool:
    return _origin(kind) is None and isinstance(kind, type) and issubclass(kind, BaseModel)


def _listed(written: object) -> list[Any]:
    return written if isinstance(written, list) else [written]


def _table(written: object) -> dict[str, Any]:
    if not isinstance(written, dict):
        raise ValueError("it should be a table")
    return written


def _cause(error: ValueError) -> str:
    """Say what is wrong with a value, without quoting it.

    It may be an API key that was pasted in the wrong place.
    """
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    inner = ".".join(part for part in first["loc"] if isinstance(part, str) and part.isidentifier())
    if first["type"] == "missing":
        return f"it has no `{inner}`"
    cause = first["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
    if first["type"] == "literal_error":
        cause += suggestion(str(first["input"]), first["ctx"]["expected"].split("'")[1::2])
    return (f"`{inner}`: " if inner else "") + _PLAIN_WORDS.get(first["type"], cause)
