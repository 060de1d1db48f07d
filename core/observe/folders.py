"""Whether a line's commands run in the folders that the reader gives them.

The reader takes each `cd` to succeed, but `cd missing; rm -rf *` runs where it began.
"""

import os
import re
from collections.abc import Sequence

from bouncer.core.calls import Call
from bouncer.core.effects import Step
from bouncer.core.effects.safe import why_unsafe
from bouncer.core.shell.commands import Command, absolute
from bouncer.core.util.paths import is_within

_ONLY_ON_SUCCESS = re.compile(r"\s*(?:&&|\|&?)\s*")


def may_run_elsewhere(call: Call, steps: Sequence[Step]) -> bool:
    """Return whether one of the line's `cd`s may fail, and the line go on all the same."""
    commands = [step.command for step in steps if step.command and not step.host]
    is_disk_as_seen = True
    for at, command in enumerate(commands):
        if command.program in ("cd", "pushd"):
            succeeds = is_disk_as_seen and _can_enter(command)
            if not (succeeds or _stops_on_failure(call.command, command, commands[at + 1 :])):
                return True
        elif why_unsafe(command):
            is_disk_as_seen = False
    return False


def names_relative_paths(steps: Sequence[Step]) -> bool:
    """Return whether a step acts on a path that its words do not spell out from the root."""
    return any(effect.path not in step.source for step in steps for effect in step.effects)


def is_led_out(steps: Sequence[Step], root: str) -> bool:
    """Return whether a link takes one of these steps to a folder outside `root`."""
    folders = {step.command.cwd for step in steps if step.command and not step.host}
    inside = (f for f in folders if "\0" not in f and is_within(os.path.normpath(f), root))
    return not all(is_within(os.path.realpath(f), os.path.realpath(root)) for f in inside)


def _can_enter(cd: Command) -> bool:
    names = [arg.text for arg in cd.args if not arg.text.startswith("-")]
    folders = [absolute(name, cd.cwd) for name in names]
    return all("\0" not in f and os.path.isdir(f) and os.access(f, os.X_OK) for f in folders)


def _stops_on_failure(line: str, cd: Command, later: Sequence[Command]) -> bool:
    """Return whether only `&&` and pipes stand between a `cd` and each command after it."""
    if cd.runner:  # the spans of a script's commands are its caller's
        return all(each.cwd == cd.cwd for each in later)
    end = cd.span.end
    for span in sorted({each.span for each in later}):
        if span.start >= end and not _ONLY_ON_SUCCESS.fullmatch(line, end, span.start):
            return False
        end = max(end, span.end)
    return True
