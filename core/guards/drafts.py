"""The text that a call persists: in files, and in commit, tag, PR and issue messages."""

import posixpath
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, takewhile

from bouncer.core.calls import UNKNOWN, Call, FileChange
from bouncer.core.guards import markup
from bouncer.core.guards.diffs import added_lines
from bouncer.core.guards.git_messages import Message, message_of
from bouncer.core.guards.places import is_document
from bouncer.core.shell.commands import Command, Value, absolute, origins
from bouncer.core.shell.evaluation.output import output_of
from bouncer.core.shell.git import parse_git
from bouncer.core.shell.options import Options
from bouncer.core.shell.parsing.source import Budget

TextOf = Callable[[str], str]
"""Returns the text of the file at a path, or "" if there is none."""

_PLAIN = Options()
_OPEN_FENCE = "```\n"


@dataclass(frozen=True, eq=False)
class Draft:
    """Text that goes to one place."""

    text: str = field(repr=False)
    path: str = ""
    """The file's path, or "" for a message."""
    message: Message | None = None
    command: Command | None = None
    """The command that writes it, or None for a file tool's call."""
    is_whole: bool = False
    """It replaces all that the file holds."""
    old: str = field(default="", repr=False)
    """The text that it replaces."""

    def added(self, spans: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        """Yield the spans whose text is new, and not merely carried over from the old text."""
        for start, end in spans:
            if not (self.old and self._is_carried_over(start, end)):
                yield start, end

    def keeps_line(self, line: str) -> bool:
        return line.strip() in self._old_lines

    def _is_carried_over(self, start: int, end: int) -> bool:
        if self._new_lines.isdisjoint(range(self._row(start), self._row(end - 1) + 1)):
            return True
        found = self.text[start:end]
        if not self.is_whole and found not in self._was_there:
            self._was_there[found] = self.old.count(found) >= self.text.count(found)
        return self._was_there.get(found, False)

    def _row(self, position: int) -> int:
        return bisect_right(self._line_ends, position)

    @cached_property
    def _line_ends(self) -> list[int]:
        return list(accumulate(len(line) + 1 for line in self.text.split("\n")))

    @cached_property
    def _old_lines(self) -> frozenset[str]:
        return frozenset(map(str.strip, self.old.split("\n")))

    @cached_property
    def _new_lines(self) -> frozenset[int]:
        lines = enumerate(self.text.split("\n"))
        return frozenset(row for row, line in lines if not self.keeps_line(line))

    @cached_property
    def _was_there(self) -> dict[str, bool]:
        return {}


def drafts_of(
    call: Call, commands: Sequence[Command], text_of: TextOf = lambda _: ""
) -> list[Draft]:
    """Return all the text that a call persists. Without `text_of`, files count as empty."""
    drafts = [draft for change in call.changes for draft in _of_change(change, text_of)]
    written: dict[str, list[Draft]] = {}

    def latest(path: str) -> str:
        """Return a file's text as the line has left it so far."""
        parts = written.get(path, [])
        start = "" if parts and parts[0].is_whole else text_of(path)
        return start + "".join(part.text for part in parts)

    for index, command in enumerate(commands):
        following = (commands[later] for later in range(index + 1, len(commands)))
        for draft in _files_written(command, following):
            if draft.is_whole:
                draft = replace(draft, old="" if command.host else text_of(draft.path))
                written.pop(draft.path, None)
            written.setdefault(draft.path, []).append(draft)
            drafts.append(draft)
        drafts += _patched(command)
        if message := message_of(command):
            drafts.append(
                Draft(_message_text(message, command, latest), message=message, command=command)
            )
    return drafts


def _of_change(change: FileChange, text_of: TextOf) -> Iterator[Draft]:
    """Yield one draft for a file's whole content, or one for each edit."""
    path = posixpath.normpath(change.moved_to or change.path)
    if change.content is not None:
        yield Draft(change.content, path, is_whole=True, old=text_of(change.path))
    present = text_of(change.path) if change.edits and is_document(path) else ""
    fenced = markup.fences(present)
    for edit in change.edits:
        # An edit inside a fenced block is code, though its own text does not show that.
        place = present.find(edit.old) if edit.old else -1
        opening = _OPEN_FENCE if place in fenced and place - 1 in fenced else ""
        yield Draft(opening + edit.new, path, old=opening + edit.old)
    if change.moved_to and not change.edits:
        yield Draft("", path)


def _files_written(command: Command, following: Iterable[Command]) -> Iterator[Draft]:
    targets = [
        (redirect.target, not redirect.operator.endswith(">>"))
        for redirect in command.redirects
        if redirect.operator in (">", ">>", ">|", "&>", "&>>") and redirect.descriptor in ("", "1")
    ]
    if command.program in ("tee", "sponge"):
        arguments = _PLAIN.parse(command.args)
        targets += [(name, not arguments.has("-a", "--append")) for name in arguments.operands]
    targets = [(name, is_whole) for name, is_whole in targets if not _is_device(name.text)]
    if targets and (text := _printed(command, following)).strip(UNKNOWN + "\n"):
        for name, is_whole in targets:
            yield Draft(text, _path(name.text, command.cwd), command=command, is_whole=is_whole)


def _is_device(path: str) -> bool:
    return path.startswith("/dev/") and not path.startswith("/dev/shm/")


def _printed(command: Command, following: Iterable[Command]) -> str:
    if not command.words:  # the redirect of a group or a loop spans the commands within it
        start, end = command.span
        within = takewhile(lambda each: start <= each.span.start < end, following)
        inner = [each for each in within if each.words]
        read = {id(origin) for each in inner for origin in origins(_inputs(each))}
        return output_of([each for each in inner if id(each) not in read], _budget())
    if command.program in ("cat", "sponge") and command.stdin:
        return command.stdin.text
    return output_of([replace(command, redirects=())], _budget())


def _budget() -> Budget:
    """Return a budget that stops nothing, since the reader has already passed this output."""
    return Budget(sys.maxsize)


def _inputs(command: Command) -> list[Value]:
    return [*command.words, *command.assignments.values(), *filter(None, [command.stdin])]


def _patched(command: Command) -> Iterator[Draft]:
    if not command.stdin:
        return
    git = parse_git(command)
    if command.program == "patch" or (git and git.subcommand in ("apply", "am")):
        for name, lines in added_lines(command.stdin.text).items():
            yield Draft("\n".join(lines), _path(name, (git or command).cwd), command=command)


def _message_text(message: Message, command: Command, text_of: TextOf) -> str:
    """Return a message's parts as paragraphs, with the files that it names or is filled from."""
    paths: list[str] = []
    values = list(message.texts)
    parts = []
    for file in message.files:
        if file.contents is not None:
            parts.append(file.contents)
        elif file.text not in ("-", "/dev/stdin"):
            paths.append(_path(file.text, message.cwd))
        elif command.stdin:
            values.append(command.stdin)
            paths += _redirected_from(command)
    for origin in origins(value for value in values if UNKNOWN in value.text):
        paths += _redirected_from(origin)
        if origin.program == "cat":
            paths += [_path(name, origin.cwd) for name in _PLAIN.parse(origin.args).words]
    if not command.host:
        parts += map(text_of, paths)
    return "\n\n".join([*(value.text for value in values), *parts])


def _redirected_from(command: Command) -> list[str]:
    return [_path(r.target.text, command.cwd) for r in command.redirects if r.operator == "<"]


def _path(name: str, cwd: str) -> str:
    return posixpath.normpath(absolute(name, cwd))
