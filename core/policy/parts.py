"""The parts of a call that somebody must pass before the whole call can be approved."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bouncer.core.calls import UNKNOWN, Call, Kind, Span
from bouncer.core.effects import Step
from bouncer.core.policy import allowlist, own_rules
from bouncer.core.policy.model import Policy
from bouncer.core.settings.rules import UserRule
from bouncer.core.shell.commands import Command
from bouncer.core.util.paths import is_within

_HARMLESS_REDIRECTS = re.compile(r"(?<!\s)(?:\s++(?:[12&]?>\s*+/dev/null|[12]?>&[12])){1,8}\s*+\Z")


@dataclass(frozen=True)
class Part:
    """One command of a shell line, with all that it runs. Any other call is one part."""

    source: str
    span: Span | None
    steps: tuple[Step, ...]
    unsafe: frozenset[str]
    """The sources of its steps that are not known to be read-only."""

    @property
    def inner_steps(self) -> tuple[Step, ...]:
        """What it runs that its own words do not spell out, such as the lines of a script."""
        return tuple(step for step in self.steps if step.source != self.source)

    def alone(self, call: Call) -> Call | None:
        """Return the call that would run only this part, or None if it depends on the others."""
        commands = [step.command for step in self.steps if step.command and not step.command.runner]
        folders = {posixpath.normpath(command.cwd) for command in commands}
        if len(folders) != 1 or "$" in self.source or "`" in self.source:
            return None
        if any(command.stdin or command.is_redefined for command in commands):
            return None
        return replace(call, command=_HARMLESS_REDIRECTS.sub("", self.source), cwd=folders.pop())


def parts_of(call: Call, steps: Sequence[Step], policy: Policy) -> list[Part]:
    """Return the call's parts in order. There is always at least one."""
    if call.kind is not Kind.SHELL:
        return [Part(call.tool, None, tuple(steps), frozenset({call.tool}))]
    if not steps:
        return [Part(call.command, None, (), frozenset({call.command}))]
    unsafe = {match.source for match in allowlist.unsafe_parts(steps, policy, ())}
    unsafe |= {step.source for step in steps if not step.command}
    grouped: dict[tuple[str, Span], list[Step]] = {}
    for step in steps:
        outermost = step.command.lineage[-1] if step.command else None
        place = (outermost.text, outermost.span) if outermost else (step.source, step.span)
        grouped.setdefault(place, []).append(step)
    return [
        Part(source, span, tuple(own), frozenset(unsafe & {step.source for step in own}))
        for (source, span), own in grouped.items()
    ]


def parts_to_pass(parts: Sequence[Part]) -> list[Part]:
    """Return the parts that are not read-only, or if all are, the first that is not a `cd`."""
    if unsafe := [part for part in parts if part.unsafe]:
        return unsafe
    return [next((part for part in parts if not part.source.startswith("cd ")), parts[0])]


def allowed_by_rules(call: Call, steps: Sequence[Step], policy: Policy, label: str) -> set[str]:
    """Return the sources of the commands that the user's allow rules pass, for one kind of prompt.

    A rule without `lifts` covers only the agent's routine prompts.
    """
    allowed = set(_allowed_commands(call, steps, policy, label))
    if not allowed:
        return set()
    still_unsafe = {match.source for match in allowlist.unsafe_parts(steps, policy, allowed)}
    return {command.text for command in allowed} - still_unsafe


def _allowed_commands(
    call: Call, steps: Sequence[Step], policy: Policy, label: str
) -> Iterator[Command]:
    if not any(rule.action == "allow" for rule in policy.settings.rules):
        return
    named_by: dict[Command, set[str]] = {}
    for so_far, step in own_rules.with_exports(call, steps):
        if not step.command:
            continue
        for rule, _ in own_rules.fitting(step, so_far, policy):
            covers_label = rule.action == "allow" and label in (rule.lifts or ("agent-prompt",))
            if covers_label and _is_spelled_as_in(rule, step.command):
                named_by.setdefault(step.command, set()).update(_words_of(rule))
    for command in (step.command for step in steps if step.command):
        # A rule for `uv run pytest` has named the program that it runs. One for `timeout` has not.
        is_named = any(command.program in named_by.get(each, ()) for each in command.lineage[1:])
        is_in_project = not command.host and is_within(
            posixpath.normpath(command.cwd), policy.project
        )
        is_as_written = UNKNOWN not in command.cwd and not command.is_redefined
        if (command in named_by or is_named) and is_in_project and is_as_written:
            yield command


def _is_spelled_as_in(rule: UserRule, command: Command) -> bool:
    """Return whether it is the rule's own program. `./npm` only shares a name with `npm`."""
    program = command.words[0].text if command.words else ""
    return "/" not in program or any(each.split()[0] == program for each in rule.command)


def _words_of(rule: UserRule) -> set[str]:
    return {word.lower() for _, args in rule.forms for word in args}
