"""What every adapter provides, and the pieces that they share."""

import json
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ValidationError

from bouncer.core.calls import Event, Kind, Mode, Verdict
from bouncer.core.errors import Problem
from bouncer.core.folders import Folders

Json = dict[str, Any]
Environment = Mapping[str, str]
Model = TypeVar("Model", bound=BaseModel)


class Agent(ABC):
    title: str
    tool_event: str
    """The event that comes before a tool runs."""

    @abstractmethod
    def read(self, event: str, payload: bytes, environment: Environment) -> Event:
        """Raises `Problem` for a payload that it cannot make sense of."""

    @abstractmethod
    def reply(self, event: str, verdict: Verdict, mode: Mode) -> bytes: ...

    @abstractmethod
    def registration(self, environment: Environment) -> Path:
        """The file that makes the agent call the hook."""

    @abstractmethod
    def with_hook(self, content: str | None, folders: Folders) -> str:
        """That file's content once the hook is installed. None means that there is no file."""

    @abstractmethod
    def without_hook(self, content: str) -> str | None: ...

    def obstacle(self, content: str) -> str | None:
        """What else in that file would keep the hook from firing."""
        return None


def _must_be_absolute(path: str) -> str:
    if not path.startswith("/"):
        raise ValueError("not an absolute path")
    return path


AbsolutePath = Annotated[str, AfterValidator(_must_be_absolute)]


def parse(model: type[Model], payload: bytes) -> Model:
    try:
        # Not pydantic's own JSON reader, which refuses the lone surrogates that JS can send.
        return model.model_validate(json.loads(payload))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "top level"
        raise Problem(f"the agent's payload is malformed ({where}: {first['msg']})") from None
    except (ValueError, RecursionError) as error:
        raise Problem(f"the agent's payload is not JSON ({error})") from None


def text_argument(arguments: Json, name: str) -> str:
    value = arguments.get(name)
    if not isinstance(value, str):
        raise Problem(f"the agent's payload is malformed (the tool's `{name}` is not text)")
    return value


def as_text(arguments: Json) -> str:
    return json.dumps(arguments, ensure_ascii=False)


def expanded(path: str, environment: Environment) -> str:
    return environment["HOME"] + path[1:] if path == "~" or path.startswith("~/") else path


def tool_path(path: str, cwd: str, environment: Environment) -> str:
    """File tools expand `~` and resolve `..` by spelling, before they touch the disk."""
    return posixpath.normpath(posixpath.join(cwd, expanded(path, environment)))


def config_folder(variable: str, default: str, environment: Environment) -> Path:
    return Path(expanded(environment.get(variable) or default, environment))


def other_kind(tool: str, search_tools: tuple[str, ...]) -> Kind:
    if tool in search_tools:
        return Kind.SEARCH
    return Kind.MCP if tool.startswith("mcp__") else Kind.OTHER
