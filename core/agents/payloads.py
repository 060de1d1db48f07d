"""Checking what an agent sent."""

import json
from collections.abc import Iterator
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from bouncer.core.calls import MAX_PATH
from bouncer.core.errors import Problem

Model = TypeVar("Model", bound=BaseModel)

_NOT_SHOWN = ("type", "mimeType", "base64", "inlineData")


class Fields(BaseModel):
    # A gate uses few of these models, and should not start more slowly for the others.
    model_config = ConfigDict(defer_build=True)


class CamelCase(Fields):
    model_config = ConfigDict(alias_generator=to_camel)


def _must_be_absolute(path: str) -> str:
    if not path.startswith("/"):
        raise ValueError("not an absolute path")
    # Much code looks at each folder along it. What is kept is still too long for a call to pass.
    return path[: MAX_PATH + 1]


AbsolutePath = Annotated[str, AfterValidator(_must_be_absolute)]


def malformed(detail: str) -> Problem:
    return Problem(f"the agent's payload is malformed ({detail})")


def parse(model: type[Model], payload: bytes, **known: object) -> Model:
    """Return a JSON payload as `model`, or raise `Problem`. `known` fields replace its own."""
    try:
        # Not pydantic's own JSON reader, which refuses the lone surrogates that JS can send.
        fields = json.loads(payload)
        return model.model_validate(fields | known if isinstance(fields, dict) else fields)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "top level"
        raise malformed(f"{where}: {first['msg']}") from None
    except (ValueError, RecursionError) as error:
        raise Problem(f"the agent's payload is not JSON ({error})") from None


def text_in(content: object) -> str:
    """Return the text of a message or a tool's result, however it is nested, without images."""
    return "\n".join(filter(None, _strings(content)))


def _strings(content: object) -> Iterator[str]:
    match content:
        case str(text) | {"text": str(text)}:
            yield text
        case {"type": "image" | "input_image" | "audio" | "thinking"}:
            pass
        case dict():
            yield from _strings([value for key, value in content.items() if key not in _NOT_SHOWN])
        case list():
            for item in content:
                yield from _strings(item)
