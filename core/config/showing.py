"""A policy written out: for `config show`, for a file's review, and for a session's record."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel

from bouncer.core.config.policy import Key, Policy


class Shown(NamedTuple):
    key: Key
    value: object
    origin: str


def entries(policy: Policy) -> list[Shown]:
    """Every entry in force, the built-in ones too."""
    return [
        Shown(key, value, policy.origin(*key)) for key, value in _walk(policy.settings, (), policy)
    ]


def _walk(value: object, key: Key, policy: Policy) -> Iterator[tuple[Key, object]]:
    if isinstance(value, tuple) and value:
        yield from (((*key, index), item) for index, item in enumerate(value))
    elif isinstance(value, BaseModel | dict) and key not in policy.origins:
        for name, inner in value.items() if isinstance(value, dict) else value:
            # What a profile leaves unset is not its default, but whatever lies beneath it.
            if key[:1] != ("profiles",) or any(
                k[: len(key) + 1] == (*key, name) for k in policy.origins
            ):
                yield from _walk(inner, (*key, name), policy)
    elif value is not None:
        yield key, value


def as_data(value: object) -> Any:  # noqa: ANN401  JSON
    return (
        value.model_dump(mode="json", exclude_defaults=True)
        if isinstance(value, BaseModel)
        else value
    )


def as_toml(value: object) -> str:
    value = as_data(value)
    if isinstance(value, dict):
        pairs = (f"{_bare(name)} = {as_toml(inner)}" for name, inner in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_toml, value))}]"
    is_whole = isinstance(value, float) and value.is_integer()
    return f"{value:.0f}" if is_whole else json.dumps(value, ensure_ascii=False)


def _bare(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else json.dumps(name)


def for_record(policy: Policy) -> dict[str, Any]:
    """What a session runs under. Keys that are at their built-in value are left out."""
    settings = policy.settings.model_dump(mode="json", exclude_defaults=True, exclude={"profiles"})
    settings.setdefault("auto", {})["environment"] = len(policy.settings.auto.environment)
    return {
        **settings,
        "stance": policy.settings.stance,
        "profile": policy.profile,
        "project": policy.project,
        "trust": policy.trust,
        "files": list(policy.files),
        "problems": list(map(str, policy.problems)),
    }
