"""Read a call into steps, and fetch the scripts and tasks that its line turns out to run."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from bouncer.core.calls import MAX_PATH, Call, Kind, SessionMemory, Verb
from bouncer.core.effects import Reading, Step
from bouncer.core.effects.file_tools import steps_of_file_tool, steps_of_operations
from bouncer.core.effects.saved_secrets import SAVED_SECRETS, with_uploads
from bouncer.core.errors import Unreadable, describe
from bouncer.core.observe.folders import missing_folders, with_strays_unknown
from bouncer.core.observe.scripts import text_of, written_by_agent
from bouncer.core.policy import mcp
from bouncer.core.util import git

_MAX_SCRIPT_DEPTH = 4
_LineReader = Callable[[Call, Mapping[str, str], str, frozenset[str]], Reading]


class WouldBlock(Exception):
    """Ruling on this call takes git, a walk or reading files, so it belongs in a worker."""


def read_steps(
    call: Call, memory: SessionMemory, *, may_block: bool
) -> tuple[Sequence[Step], Sequence[Step]]:
    """Return the call's steps, and apart from them those inside the project's own tasks.

    The first include the steps of any scripts that the agent wrote and now runs.
    """
    if len(call.cwd) > MAX_PATH:
        raise Unreadable("its working directory is longer than any can be", rule="too-large")
    if call.kind is Kind.MCP and not reader_problem():
        from bouncer.core.effects import mcp_shells  # it needs the reader

        in_code = mcp_shells.steps_of_mcp_tool(call)
        if not in_code and mcp.only_reads(call.tool):
            in_code = mcp_shells.steps_given_to_lookup(call)
        return [*in_code, *steps_of_operations(call)], ()
    if any(operation.verb is Verb.TOO_LARGE for operation in call.operations):
        raise Unreadable("it has too many arguments", rule="too-large")
    if call.operations:
        return with_uploads(steps_of_operations(call), memory.get(SAVED_SECRETS, ())), ()
    if call.kind is not Kind.SHELL:
        return steps_of_file_tool(call), ()
    read_line, root = _line_reader(), _repository_root_if_asked(call)
    scripts: dict[str, str] = {}
    for _ in range(_MAX_SCRIPT_DEPTH):
        reading = read_line(call, scripts, root, frozenset())
        unread = [path for path in written_by_agent(reading.wanted, memory) if path not in scripts]
        if not unread:
            if missing := missing_folders(call, reading.steps):
                intended, reading = reading.steps, read_line(call, scripts, root, missing)
                reading = reading._replace(steps=with_strays_unknown(reading.steps, intended))
            steps = with_uploads(reading.steps, memory.get(SAVED_SECRETS, ()))
            if not reading.tasks or call.is_remote:
                return steps, ()
            reading = reading._replace(steps=tuple(steps))
            return _with_tasks(call, reading, scripts, memory, may_block=may_block)
        if not may_block:
            raise WouldBlock
        scripts |= {path: text_of(path) for path in unread}
    raise Unreadable("its scripts run one another too deeply", rule="inline-too-deep")


def reader_problem() -> str | None:
    """Return why no shell line can be read, or None if the reader loads."""
    try:
        _line_reader()
    except Unreadable as error:
        return str(error)
    return None


def warm_up() -> None:
    """Load both readers now, so that no call has to wait for them."""
    if not reader_problem():
        from bouncer.core.shell import second_reader

        with suppress(Exception):  # a line that needs it will say what is wrong
            second_reader.load()


@cache
def _line_reader() -> _LineReader:
    """Import the reader late, so that a damaged install still has a gate to deny and say why."""
    try:
        from bouncer.core.effects.lines import steps_of_line
    except Exception as error:
        raise Unreadable(describe(error), rule="parser-unavailable") from error
    return steps_of_line


def _with_tasks(
    call: Call,
    reading: Reading,
    scripts: Mapping[str, str],
    memory: SessionMemory,
    *,
    may_block: bool,
) -> tuple[Sequence[Step], Sequence[Step]]:
    """Return the line's steps, less the guesses that a task's body settles, and the tasks' own."""
    from bouncer.core.observe.task_files import bodies_of  # slow to load

    bodies = bodies_of(call, reading, scripts, memory, may_block=may_block)
    if bodies is None:
        raise WouldBlock
    settled = {task.command: body.settled for task, body in zip(reading.tasks, bodies, strict=True)}
    steps = list(reading.steps)
    for at, step in enumerate(steps):
        if step.command and step.effects and (acts := settled.get(step.command)):
            steps[at] = replace(step, effects=tuple(e for e in step.effects if e.act not in acts))
    return steps, [step for body in bodies for step in body.steps]


def _repository_root_if_asked(call: Call) -> str:
    """Return what `git rev-parse --show-toplevel` would print, if the line uses that."""
    if "--show-toplevel" not in call.command or call.is_remote:
        return ""
    repository = git.find(call.cwd)
    return repository.root if repository else ""
