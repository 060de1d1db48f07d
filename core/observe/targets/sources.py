"""The places from which a command takes its settings: its options, variables and config files."""

import configparser
import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from bouncer.core.shell.commands import Command, absolute
from bouncer.core.util import lazy_regex
from bouncer.core.util.files import decode, open_regular

URL = lazy_regex.pattern(r"\b[a-z][a-z0-9+]{0,30}://(?:\S{0,4000}@)?([^\s/?@]*)/?([\w.-]*)")
"""Its groups are the host and the first part of the path."""
Settings = dict[str, str]
"""What a tool is aimed at, each value under its name for people."""

_MAX_CONFIG = 1_000_000
_MAX_LINE = 500


@dataclass(frozen=True)
class Sources:
    command: Command
    environment: Mapping[str, str]
    env_files: Sequence[str]
    """Those that the line loads for it."""

    def given(self, *names: str) -> str:
        """Return the value of the first of these options or variables that is set."""
        words = [arg.text for arg in self.command.args]
        for name in names:
            if name.startswith("-"):
                values = list(_values(name, words))
            else:
                values = [self.command.variable(name, self.environment)]
            if values and values[-1]:
                return values[-1]
        return ""

    def text(self, path: str) -> str:
        """Return the start of a file, or "" if it cannot be read."""
        path = re.sub("^~", lambda _: self.environment.get("HOME", ""), path)
        with suppress(OSError, ValueError), open_regular(absolute(path, self.command.cwd)) as file:
            return decode(file.read(_MAX_CONFIG))
        return ""

    def ini_section(self, path: str, *names: str) -> Mapping[str, str]:
        """Return the first of these sections that an INI file has, or nothing."""
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        with suppress(configparser.Error):  # the lines that it could read still count
            # Its patterns are slow on a very long line.
            parser.read_file(line[:_MAX_LINE] for line in self.text(path).splitlines())
        for name in filter(parser.has_section, names):
            # An indented line continues the value above it, and is no part of a name.
            return {key: text.partition("\n")[0].strip("\"'") for key, text in parser.items(name)}
        return {}

    def json(self, path: str) -> object:
        """Return a JSON file's value, or None if it cannot be read."""
        with suppress(ValueError, RecursionError):
            return json.loads(self.text(path))
        return None

    def toml(self, path: str) -> object:
        """Return a TOML file's table, or None if it cannot be read."""
        with suppress(ValueError, RecursionError):
            return tomllib.loads(self.text(path))
        return None

    def yaml(self, path: str) -> object:
        """Return a YAML file's first document with every scalar as text, or None."""
        return _parsed_yaml(self.text(path))


@lru_cache(maxsize=4)  # a line of several kubectl commands would parse its config for each
def _parsed_yaml(text: str) -> object:
    import yaml  # few calls need it

    with suppress(yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return next(yaml.load_all(text, yaml.BaseLoader), None)
    return None


def _values(option: str, words: list[str]) -> Iterator[str]:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word == option:
            yield following
        elif word.startswith(f"{option}=") or (len(option) == 2 and word.startswith(option)):
            yield word[len(option) :].removeprefix("=")


def first_match(pattern: str, text: str) -> str:
    found = re.search(pattern, text, re.MULTILINE)
    return found[1].strip("\"' ") if found else ""


def text_at(table: object, key: str) -> str:
    """Return a text from a table in someone's file, or "" if the file has another shape."""
    value = table.get(key) if isinstance(table, dict) else None
    return value if isinstance(value, str) else ""


def list_at(table: object, key: str) -> list[dict[str, object]]:
    """Return a list of tables in the same way."""
    value = table.get(key) if isinstance(table, dict) else None
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
