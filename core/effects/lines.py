"""The effects of a shell line: read it, and look each command up in the tables."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from bouncer.core.agent_profiles import shell_of
from bouncer.core.calls import Call
from bouncer.core.effects import (
    Act,
    Effect,
    Reading,
    Step,
    by_name,
    copying,
    disarming,
    families,
    files,
    finders,
    leaks,
    other_hosts,
    outputs,
    reading,
    transfers,
)
from bouncer.core.effects.downloads import downloads_run
from bouncer.core.effects.families import tokens
from bouncer.core.effects.limits import check_paths
from bouncer.core.effects.opaque import opaque_steps
from bouncer.core.effects.tools import Tool
from bouncer.core.errors import Unreadable
from bouncer.core.shell import dialects, second_reader
from bouncer.core.shell.commands import Command, Line, without_version
from bouncer.core.shell.evaluation.inline import SHELLS
from bouncer.core.shell.parsing.source import TooLarge
from bouncer.core.shell.reader import read


def _by_program(*tables: Mapping[str, Tool]) -> dict[str, list[Tool]]:
    tools = defaultdict(list)
    for table in tables:
        for program, tool in table.items():
            tools[program].append(tool)
    return dict(tools)


_TOOLS = _by_program(
    *(module.TOOLS for module in (copying, disarming, files, finders, leaks, outputs, reading)),
    other_hosts.TOOLS,
    transfers.TOOLS,
    *families.TABLES,
)
_MAX_EFFECTS = 5_000
_RUN_CODE = {*SHELLS, "eval", "trap"}
_ONLY_READ = {*reading.TOOLS, "declare", "env", "export", "set"}
_MAY_BE_SECRET = re.compile(r"[ /]\.[a-z]|\.pem|\.key|~|HOME")
_CANNOT_GROW = re.compile(r"[^${(]{0,300}")
_QUOTES = re.compile(r"""['"\\]""")


def steps_of_line(
    call: Call, scripts: Mapping[str, str], root: str, missing: frozenset[str] = frozenset()
) -> Reading:
    """Return a shell call's steps, or raise `Unreadable`.

    `scripts` has the text of files by absolute path, and `root` is the call's repository. A `cd`
    into one of the `missing` folders fails.
    """
    shell = shell_of(call.session.agent, call.environment)
    if scripts or root or missing or not _CANNOT_GROW.fullmatch(call.command):
        return _read(call.command, call.cwd, call.environment, shell, scripts, root, missing)
    return _read_cached(call.command, call.cwd, tuple(call.environment.items()), shell)


@lru_cache(maxsize=256)
def _read_cached(
    text: str, cwd: str, environment: tuple[tuple[str, str], ...], shell: str
) -> Reading:
    """Read a short line once. Agents send the same ones over and over, and reading is pure."""
    return _read(text, cwd, dict(environment), shell, {}, "", frozenset())


def _read(
    text: str,
    cwd: str,
    environment: Mapping[str, str],
    shell: str,
    scripts: Mapping[str, str],
    root: str,
    missing: frozenset[str],
) -> Reading:
    """Read a line, and add the steps that only the other shell or the second reader sees."""

    def read_as(text: str, is_zsh: bool) -> Line:
        return read(text, cwd, environment, scripts, root, is_zsh=is_zsh, missing_folders=missing)

    line, *others = dialects.readings(text, scripts.values(), shell, read_as)
    steps, wanted, tasks = steps_of_commands(line, text), line.wanted, line.tasks
    for other in others:
        seen = set(map(_outline, steps))
        steps += [step for step in steps_of_commands(other, text) if _outline(step) not in seen]
        wanted += other.wanted
        callers = {task.command.span for task in tasks}
        tasks += tuple(task for task in other.tasks if task.command.span not in callers)
    for span in second_reader.commands_missed(text, line, _could_have_effects):
        part = text[slice(*span)]
        with suppress(Unreadable):
            missed = steps_of_commands(read(part, cwd, environment), part)
            steps += [replace(s, span=span, second_opinion=True) for s in missed if s.effects]
    return Reading(tuple(steps), wanted, tasks)


def _outline(step: Step) -> Hashable:
    """Return what two readings of one step share if they agree."""
    if not step.command:
        return step.span, step.effects
    return step.span, step.effects, step.command.cwd, *(word.text for word in step.command.words)


def _could_have_effects(text: str) -> bool:
    """Return whether text names anything that makes it worth a second reading."""
    words = _QUOTES.sub("", text).lower().replace("/", " ").split()
    if not _MAY_BE_SECRET.search(text):  # `grep 'cat|head'` is too common to read twice
        words = [word for word in words if word not in _ONLY_READ]
    return ">" in text or any(
        _tools(word) or word in _RUN_CODE or "bouncer" in word for word in words
    )


def steps_of_commands(line: Line, text: str) -> list[Step]:
    """Return the steps of the commands that were read from `text`."""
    effects = {command: list(dict.fromkeys(_effects(command))) for command in line.commands}
    if sum(map(len, effects.values())) > _MAX_EFFECTS:
        raise TooLarge(f"it acts on more than {_MAX_EFFECTS:,} paths")
    check_paths([effect for found in effects.values() for effect in found])
    for command in disarming.after_export(line.commands):
        effects[command].append(Effect(Act.DISARM_BOUNCER))
    for command in by_name.connected(line.commands, has_row):
        effects[command].append(Effect(Act.USE_DATABASE))
    for command in (each for each in line.commands if each.host):
        effects[command] += list(other_hosts.on_its_host(command, effects[command]))
    for command in tokens.never_shown(line.commands):
        effects[command] = [e for e in effects[command] if e.act is not Act.PRINT_TOKEN]
    steps = [
        Step(command.text, command.span, (*effects[command], *leaked), command)
        for command, leaked in leaks.leaks(effects)
    ]
    return [*steps, *downloads_run(line, text), *opaque_steps(line, text)]


def _effects(command: Command) -> Iterator[Effect]:
    yield from files.redirects(command)
    yield from disarming.anywhere(command)
    # Only on its own is `--help` sure to be an option: BSD's `rm -r x --help` deletes x.
    if len(command.args) == 1 and command.args[0].text in ("--help", "--version"):
        return
    tools = _tools(command.program)
    found = [effect for tool in tools for effect in tool(command)]
    yield from found
    if all(effect.path or effect.act is Act.CHANGE_SERVICE for effect in found):
        yield from by_name.effects(command, has_row=bool(tools))


def has_row(program: str) -> bool:
    """Return whether one of the tables knows a program."""
    return bool(_tools(program))


def _tools(program: str) -> list[Tool]:
    """Return the rows of a program, from every table."""
    if program not in _TOOLS and program.startswith(("mkfs.", "newfs_")):
        return _TOOLS["mkfs"]
    tools = _TOOLS.get(program, [])
    bare = without_version(program)  # `pip3.11`
    return tools if bare == program else tools + _TOOLS.get(bare, [])
