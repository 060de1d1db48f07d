"""Fetch the facts that the guards need, and only those."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import cache

from bouncer.core.calls import UNKNOWN, Call, SessionMemory
from bouncer.core.guards import agents_file, git_gate
from bouncer.core.guards.confidential import check as confidential
from bouncer.core.guards.confidential import staged
from bouncer.core.guards.context import Destination, GuardContext, Instructions, PendingCommit
from bouncer.core.guards.drafts import Draft, drafts_of
from bouncer.core.guards.git_messages import CommitCommand, commits_of
from bouncer.core.guards.places import Places, is_document
from bouncer.core.policy.model import Policy
from bouncer.core.redaction import term_store
from bouncer.core.redaction.secrets import mask
from bouncer.core.redaction.term_store import TermStore
from bouncer.core.shell.commands import Command
from bouncer.core.shell.git import parse_git
from bouncer.core.util import git
from bouncer.core.util.folders import Folders
from bouncer.core.util.paths import is_within

_HEAD_BYTES = 5 * agents_file.MAX_CHARACTERS


def observe(
    call: Call, commands: Sequence[Command], policy: Policy, memory: SessionMemory, folders: Folders
) -> GuardContext | None:
    """Return the facts, or None if no guard is on and no term holds where the call writes."""
    settings = policy.settings.guards
    active = settings.active(call.environment)
    drafts, is_local = drafts_of(call, commands), not call.is_remote
    if not (active or drafts):
        return None
    destinations = _Destinations(call, folders, wants_remotes=confidential.NAME in active)
    if not (active or any(destinations.of(draft).terms for draft in drafts)):
        return None
    if drafts and is_local:
        drafts = drafts_of(call, commands, cache(staged.text_of))
    shows_files = is_local and agents_file.NAME in active
    gates_git = is_local and git_gate.NAME in active
    paths = [draft.path for draft in drafts if draft.path] if gates_git else []
    home, temp = call.environment.get("HOME", ""), call.environment.get("TMPDIR", "")
    return GuardContext(
        call=call,
        commands=commands,
        drafts=drafts,
        settings=settings,
        active=active,
        places=Places(policy.project or call.cwd, home, temp),
        memory=memory,
        today=date.today(),
        destinations={draft: destinations.of(draft) for draft in drafts},
        commits=list(_commits(commands, drafts, destinations)) if is_local else [],
        instructions=list(_instructions(call, commands, memory)) if shows_files else [],
        real_paths={path: os.path.realpath(path) for path in paths if path.isprintable()},
        aliases=dict(_aliases(commands)) if gates_git else {},
    )


def commits_under_terms(call: Call, commands: Sequence[Command], folders: Folders) -> bool:
    """Return whether the call commits where terms hold, so that git must say what it adds."""
    destinations = _Destinations(call, folders, wants_remotes=False)
    return any(destinations.at(commit.cwd).terms for commit in commits_of(commands))


class _Destinations:
    """Looks up where drafts go, and which terms hold there.

    A repository's own terms always hold in it. Global ones hold where there is a remote.
    """

    def __init__(self, call: Call, folders: Folders, *, wants_remotes: bool) -> None:
        self._call = call
        self._global = TermStore.for_all(folders)
        self._wants_remotes = wants_remotes
        self._known: dict[tuple[str, bool], Destination] = {}

    def of(self, draft: Draft) -> Destination:
        command = draft.command
        if draft.message:
            return self.at(draft.message.cwd, is_public=bool(command and command.program == "gh"))
        path = draft.path
        if path.startswith("/") and path.isprintable():
            path = os.path.realpath(path)
        return self.at(os.path.dirname(path) or path)

    def at(self, folder: str, *, is_public: bool = False) -> Destination:
        """Return a folder's destination. One that is not known yet counts as the call's own."""
        key = (os.path.normpath(folder) if folder.startswith("/") else self._call.cwd), is_public
        if key not in self._known:
            self._known[key] = self._look_up(*key)
        return self._known[key]

    def _look_up(self, folder: str, is_public: bool) -> Destination:
        repository = None if self._call.is_remote else git.find(folder)
        stores = [TermStore.of(repository)] if repository else []
        has_remote = is_public or self._call.is_remote
        if repository and not has_remote and (self._wants_remotes or self._global.entries()):
            has_remote = _has_remote(repository)
        terms = term_store.terms_of([self._global, *stores] if has_remote else stores)
        return Destination(repository.root if repository else "", terms, has_remote)


def _has_remote(repository: git.Repository) -> bool:
    """Return whether the config names a remote. Running git would cost more than all guards."""
    config = staged.text_of(f"{repository.common}/config").lower()
    return "[remote" in config or "[include" in config


def _commits(
    commands: Sequence[Command], drafts: Sequence[Draft], destinations: _Destinations
) -> Iterator[PendingCommit]:
    for commit in commits_of(commands):
        destination = destinations.at(commit.cwd)
        if destination.root and destination.terms:
            yield _pending(commit, destination, drafts)


def _pending(
    commit: CommitCommand, destination: Destination, drafts: Sequence[Draft]
) -> PendingCommit:
    start = commit.command.span.start
    rewritten = {
        d.path for d in drafts if d.is_whole and d.command and d.command.span.start < start
    }
    try:
        texts, new_paths = staged.additions(destination.root, commit.stagings, rewritten)
    except git.GitFailed as failure:
        can_stage_first = bool(commit.stagings) and not git.obstacle()
        return PendingCommit(
            commit.command, destination, {}, problem=str(failure), can_stage_first=can_stage_first
        )
    return PendingCommit(commit.command, destination, texts, new_paths)


def instruction_files(folder: str) -> Iterator[str]:
    """Yield a folder's instruction files. A link must lead to prose, or it could show any file."""
    for name in agents_file.FILE_NAMES:
        if os.path.isfile(path := f"{folder}/{name}") and is_document(os.path.realpath(path)):
            yield path


def _instructions(
    call: Call, commands: Sequence[Command], memory: SessionMemory
) -> Iterator[Instructions]:
    shown = memory.get(agents_file.NAME, {})
    entering: dict[str, Command | None] = {}
    for entered, command in agents_file.folders_entered(call, commands).items():
        for folder in _folders_not_loaded(entered, call.started_in or call.cwd):
            entering.setdefault(folder, command)
    for folder, command in entering.items():
        paths = list(instruction_files(folder))
        if any(path in shown for path in paths):
            continue
        heads = {""}  # one file is often a link to the other
        for path in paths:
            text = mask(staged.text_of(path, _HEAD_BYTES))
            if (head := agents_file.head(text)) not in heads:
                heads.add(head)
                yield Instructions(path, head, head.split() == text.split(), command)


def _folders_not_loaded(entered: str, start: str) -> Iterator[str]:
    """Yield `entered` and the folders above it, up to its repository's root.

    Agents load `start` and the folders above it by themselves, so those are left out.
    """
    if entered == start or not os.path.isdir(entered):
        return
    folder, start = os.path.realpath(entered), os.path.realpath(start)
    while not is_within(start, folder):
        yield folder
        if os.path.exists(f"{folder}/.git"):
            return
        folder = os.path.dirname(folder)


def _aliases(commands: Sequence[Command]) -> Iterator[tuple[Command, list[str]]]:
    look_up = cache(_alias)  # a script may use one subcommand hundreds of times
    for command in commands:
        invocation = None if command.host else parse_git(command)
        if invocation and git_gate.may_be_alias(invocation.subcommand):
            folder = "/" if UNKNOWN in invocation.cwd else invocation.cwd
            yield command, look_up(folder, invocation.subcommand)


def _alias(folder: str, subcommand: str) -> list[str]:
    """Return the words that a subcommand of git stands for, or none if it is no alias."""
    with suppress(git.GitFailed, ValueError):  # it is none, or git would refuse it too
        return shlex.split(os.fsdecode(git.run(folder, "config", "--get", f"alias.{subcommand}")))
    return []
