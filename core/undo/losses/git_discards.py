"""What git's ways of throwing work away would destroy."""

import codecs
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from bouncer.core.calls import UNKNOWN
from bouncer.core.effects import Act
from bouncer.core.shell.commands import Value, absolute
from bouncer.core.shell.git import GitCommand
from bouncer.core.undo.losses.git_queries import (
    SUBMODULE,
    Index,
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
_OPERATION_FOLDERS = ("rebase-merge", "rebase-apply", "sequencer")
_RECURSING = ("checkout", "read-tree", "reset", "restore", "switch")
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
        self._reset_to(self._target(revision))

    def _reset_to(self, target: str) -> None:
        head = self._queries.commit("HEAD")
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
            self._move_branch(source or self._queries.commit("HEAD"))

    def switch(self) -> None:
        """Survey a checkout that is not forced. git spares changed files, but not ignored ones."""
        words = self._command.arguments.words
        if words and os.path.lexists(absolute(words[0], self._command.cwd)):
            target = self._queries.commit(words[0])  # if it is no commit, it is a file's name
        else:
            target = self._branch_target(words[0] if words else "HEAD")
        self._move_branch(target)
        if not (words and target):
            return
        incoming = {n: after for n, after in self._queries.differences(target).items() if after}
        obstacles = {name: found for name in incoming if (found := self._obstacle_to(name))}
        tracked = self._queries.index(literally(list(obstacles.values()))) if obstacles else Index()
        ignored = self._queries.ignored(set(obstacles.values()) - tracked.entries.keys())
        for name, obstacle in obstacles.items():
            if obstacle in ignored or is_folder(os.path.join(self._root, obstacle)):
                self._write(name, incoming[name])

    def take_side(self) -> None:
        index = self._queries.index(self._pathspecs(self._command.arguments.operands))
        for name in index.modified:
            self._survey.add(os.path.join(self._root, name), Fate.OVERWRITTEN, after=None)

    def abort(self) -> None:
        """Survey the end of a merge or a rebase, which resets the files as `reset --hard` does."""
        self._survey.inventory.is_overstated |= self._command.subcommand != "rebase"
        self._replace_all(self._queries.commit("HEAD"))
        own = self._queries.own_folder()
        if any(os.path.isdir(f"{own}/{name}") for name in _OPERATION_FOLDERS):
            state = f"the progress of the {self._command.subcommand}"
            self._survey.inventory.git_states[self._root] = state
            if self._command.arguments.has("--abort") and self._command.subcommand != "am":
                self._return_to_start(own)
            else:
                self._survey.gap("the commits that it drops are not counted")

    def _return_to_start(self, own_folder: str) -> None:
        """Survey the files and the commits that go when an operation returns to where it began."""
        starts = ("rebase-merge/orig-head", "rebase-apply/orig-head", "sequencer/head")
        for path in filter(os.path.isfile, (f"{own_folder}/{name}" for name in starts)):
            start = self._target(os.fsdecode(read_regular(path, _MAX_COMPARED) or b"").strip())
            self._reset_to(start)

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
        if self._command.subcommand == "submodule":
            self._discard_in_submodules()
            return
        self._survey.inventory.is_overstated = True
        self._replace_all(self._queries.commit("HEAD"))
        if self._command.subcommand in ("read-tree", "reset") and self._command.arguments.words:
            self._survey.gap("the commit that it takes files from is not looked into")

    def drop_new_stash(self, stash: GitCommand) -> None:
        """Survey the drop of the stash that an earlier command on the line makes."""
        self._survey.inventory.is_overstated = True
        self._replace_all(self._queries.commit("HEAD"))
        if stash.arguments.has("-a", "--all"):
            self._clean(["-d", "-x"], [":/"])
        elif stash.arguments.has("-u", "--include-untracked"):
            self._clean(["-d"], [":/"])

    def submodules(self, *, is_recursive: bool) -> list[str]:
        """Return the folder of each submodule that is checked out."""
        folders = []
        for name in self._queries.submodules(None):
            if inner := self._inside(name):
                folders.append(inner._root)
                if is_recursive:
                    folders += inner.submodules(is_recursive=True)
        return folders

    def remove(self) -> None:
        pathspecs = self._pathspecs(self._command.arguments.operands)
        self._replace(ABSENT, pathspecs)
        if os.path.lexists(f"{self._root}/.gitmodules"):
            for name in self._queries.submodules(None, pathspecs):
                self._survey.inventory.git_states[self._root] = "a submodule's registration"
                self._survey.delete(os.path.join(self._root, name), is_recursive=True)

    def clean(self) -> None:
        """Ask git's own dry run, given only the options that choose files."""
        arguments = self._command.arguments
        options = [option for option in ("-d", "-x", "-X") if arguments.has(option)]
        options += ["-f"] * min(_count_forces(self._command.args), 2)
        options += [f"--exclude={pattern.text}" for pattern in arguments.values("--exclude")]
        self._survey.inventory.is_overstated |= arguments.has("--interactive")
        self._clean(options, self._pathspecs(arguments.operands))

    def _clean(self, options: list[str], pathspecs: list[str]) -> None:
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

    def _move_branch(self, target: str) -> None:
        """Survey `checkout -B` and `switch -C`, which reset a branch that exists."""
        arguments = self._command.arguments
        for branch in (*arguments.values("-B"), *arguments.values("--force-create")):
            name = f"refs/heads/{branch.text}"
            if UNKNOWN in name:
                self._survey.gap("the branch that it resets is not known")
            elif (tip := self._queries.resolve(name)) and tip != target:
                self._loss.refs.append(Ref(name, tip, target or None))

    def _branch_target(self, name: str) -> str:
        """Return the commit that a switch leads to. It may name a remote's branch."""
        if UNKNOWN not in name and not self._queries.commit(name):
            for ref, commit in self._queries.refs().items():
                if ref.startswith("refs/remotes/") and ref.split("/", 3)[-1] == name:
                    return commit
        return self._target(name)

    def _obstacle_to(self, name: str) -> str | None:
        """Return the name of what lies where git would write this file, or None."""
        parts = name.split("/")
        for length in range(1, len(parts) + 1):
            path = os.path.join(self._root, *parts[:length])
            if length == len(parts) or not is_folder(path):
                break
        return "/".join(parts[:length]) if os.path.lexists(path) else None

    def _discard_in_submodules(self) -> None:
        """Survey `submodule update --force` and `submodule deinit --force`."""
        arguments = self._command.arguments
        verb, *paths = arguments.operands
        if arguments.has("--remote"):
            self._survey.gap("the commit that it takes files from is not known yet")
        if verb.text != "deinit":
            self._reset_submodules(None, self._pathspecs(paths), arguments.has("--recursive"))
            return
        self._survey.inventory.git_states[self._root] = "a submodule's registration"
        for name in self._queries.submodules(None, self._pathspecs(paths)):
            for entry in self._survey.entries(os.path.join(self._root, name)):
                self._survey.delete(entry.path, is_recursive=True)

    def _recurses(self) -> bool:
        """Return whether the command goes on into submodules, by an option or by the config."""
        if self._command.subcommand not in _RECURSING:
            return False
        if not os.path.lexists(f"{self._root}/.gitmodules"):
            return False
        for option in reversed([arg.text for arg in self._command.args]):
            if option.startswith(("--recurse", "--no-recurse")):
                return option.startswith("--recurse")
        if setting := self._command.settings.get("submodule.recurse"):
            return setting.lower() not in ("false", "no", "off", "0")
        return self._queries.recurses_into_submodules()

    def _reset_submodules(self, tree: str | None, pathspecs: list[str], is_recursive: bool) -> None:
        """Survey each submodule's reset to the commit that `tree`, or the index, has for it."""
        for name, commit in self._queries.submodules(tree, pathspecs).items():
            if inner := self._inside(name):
                inner._detach_at(commit, is_recursive)

    def _detach_at(self, commit: str, is_recursive: bool) -> None:
        head = self._queries.commit("HEAD")
        target = self._target(commit) if commit else ABSENT
        if branch := self._queries.branch():
            self._loss.refs.append(Ref("HEAD", branch, target or None))
        elif head != target:
            self._loss.refs.append(Ref("HEAD", head, target or None))
        self._replace_files(target, [], stages=True, removes=True)
        if is_recursive:
            self._reset_submodules(target, [], is_recursive)

    def _inside(self, submodule: str) -> "Discard | None":
        """Return the same command at work in a submodule, or None if it is not checked out."""
        folder = os.path.join(self._root, submodule)
        if not (is_folder(folder) and os.path.lexists(f"{folder}/.git")):
            return None
        self._survey.count()
        return Discard(self._survey, replace(self._command, cwd=folder), folder)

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
        self._replace_files(source, pathspecs, stages=stages, removes=removes)
        if self._recurses():
            self._reset_submodules(source, pathspecs, is_recursive=True)

    def _replace_files(
        self, source: str | None, pathspecs: list[str], *, stages: bool, removes: bool
    ) -> None:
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
    Act.ABORT_OPERATION: Discard.abort,
    Act.CHECK_OUT: Discard.check_out,
    Act.CHECK_OUT_OVER_CHANGES: Discard.check_out,
    Act.CLEAN_UNTRACKED: Discard.clean,
    Act.DELETE_REF: Discard.delete_refs,
    Act.DISCARD_WORK: Discard.discard_anything,
    Act.DROP_STASH: Discard.drop_stash,
    Act.FORCE_DELETE_BRANCH: Discard.delete_refs,
    Act.FORCE_REMOVE_TRACKED: Discard.remove,
    Act.FORCE_REMOVE_WORKTREE: Discard.remove_worktree,
    Act.REMOVE_WORKTREE: Discard.remove_worktree,
    Act.RESET_HARD: Discard.reset,
    Act.RESTORE_OVER_CHANGES: Discard.restore,
    Act.SWITCH_BRANCH: Discard.switch,
    Act.TAKE_SIDE: Discard.take_side,
}
REF_DELETIONS = frozenset({Act.DELETE_REF, Act.DROP_STASH, Act.FORCE_DELETE_BRANCH})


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
