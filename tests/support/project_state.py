"""All that a rewind must bring back, read from a project without bouncer's help."""

import hashlib
import os
import stat
import subprocess
from pathlib import Path
from typing import NamedTuple

_IN_PROGRESS = ("MERGE_*", "CHERRY_PICK_HEAD", "REBASE_HEAD", "rebase-*/*", "sequencer/*")
_LOCKS = ("*.lock", "refs/**/*.lock")


class Key(NamedTuple):
    kind: str
    """One of "file", "index", "ref", "stash" and "git file"."""
    name: str
    repository: str = ""


def state_of(world):
    """Return the project's files, and the git state of each repository in it, by `Key`."""
    state = {}
    for folder, subfolders, files in os.walk(world.project):
        for name in subfolders + files:
            path = Path(folder, name)
            if name == ".git":
                state |= _git_state(world, path.parent)
            else:
                state[Key("file", str(path.relative_to(world.project)))] = _describe(path)
        if ".git" in subfolders:
            subfolders.remove(".git")
    return state


def files_in(state):
    return {key: value for key, value in state.items() if key.kind == "file"}


def changes(before, after):
    """Return the new value of each key that differs, which is None if the key is gone."""
    return {key: after.get(key) for key in before | after if before.get(key) != after.get(key)}


def changed(state, new_values):
    """Return the state with the result of `changes` applied."""
    return {key: value for key, value in (state | new_values).items() if value is not None}


def assert_state(world, expected, context=""):
    """Check that the project is in this state, and that git finds its repositories sound."""
    found = state_of(world)
    wrong = [
        f"{key}: expected {expected.get(key)}, found {value}"
        for key, value in changes(expected, found).items()
    ]
    assert not wrong, "\n".join([*wrong[:20], context])
    for repository in {key.repository for key in found if key.kind == "ref"}:
        done = _git(world, world.project / repository, "fsck", "--no-dangling")
        assert done.returncode == 0, (repository, done.stdout, done.stderr, context)


def _describe(path):
    mode = path.lstat().st_mode
    if stat.S_ISLNK(mode):
        return "link", os.readlink(path)
    if not stat.S_ISREG(mode):
        return stat.filemode(mode), None
    content = path.read_bytes()
    if len(content) > 100:
        content = hashlib.sha256(content).hexdigest()
    return stat.filemode(mode), content


def _git(world, folder, *args):
    argv = ["git", "--no-optional-locks", "--git-dir=.git", "-c", "core.fsmonitor=false", *args]
    return subprocess.run(argv, cwd=folder, env=world.env, capture_output=True)


def _git_state(world, folder):
    def rows(*args, end="\n"):
        return os.fsdecode(_git(world, folder, *args).stdout).split(end)[:-1]

    repository = str(folder.relative_to(world.project))
    state = {}
    for row in rows("ls-files", "--stage", "-v", "-z", end="\0"):
        entry, name = row.split("\t", 1)
        state.setdefault(Key("index", name, repository), []).append(entry)
    for row in rows("show-ref"):
        commit, name = row.split()
        if name != "refs/stash":
            state[Key("ref", name, repository)] = commit
            continue
        for stash in rows("log", "--walk-reflogs", "--format=%H %gs", name, "--"):
            commit, message = stash.split(" ", 1)
            state[Key("stash", message, repository)] = commit

    git_folder = folder / ".git"
    if git_folder.is_file():
        git_folder = folder / git_folder.read_text().removeprefix("gitdir: ").strip()
    for pattern in ("HEAD", *_IN_PROGRESS, *_LOCKS):
        for path in git_folder.glob(pattern):
            name = str(path.relative_to(git_folder))
            state[Key("git file", name, repository)] = path.read_bytes()
    return state
