"""Outside text, made safe to show. Everything an agent wrote passes through `visible`."""

from pathlib import Path

from bouncer.core.util.paths import is_within
from bouncer.core.util.text import visible as visible


def one_line(text: str, limit: int = 300) -> str:
    """Return the text as one safe line of at most `limit` characters, for a row in a list.

    The whole text must be available somewhere else.
    """
    ending = "…" if len(text) > limit else ""
    return visible(text[:limit]).strip().replace("\n", " ↵ ") + ending


def short_path(path: str, limit: int | None = 300) -> str:
    """Return a path as one safe line, with `~` for the home. A `limit` of None cuts nothing."""
    home = str(Path.home())
    if home != "/" and is_within(path, home):
        path = "~" + path.removeprefix(home)
    return one_line(path, limit or len(path))


def file_name(name: str) -> str:
    """Return a file's name as one safe line. A tab, or a space at either end, stays visible."""
    shown = visible(name.replace("\t", "\\t").replace("\n", "\\n"))
    return shown if shown == shown.strip() else f'"{shown}"'


def short_problem(problem: str) -> str:
    """Return a config problem with only its file's name, so that it fits a narrow pane."""
    path, colon, rest = problem.partition(".toml: ")
    return one_line(Path(path).name + colon + rest if colon else problem)


def ago(seconds: float) -> str:
    for unit, length in (("d", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= length:
            return f"{int(seconds // length)} {unit} ago"
    return "just now"


def clock(seconds: float) -> str:
    """Return a duration as minutes and seconds, such as `2:05`."""
    minutes, rest = divmod(max(0, int(seconds)), 60)
    return f"{minutes}:{rest:02}"
