"""The lines that a unified diff adds."""

import re

from bouncer.core.shell.escapes import unescape

_MOVED = re.compile(r"(?:rename|copy) to (.+)")


def added_lines(diff: str) -> dict[str, list[str]]:
    """Return the added lines, by the path of each file that the diff adds to, makes or moves."""
    added: dict[str, list[str]] = {}
    lines: list[str] = []
    previous = ""
    for line in diff.split("\n"):
        if line.startswith("+++ ") and previous.startswith("--- "):
            path = _path(line[4:]).removeprefix("b/")
            lines = [] if path == "/dev/null" else added.setdefault(path, [])
        elif line.startswith("+"):
            lines.append(line[1:])
        elif moved := _MOVED.match(line):
            added.setdefault(_path(moved[1]), [])
        previous = line
    return added


def _path(written: str) -> str:
    name = written.partition("\t")[0].rstrip("\r")
    return unescape(name[1:-1]) if name.startswith('"') else name
