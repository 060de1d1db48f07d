"""What git's ways of throwing work away would destroy."""

import codecs
import os
import re
from collections.abc import Callable, Sequence

from bouncer.core.calls import UNKNOWN
from bouncer.core.effects import Act
from bouncer.core.shell.commands import Value, absolute
from bouncer.core.shell.git import GitCommand
from bouncer.core.undo.losses.git_queries import (
    SUBMODULE,
    LossQueries,
    as_lines,
    blob_hash,
    literally,
)
from bouncer.core.undo.losses.model import ABSENT, STASH, Fate, Ref, RepositoryLoss
from bouncer.core.undo.losses.survey import Survey, is_folder
from bouncer.core.util import git
from bouncer.core.util.files import read_regular

_IN_PROGRESS = ("MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD")
_MAX_COMPARED = 1_000_000


class Discard:
    """Adds what one git command would discard, in the repository at `root`, to a survey."""

    def __init__(self, survey: Survey, command: GitCommand, root: str) -> None:
        self._survey = survey
        self._command = command
        self._root = root
        self._queries = survey.queries(command.cwd)
        self._loss = survey.repository(root)

    def reset(self) -> None:
        revision = next(iter(self._command.arguments.words), "HEAD")
        head, target = self._queries.commit("HEAD"), self._target(revision)
        if head and target != head:
            self._loss.refs.append(Ref(self._queries.branch() or "HEAD", head, target or None))
        self._replace_all(target or head)

    def check_out(self) -> None:
        arguments = self._command.arguments
        self._survey.inventory.is_overstated |= arguments.has("--patch")
        operands, separator = arguments.operands, arguments.separator
        source = self._queries.commit(operands[0].text) if operands and separator != 0 else ""
        names_commit = bool(source or separator or self._command.subcommand == "switch")
        if len(operands) == 1 and separator is None and arguments.has("--force") and not source:
            # What is no file may be a branch that only a remote has so far.
            names_commit |= (
                UNKNOWN in operands[0].text or not self._queries.index(arguments.words).entries
            )
        paths = operands[1:] if names_commit else operands
        if paths:
            if names_commit and not source:
                source = self._target(operands[0].text)
            self._replace(source or None, self._pathspecs(paths), removes=False)
        elif arguments.has("--force", "--discard-changes", "--patch", "--pathspec-from-file"):
            self._replace_all(source or self._target(operands[0].text if operands else "HEAD"))
            if operands:
                head = self._queries.branch() or self._queries.commit("HEAD")
                name = self._queries.resolve(f"refs/heads/{operands[0].text}")
                after = f"refs/heads/{operands[0].text}" if name else None
                self._loss.refs.append(Ref("HEAD", head, after))

    def restore(self) -> None:
        arguments = self._command.arguments
        self._survey.inventory.is_overstated |= arguments.has("--patch")
        stages, sources = arguments.has("--staged"), arguments.values("--source")
        default = "HEAD" if stages else ""  # no revision means the index
        revision = sources[-1].text if sources else default
        self._replace(
            self._target(revision) if revision else None,
            self._pathspecs(arguments.operands),
            stages=stages,
            removes=not arguments.has("--overlay"),
        )

    def discard_anything(self) -> None:
        self._survey.inventory.is_overstated = True
        self._replace_all(self._queries.commit("HEAD"))
        if self._command.subcommand == "submodule":
            self._survey.gap("submodules are not looked into")

    def remove(self) -> None:
        pathspecs = self._pathspecs(self._command.arguments.operands)
        self._replace(ABSENT, pathspecs)

    def clean(self) -> None:
        """Ask git's own dry run, given only the options that choose files."""
        arguments = self._command.arguments
        options = [option for option in ("-d", "-x", "-X") if arguments.has(option)]
        options += ["-f"] * min(_count_forces(self._command.args), 2)
        options += [f"--exclude={pattern.text}" for pattern in arguments.values("--exclude")]
        self._survey.inventory.is_overstated |= arguments.has("--interactive")
        pathspecs = self._pathspecs(arguments.operands)
        for row in self._queries.run("clean", "--dry-run", *options, "--", *pathspecs).split(b"\n"):
            if (name := row.removeprefix(b"Would remove ")) != row:
                name = codecs.escape_decode(name[1:-1])[0] if name.startswith(b'"') else name
                path = os.path.join(self._command.cwd, os.fsdecode(name))
                self._survey.delete(path, is_recursive=True)

    def remove_worktree(self) -> None:
        for word in self._command.arguments.words[1:]:
            folder = absolute(word, self._command.cwd)
            if not os.path.isfile(f"{folder}/.git"):
                self._survey.gap("the work tree was not found")
                continue
            self._survey.delete(folder, is_recursive=True)
            for parent, _, names in os.walk(self._survey.queries(folder).own_folder()):
                for name in names:  # git's own record of it
                    self._survey.add(os.path.join(parent, name), Fate.MOVED_OR_CREATED)

    def drop_stash(self) -> None:
        verb, *named = self._command.arguments.words
        stashes = self._queries.stashes()
        number = re.fullmatch(r"(\d+)|(?:refs/)?stash@\{(\d+)\}", named[0] if named else "0")
        if verb == "drop" and number:
            # Each drop renumbers the stashes for the next on the line.
            left = [stash for stash in stashes if stash not in self._loss.refs]
            stashes = left[int(number[1] or number[2]) :][:1]
        else:
            self._survey.inventory.is_overstated |= verb == "drop"
        self._loss.refs += [stash for stash in stashes if stash not in self._loss.refs]

    def delete_refs(self) -> None:
        prefix = {"branch": "refs/heads/", "tag": "refs/tags/"}.get(self._command.subcommand, "")
        words = self._command.arguments.words
        refs = self._queries.refs()
        names = [prefix + word for word in words] if prefix else list(words[:1])
        if not names or any(UNKNOWN in name for name in names):
            self._survey.inventory.is_overstated = True
            names = [name for name in refs if name.startswith(prefix) and name != STASH]
        kept = self._queries.branch() if prefix else ""  # git refuses to delete it
        self._loss.refs += [Ref(n, refs[n]) for n in names if n in refs and n != kept]

    def _target(self, revision: str) -> str:
        is_fetched = revision.startswith("FETCH_HEAD")
        target = "" if UNKNOWN in revision or is_fetched else self._queries.commit(revision)
        if not target and revision != "HEAD":
            self._survey.gap("the commit that it takes files from is not known yet")
            return self._queries.commit("HEAD")
        return target

    def _pathspecs(self, words: Sequence[Value]) -> list[str]:
        """Return the words as pathspecs, with globs expanded. An empty list means every path."""
        if any(UNKNOWN in word.text for word in words):
            self._survey.inventory.is_overstated = True
            return []
        pathspecs = []
        for word in words:
            path = absolute(word.text, self._command.cwd)
            found = list(self._survey.expand(path, is_glob=True)) if word.is_glob else [path]
            names = [os.path.relpath(each, self._command.cwd) for each in found]
            pathspecs += [word.text] if found == [path] else [f":(literal){n}" for n in names]
        return pathspecs

    def _replace_all(self, source: str) -> None:
        self._replace(source, [])
        own = self._queries.own_folder()
        for path in filter(os.path.exists, (f"{own}/{name}" for name in _IN_PROGRESS)):
            self._survey.add(path, Fate.MOVED_OR_CREATED)

    def _replace(
        self, source: str | None, pathspecs: list[str], *, stages: bool = True, removes: bool = True
    ) -> None:
        """Survey files written from a commit, the empty tree (`ABSENT`) or the index (None)."""
        index = self._queries.index(pathspecs)
        incoming = {} if source is None else self._queries.differences(source, pathspecs)
        changed = {name: after for name, after in incoming.items() if after or removes}
        if stages and changed:
            staged = self._queries.differences(self._queries.commit("HEAD"), pathspecs)
            self._loss.entries |= changed
            self._loss.staged |= changed.keys() & staged.keys() & index.entries.keys()
        written = {name: index.id_of(name) for name in index.modified} | incoming
        for name, after in written.items():
            if (after or removes) and not index.entries.get(name, [""])[0].startswith(SUBMODULE):
                self._write(name, after)

    def _write(self, name: str, after: str) -> None:
        """Survey one file that git writes or removes. It clears away whatever is in the way."""
        path = self._root
        for part in name.split("/")[:-1]:
            if not is_folder(path := os.path.join(path, part)):
                if after:
                    self._survey.delete(path, is_recursive=False)
                    self._survey.add(os.path.join(self._root, name), Fate.MOVED_OR_CREATED, after)
                return
        path = os.path.join(self._root, name)
        if is_folder(path):
            if after:
                self._survey.delete_folder(path)
                self._survey.inventory.items[path].after = after
        elif after:
            fate = Fate.MOVED_OR_CREATED if _holds(path, after) else Fate.OVERWRITTEN
            self._survey.add(path, fate, after)
        else:
            self._survey.delete(path, is_recursive=False)


def _count_forces(args: Sequence[Value]) -> int:
    """Count `git clean`'s `-f`s. With two, it removes nested repositories too."""
    count = 0
    for arg in args:
        if arg.text == "--force":
            count += 1
        elif short_options := re.match(r"-[dfinqxX]*", arg.text):
            count += short_options[0].count("f")
    return count


def _holds(path: str, blob: str) -> bool:
    """Return whether a small regular file already has this blob's content."""
    if os.path.islink(path) or not os.path.isfile(path) or os.path.getsize(path) > _MAX_COMPARED:
        return False
    content = read_regular(path, _MAX_COMPARED) or b""
    digest = blob_hash(len(content))
    digest.update(content)
    return digest.hexdigest() == blob


DISCARDS: dict[Act, Callable[[Discard], None]] = {
    Act.CHECK_OUT: Discard.check_out,
    Act.CHECK_OUT_OVER_CHANGES: Discard.check_out,
    Act.CLEAN_UNTRACKED: Discard.clean,
    Act.DELETE_REF: Discard.delete_refs,
    Act.DISCARD_WORK: Discard.discard_anything,
    Act.DROP_STASH: Discard.drop_stash,
    Act.FORCE_DELETE_BRANCH: Discard.delete_refs,
    Act.FORCE_REMOVE_TRACKED: Discard.remove,
    Act.FORCE_REMOVE_WORKTREE: Discard.remove_worktree,
    Act.RESET_HARD: Discard.reset,
    Act.RESTORE_OVER_CHANGES: Discard.restore,
}


def objects_behind(queries: LossQueries, loss: RepositoryLoss) -> list[str]:
    """Return the revisions that select what a `git gc` after the call could remove."""
    index = queries.index(literally(list(loss.entries))).entries if loss.entries else {}
    entries = (entry.split() for name in loss.staged for entry in index.get(name, ()))
    return [*(blob for mode, blob, _ in entries if mode != SUBMODULE), *queries.stranded(loss.refs)]


def tally(queries: LossQueries, loss: RepositoryLoss) -> None:
    """Fill in the commits that a repository loses, and their size.

    Call it once the whole line is known, since one branch may be all that keeps another's commits.
    """
    if stranded := queries.stranded([ref for ref in loss.refs if ref.name != STASH]):
        loss.commits = queries.commits(stranded)
    if objects := objects_behind(queries, loss):
        options = ("--objects", "--disk-usage", "--stdin")
        loss.size = int(queries.run("rev-list", *options, stdin=as_lines(objects)))


def root_of(command: GitCommand) -> str | None:
    """Return the root of the repository that the command works on, or None if that is unknown."""
    if command.is_redirected or UNKNOWN in command.cwd:
        return None
    repository = git.find(os.path.realpath(command.cwd))
    return repository.root if repository else None
