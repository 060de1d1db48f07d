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
from typing import Any

from bouncer.core.calls import UNKNOWN, Call, Kind, Level, Match
from bouncer.core.effects import Step
from bouncer.core.errors import Problem
from bouncer.core.policy import agent_prompts, autopilot
from bouncer.core.redaction.secrets import mask
from bouncer.core.shell.commands import Command, Redirect
from bouncer.core.util.folders import Folders
from bouncer.core.util.paths import is_within
from bouncer.core.util.project import Project
from bouncer.core.util.project_json import ProjectJsonFile

_SITE = re.compile(r"(https?://[\w.-]+(?::\d+)?)(?:[/?#]|\Z)", re.ASCII)
_NOT_A_PROJECT_FILE = re.compile(
    r"(?i)\.\.(?:/|\Z)|(?:.*/)?\.(?:git|claude|codex|gemini|opencode|pi|mcp\.json)(?:/|\Z)"
)
_SUBCOMMAND = re.compile(r"[a-z][a-z-]*")
_WRITING_KINDS = (Kind.WRITE, Kind.EDIT)
ANY_FILE = "any file in this project"
"""The scope that answers the agent's own prompts for every write, edit and patch in a project."""
_ANY_FILE_DIGEST = "any-file"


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

    def covers(self, match: Match, call: Call, steps: Sequence[Step], project: Project) -> bool:
        """Return whether this approval answers one match of a call, in that work tree."""
        if not is_approvable(match) or match.rule not in self.rules:
            return False
        if self.digest == _ANY_FILE_DIGEST:
            return _changes_only_files_in(call, project.root)
        if not self.prefix_length:
            return self.digest == _exact_digest(_moved(call, project.root, self.project), steps)
        command = _plain_command(match, steps, project.root)
        words = [word.text for word in command.words] if command else []
        return self.digest == _digest("prefix", *words[: self.prefix_length])


def is_approvable(match: Match) -> bool:
    return match.level is Level.ASK and not match.mode_proof


def exact_scope(call: Call) -> str:
    """Return the text that an exact approval of this call stands for.

    That is a shell line in its folder, a file whatever is written to it, an MCP tool, or a site.
    """
    if call.kind is Kind.SHELL:
        return call.command
    if site := site_of(call):
        return f"{call.tool} {site}"
    return call.tool if call.kind is Kind.MCP else f"{call.tool} {call.command}"


def site_of(call: Call) -> str | None:
    """Return the scheme and host of the page that a fetch tool reads."""
    if not autopilot.is_fetch(call):
        return None
    found = _SITE.match(str(json.loads(call.command).get("url")))
    return found[1].lower() if found else None


def wider_scope(
    call: Call, matches: Sequence[Match], steps: Sequence[Step], project: Project
) -> str | None:
    """Return a scope to offer beside the exact call: a prefix such as `npm run *`, or `ANY_FILE`.

    A bare program, as in `rm *`, is never suggested.
    """
    if _may_cover_any_file(call, matches, project):
        return ANY_FILE
    for match in filter(is_approvable, matches):
        command = _plain_command(match, steps, project.root)
        if command and command.args and _SUBCOMMAND.fullmatch(command.args[0].text):
            return shlex.join(word.text for word in command.words[:2]) + " *"
    return None


def approval_for(
    call: Call, matches: Sequence[Match], steps: Sequence[Step], project: Project, scope: str = ""
) -> Approval:
    """Build an approval of a call, or raise `Problem` if `scope` would not cover it.

    `scope` is a prefix or `ANY_FILE`, or by default the exact call.
    """
    asks = [match for match in matches if is_approvable(match)]
    if not asks:
        raise Problem("This call must be answered each time.")
    root = project.shared_root
    if scope.strip() == ANY_FILE and _may_cover_any_file(call, asks, project):
        return Approval(root, ANY_FILE, _ANY_FILE_DIGEST, _rules(asks))
    if scope.strip() in ("", exact_scope(call).strip(), mask(exact_scope(call)).strip()):
        digest = _exact_digest(_moved(call, project.root, root), steps)
        return Approval(root, mask(exact_scope(call)), digest, _rules(asks))
    words = _prefix_in(scope)
    shown, digest = mask(f"{shlex.join(words)} *"), _digest("prefix", *words)
    widest = Approval(root, shown, digest, _rules(asks), len(words))
    if fitting := [match for match in asks if widest.covers(match, call, steps, project)]:
        return Approval(root, shown, digest, _rules(fitting), len(words))
    raise Problem(
        f"`{shown}` does not cover this call. A prefix covers a command in the project that "
        "starts with its words, and has no variable, redirect or unknown argument."
    )


class Approvals:
    """The approvals of every project, in `approvals.json`."""

    def __init__(self, folders: Folders) -> None:
        self._file = ProjectJsonFile(folders.data / "approvals.json")

    def in_force(self, project: Project) -> list[Approval]:
        """Return the approvals for a project's work trees. A store that cannot be read has none."""
        with suppress(Problem):
            if self._file.read():
                # Earlier releases kept a linked work tree's approvals under its own folder.
                roots = dict.fromkeys([project.shared_root, project.root])
                return [approval for root in roots for approval in self.of(root)]
        return []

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


def _may_cover_any_file(call: Call, matches: Sequence[Match], project: Project) -> bool:
    is_prompt = all(match.rule in agent_prompts.LABELS for match in matches)
    return is_prompt and _changes_only_files_in(call, project.root)


def _changes_only_files_in(call: Call, root: str) -> bool:
    """Return whether a file tool changes only the project's own files, wherever links lead.

    What git and the agents keep there is left out, since it can change what they run.
    """
    paths = [path for change in call.changes for path in (change.path, change.moved_to) if path]
    root = os.path.realpath(root)
    names = [os.path.relpath(os.path.realpath(path), root) for path in paths]
    is_local = bool(paths) and not call.is_remote
    return is_local and not any(_NOT_A_PROJECT_FILE.match(name) for name in names)


def _moved(call: Call, root: str, to: str) -> Call:
    """Return the call as it would be in another work tree, unless it may reach out of its own."""
    if root == to or ".." in call.command:
        return call

    def move(path: str) -> str:
        return to + path.removeprefix(root) if is_within(path, root) else path

    command = call.command
    if call.kind is not Kind.SHELL:
        command = "\n".join(map(move, command.split("\n")))
    searched = tuple(map(move, call.searched))
    return replace(call, cwd=move(call.cwd), command=command, searched=searched)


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
