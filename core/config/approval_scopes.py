"""What an approval covers: an exact call, a command's first words, a site, or a project's files."""

import json
import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from bouncer.core.agent_profiles import names_settings
from bouncer.core.calls import UNKNOWN, Call, Kind, Match
from bouncer.core.config.approvals import Approval, digest_of, is_approvable
from bouncer.core.effects import Step
from bouncer.core.errors import Problem
from bouncer.core.policy import agent_prompts, autopilot
from bouncer.core.redaction.finding import secrets_of
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.redaction.values import NO_SECRETS, SecretValues
from bouncer.core.shell.commands import Command, Redirect
from bouncer.core.util.paths import is_within
from bouncer.core.util.project import Project

_SITE = re.compile(r"(https?://[\w.-]+(?::\d+)?)(?:[/?#]|\Z)", re.ASCII)
_PARENT_FOLDER = re.compile(r"(?<![\w.])\.\.(?![\w.])")
_SUBCOMMAND = re.compile(r"[a-z][a-z-]*")
_WRITING_KINDS = (Kind.WRITE, Kind.EDIT)
ANY_FILE = "any file in this project"
"""The scope that answers the agent's own prompts for every write, edit and patch in a project."""
_ANY_FILE_DIGEST = "any-file"


def covers(
    approval: Approval, match: Match, call: Call, steps: Sequence[Step], project: Project
) -> bool:
    """Return whether an approval answers one match of a call, in that work tree."""
    if not is_approvable(match) or match.rule not in approval.rules:
        return False
    if approval.digest == _ANY_FILE_DIGEST:
        return _changes_only_files_in(call, project.root)
    if not approval.prefix_length:
        call = _moved(call, project.root, approval.project)
        if call.operations and approval.digest == _digest_with_places(call, steps):
            return True
        is_enough = not is_tied_to_places(call, match.rule)
        return is_enough and approval.digest == _exact_digest(call, steps)
    command = _plain_command(match, steps, project.root)
    words = [word.text for word in command.words] if command else []
    return approval.digest == digest_of("prefix", *words[: approval.prefix_length])


def is_tied_to_places(call: Call, rule: str) -> bool:
    """Return whether an answer to this rule holds only for the paths and addresses of this call.

    Leave to read `.env` with a tool is no leave to read every secret with it.
    """
    is_about_the_tool = rule == "mcp-tool" or rule in agent_prompts.LABELS
    return bool(call.operations) and not is_about_the_tool and not site_of(call)


def names_places(call: Call, matches: Sequence[Match]) -> bool:
    """Return whether an exact approval of these matches is tied to the call's places."""
    return any(is_tied_to_places(call, match.rule) for match in filter(is_approvable, matches))


def exact_scope(call: Call, matches: Sequence[Match] = ()) -> str:
    """Return the text that an exact approval of this call stands for.

    That is a shell line in its folder, a file whatever is written to it, an MCP tool, or a site.
    """
    if call.kind is Kind.SHELL:
        return call.command
    if site := site_of(call):
        return f"{call.tool} {site}"
    if call.kind is not Kind.MCP:
        return f"{call.tool} {call.command}"
    if names_places(call, matches):
        return " ".join([call.tool, *(operation.text for operation in call.operations)])
    return call.tool


def site_of(call: Call) -> str | None:
    """Return the scheme and host of the page that a fetch tool reads."""
    if not autopilot.is_fetch(call):
        return None
    with suppress(ValueError):  # a call from the log may have its arguments cut short
        if found := _SITE.match(str(json.loads(call.command).get("url"))):
            return found[1].lower()
    return None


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
    call: Call,
    matches: Sequence[Match],
    steps: Sequence[Step],
    project: Project,
    scope: str = "",
    secrets: SecretValues = NO_SECRETS,
) -> Approval:
    """Build an approval of a call, or raise `Problem` if `scope` would not cover it.

    `scope` is a prefix or `ANY_FILE`, or by default the exact call. What is shown of it lacks the
    call's own secrets, and `secrets` too.
    """
    asks = [match for match in matches if is_approvable(match)]
    if not asks:
        raise Problem("This call must be answered each time.")
    root = project.shared_root
    if scope.strip() == ANY_FILE and _may_cover_any_file(call, asks, project):
        return Approval(root, ANY_FILE, _ANY_FILE_DIGEST, _rules(asks))
    exact = exact_scope(call, asks)
    mask = SECRETS_ONLY.with_secrets(secrets | secrets_of(call, steps)).redact
    if scope.strip() in ("", exact.strip(), mask(exact).strip()):
        digest_for = _digest_with_places if names_places(call, asks) else _exact_digest
        digest = digest_for(_moved(call, project.root, root), steps)
        return Approval(root, mask(exact), digest, _rules(asks))
    words = _prefix_in(scope)
    shown, digest = mask(f"{shlex.join(words)} *"), digest_of("prefix", *words)
    widest = Approval(root, shown, digest, _rules(asks), len(words))
    if fitting := [match for match in asks if covers(widest, match, call, steps, project)]:
        return Approval(root, shown, digest, _rules(fitting), len(words))
    raise Problem(
        f"`{shown}` does not cover this call. A prefix covers a command in the project that "
        "starts with its words, and has no variable, redirect or unknown argument."
    )


def _may_cover_any_file(call: Call, matches: Sequence[Match], project: Project) -> bool:
    is_prompt = all(match.rule in agent_prompts.LABELS for match in matches)
    return is_prompt and _changes_only_files_in(call, project.root)


def _changes_only_files_in(call: Call, root: str) -> bool:
    """Return whether a file tool changes only the project's own files, wherever links lead.

    The settings that git, editors and agents keep there are left out: they say what those run.
    """
    paths = [path for change in call.changes for path in (change.path, change.moved_to) if path]
    root = os.path.realpath(root)
    names = [os.path.relpath(os.path.realpath(path), root) for path in paths]
    is_local = bool(paths) and not call.is_remote
    return is_local and not any(name.startswith("../") or names_settings(name) for name in names)


def _moved(call: Call, root: str, to: str) -> Call:
    """Return the call as it would be in another work tree, unless it may reach out of its own."""
    if root == to or _PARENT_FOLDER.search(call.command):
        return call

    def move(path: str) -> str:
        return to + path.removeprefix(root) if is_within(path, root) else path

    command = call.command
    if call.kind is not Kind.SHELL:
        command = "\n".join(map(move, command.split("\n")))
    searched = tuple(map(move, call.searched))
    operations = tuple(
        each._replace(text=move(each.text), cwd=move(each.cwd)) for each in call.operations
    )
    return replace(
        call, cwd=move(call.cwd), command=command, searched=searched, operations=operations
    )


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
        and not (command.host or command.assignments or command.stdin or command.is_redefined)
        and not any(UNKNOWN in text for text in texts)
        and all(map(_is_harmless, command.redirects))
    )


def _is_harmless(redirect: Redirect) -> bool:
    target = redirect.target.text
    return target == os.devnull or (redirect.operator == ">&" and target.isdigit())


def _digest_with_places(call: Call, steps: Sequence[Step]) -> str:
    """Return a digest that also holds where the call's arguments lead from its folder."""
    folder = "" if call.kind is Kind.MCP else call.cwd
    places = (part for each in call.operations for part in (each.verb, each.text, each.cwd))
    return digest_of(_exact_digest(call, steps), folder, *places)


def _exact_digest(call: Call, steps: Sequence[Step]) -> str:
    if call.kind is Kind.SHELL:
        # What a script that the agent wrote runs is part of the call, and may have changed since.
        in_scripts = [step.source for step in steps if step.source not in call.command]
        return digest_of("shell", call.cwd, call.command.strip(), *in_scripts)
    if call.kind in _WRITING_KINDS:
        return digest_of("write", call.command)
    # The same goes for the commands in a skill.
    lines = [step.source for step in steps if step.command and call.kind is Kind.OTHER]
    return digest_of(call.kind, exact_scope(call), *call.searched, *lines)
