"""Where a heredoc's body ends."""

from typing import NamedTuple


class HeredocBody(NamedTuple):
    text: str
    resume_at: int


def read_body(
    text: str, start: int, delimiter: str, *, quoted: bool, strip_tabs: bool, in_substitution: bool
) -> HeredocBody:
    """Read lines from `start` up to the delimiter or, as bash allows, to the end of the text."""
    lines: list[str] = []
    while start < len(text):
        line, end = _line(text, start, join=not quoted)
        stripped = line.lstrip("\t") if strip_tabs else line
        if delimiter in (line, stripped):
            return HeredocBody("".join(lines), min(end + 1, len(text)))
        if in_substitution and stripped.startswith(delimiter) and ")" in stripped[len(delimiter) :]:
            # `EOF)` ends the body too, and bash reads the rest of that line as commands.
            return HeredocBody(
                "".join(lines), _skip(text, start, len(line) - len(stripped) + len(delimiter))
            )
        lines.append(stripped + "\n")
        start = end + 1
    return HeredocBody("".join(lines), len(text))


def _line(text: str, start: int, *, join: bool) -> tuple[str, int]:
    """Return the line at `start`, and where it ends. With `join`, a backslash continues it."""
    pieces: list[str] = []
    while True:
        end = text.find("\n", start)
        if end < 0:
            return "".join([*pieces, text[start:]]), len(text)
        piece = text[start:end]
        if not (join and (len(piece) - len(piece.rstrip("\\"))) % 2):
            return "".join([*pieces, piece]), end
        pieces.append(piece[:-1])
        start = end + 1


def _skip(text: str, position: int, characters: int) -> int:
    """Return the position that many characters on, not counting backslash-newlines."""
    for _ in range(characters):
        while text.startswith("\\\n", position):
            position += 2
        position += 1
    return position
