"""What the person has allowed for a whole project: an exact call, or a command's first words."""

import hashlib
import json
import os
import re
import shlex
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from bouncer.core.calls import UNKNOWN, Call, Kind, Level, Match
from bouncer.core.effects import Step
from bouncer.core.errors import Problem
from bouncer.core.redaction.secrets import mask
from bouncer.core.shell.commands import Command, Redirect
from bouncer.core.util.folders import Folders
from bouncer.core.util.paths import is_within
from bouncer.core.util.project_json import ProjectJsonFile

_SUBCOMMAND = re.compile(r"[a-z][a-z-]*")
_WRITING_KINDS = (Kind.WRITE, Kind.EDIT)


@dataclass(frozen=True, slots=True)
class Approval:
    """One standing approval. Its fields but for `project` are stored under these names."""

    project: str
    scope: str
    """As the person saw it, with secrets masked. `digest` does the matching."""
    digest: str
    rules: tuple[str, ...]
    """The rules that asked when it was given. Any other rule still asks."""
    prefix_length: int = 0
    """How many words a command must share with it. 0 for an exact call."""
    time: float = field(default_factory=time.time, compare=False)

    @property
    def id(self) -> str:
        return _digest(os.path.realpath(self.project), self.digest)[:8]

    def covers(self, match: Match, call: Call, steps: Sequence[Step]) -> bool:
        """Return whether this approval answers one match of the call."""
        if not is_approvable(match) or match.rule not in self.rules:
            return False
        if not self.prefix_length:
            return self.digest == _exact_digest(call, steps)
        command = _plain_command(match, steps, self.project)
        words = [word.text for word in command.words] if command else []
        return self.digest == _digest("prefix", *words[: self.prefix_length])


class Covered(NamedTuple):
    """The matches of a call that its project's approvals answer."""

    matches: frozenset[Match] = frozenset()
    leaves_to_agent: bool = False
    """The line has other parts, which the person has never seen."""


def is_approvable(match: Match) -> bool:
    return match.level is Level.ASK and not match.mode_proof


def exact_scope(call: Call) -> str:
    """Return the text that an exact approval of this call stands for.

    That is a shell line in its folder, a file whatever is written to it, or an MCP tool.
    """
    if call.kind is Kind.SHELL:
        return call.command
    return call.tool if call.kind is Kind.MCP else f"{call.tool} {call.command}"


def suggested_prefix(matches: Sequence[Match], steps: Sequence[Step], project: str) -> str | None:
    """Return a prefix such as `npm run *`, or None.

    A bare program, as in `rm *`, is never suggested.
    """
    for match in filter(is_approvable, matches):
        command = _plain_command(match, steps, project)
        if command and command.args and _SUBCOMMAND.fullmatch(command.args[0].text):
            return shlex.join(word.text for word in command.words[:2]) + " *"
    return None


def approval_for(
    call: Call, matches: Sequence[Match], steps: Sequence[Step], project: str, scope: str = ""
) -> Approval:
    """Build an approval of a call, or raise `Problem` if `scope` would not cover it.

    `scope` is a prefix, or by default the exact call.
    """
    asks = [match for match in matches if is_approvable(match)]
    if not asks:
        raise Problem("This call must be answered each time.")
    if scope.strip() in ("", exact_scope(call).strip(), mask(exact_scope(call)).strip()):
        return Approval(project, mask(exact_scope(call)), _exact_digest(call, steps), _rules(asks))
    words = _prefix_in(scope)
    shown, digest = mask(f"{shlex.join(words)} *"), _digest("prefix", *words)
    widest = Approval(project, shown, digest, _rules(asks), len(words))
    if fitting := [match for match in asks if widest.covers(match, call, steps)]:
        return Approval(project, shown, digest, _rules(fitting), len(words))
    raise Problem(
        f"`{shown}` does not cover this call. A prefix covers a command in the project that "
        "starts with its words, and has no variable, redirect or unknown argument."
    )


class Approvals:
    """The approvals of every project, in `approvals.json`."""

    def __init__(self, folders: Folders) -> None:
        self._file = ProjectJsonFile(folders.data / "approvals.json")

    def covering(
        self, project: str, call: Call, matches: Sequence[Match], steps: Sequence[Step]
    ) -> Covered:
        """Return the matches that are approved. A store that cannot be read covers nothing."""
        with suppress(Problem):
            fits = [
                (approval, match)
                for approval in self.of(project)
                for match in matches
                if approval.covers(match, call, steps)
            ]
            is_whole = any(not approval.prefix_length for approval, _ in fits)
            sources = {match.source for _, match in fits}
            leaves_to_agent = not is_whole and any(step.source not in sources for step in steps)
            return Covered(frozenset(match for _, match in fits), bool(fits) and leaves_to_agent)
        return Covered()

    def of(self, project: str) -> list[Approval]:
        """Return a project's approvals, oldest first."""
        stored = self._file.read()
        return self._parsed(project, stored.get(os.path.realpath(project), [])) if stored else []

    def everywhere(self) -> list[Approval]:
        return [each for project in self._file.read() for each in self.of(project)]

    def add(self, approval: Approval) -> None:
        """Store an approval. It takes over the rules of an earlier one with the same scope."""
        with self._file.editing() as projects:
            approvals = self.of(approval.project)
            earlier = (rule for a in approvals if a.id == approval.id for rule in a.rules)
            added = _row(approval) | {"rules": sorted({*approval.rules, *earlier})}
            others = [_row(each) for each in approvals if each.id != approval.id]
            projects[os.path.realpath(approval.project)] = [*others, added]

    def revoke(self, approval: Approval) -> None:
        with self._file.editing() as projects:
            kept = [_row(each) for each in self.of(approval.project) if each.id != approval.id]
            projects[os.path.realpath(approval.project)] = kept

    def _parsed(self, project: str, rows: list[dict[str, Any]]) -> list[Approval]:
        try:
            return [replace(Approval(project, **row), rules=tuple(row["rules"])) for row in rows]
        except (TypeError, KeyError):
            raise Problem(f"{self._file.path} has a damaged entry. Mend or delete it.") from None


def _row(approval: Approval) -> dict[str, Any]:
    return {name: value for name, value in asdict(approval).items() if name != "project"}


def _rules(matches: Sequence[Match]) -> tuple[str, ...]:
    return tuple(sorted({match.rule for match in matches}))


def _prefix_in(scope: str) -> list[str]:
    try:
        *words, last = shlex.split(scope) or [""]
    except ValueError as error:
        raise Problem(f"The prefix cannot be read: {str(error).lower()}.") from None
    if not words or last != "*":
        raise Problem("Keep the command as it is, or give its first words and `*`: npm run *")
    return words


def _plain_command(match: Match, steps: Sequence[Step], project: str) -> Command | None:
    """Return the command that matched, or None if a prefix cannot cover it.

    Its words must tell all that it does, and it must run in the project.
    """
    commands = [step.command for step in steps if step.command and step.source == match.source]
    outermost = [each for each in commands if not each.runner or each.runner.text != each.text]
    is_plain = all(_is_plain(each, project) for each in commands)
    spellings = {tuple(word.text for word in each.words) for each in outermost}
    return outermost[0] if is_plain and len(spellings) == 1 else None


def _is_plain(command: Command, project: str) -> bool:
    texts = (command.cwd, *(word.text for word in command.words))
    return (
        is_within(os.path.normpath(command.cwd), project)
        and not (command.host or command.assignments or command.stdin)
        and not any(UNKNOWN in text for text in texts)
        and all(map(_is_harmless, command.redirects))
    )


def _is_harmless(redirect: Redirect) -> bool:
    target = redirect.target.text
    return target == os.devnull or (redirect.operator == ">&" and target.isdigit())


def _exact_digest(call: Call, steps: Sequence[Step]) -> str:
    if call.kind is Kind.SHELL:
        # What a script that the agent wrote runs is part of the call, and may have changed since.
        in_scripts = [step.source for step in steps if step.source not in call.command]
        return _digest("shell", call.cwd, call.command.strip(), *in_scripts)
    if call.kind in _WRITING_KINDS:
        return _digest("write", call.command)
    return _digest(call.kind, exact_scope(call), *call.searched)


def _digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
