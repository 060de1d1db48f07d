"""Random turns that bouncer cannot read, among a person's own edits, and what a rewind must leave.

The rule is the one that people are promised: after a rewind, the project is as it was before the
first call that was taken back, with all that the person has changed since.
"""

import itertools
import os
import random
import shutil
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tests.support.project_state import Key, assert_state, changed, changes, files_in, state_of
from tests.support.turns import OPAQUE, listed_turns, rewind
from tests.support.undo_round_trip import NAMES

SEEDS = int(os.environ.get("REWIND_SEEDS", "3"))
_NAMES = [*NAMES, "src", "docs", "--force", "'", "\x1b[31m", "e\u0301", "cr\r", "n" * 250, "HEAD"]
_FILE_MODES = [0o644, 0o644, 0o755, 0o600, 0o640, 0o700]
_FOLDER_MODES = [0o755, 0o750, 0o700]
_GIT_LINES = [
    "git add -A",
    "git add -A; git commit -m {n}",
    "git commit -a --amend -m {n}",
    "git reset",
    "git reset --hard",
    "git reset --hard HEAD~1",
    "git reset --soft HEAD~1",
    "git checkout -- .",
    "git clean -fd",
    "git clean -ffdx",
    "git rm -r --cached .",
    "git stash push -m {n}",
    "git stash push -u -m {n}",
    "git stash pop",
    "git stash drop 'stash@{{1}}'",
    "git stash clear",
    "git checkout -b topic/{n}",
    "git checkout -f side",
    "git checkout -f main",
    "git checkout --detach",
    "git branch -D side",
    "git branch -m renamed-{n}",
    "git reset --hard; git merge --no-edit side",
    "git reset --hard; git rebase side",
    "git reset --hard; git cherry-pick side",
    "git merge --abort || git rebase --abort || git cherry-pick --abort",
    "git pack-refs --all",
    "git reflog expire --expire=now HEAD main; git gc --prune=now",
]


class Editor:
    """Changes files at random, in one folder."""

    def __init__(self, folder, chance):
        self.folder, self.chance = folder, chance

    def paths(self):
        found = []
        for parent, subfolders, files in os.walk(self.folder):
            subfolders[:] = set(subfolders) - {".git"}
            found += [Path(parent, name) for name in subfolders + files]
        return sorted(found)

    def files(self):
        return [path for path in self.paths() if path.is_file() and not path.is_symlink()]

    def folders(self):
        return [path for path in self.paths() if path.is_dir() and not path.is_symlink()]

    def any_path(self):
        """Return a path in a folder that exists. Something may be there already."""
        return self.chance.choice([self.folder, *self.folders()]) / self.chance.choice(_NAMES)

    def change(self, times=1):
        for _ in range(times):
            operation, candidates = self.chance.choice(
                [
                    (self.make_file, [self.any_path()]),
                    (self.make_file, [self.any_path()]),
                    (self.make_folder, [self.any_path()]),
                    (self.make_link, [self.any_path()]),
                    (self.change_type, self.paths()),
                    (self.remove, self.paths()),
                    (self.move, self.paths()),
                    (self.append, self.files()),
                    (self.edit_unnoticeably, self.files()),
                    (self.change_mode, self.files() + self.folders()),
                ]
            )
            if candidates:
                operation(self.chance.choice(candidates))

    def remove(self, path):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)

    def make_file(self, path):
        self.remove(path)
        size = self.chance.choice([0, 8, 8, 40, 70_000])
        path.write_bytes(self.chance.randbytes(size) + self.chance.choice([b"", b"\r\n", b"\n"]))
        path.chmod(self.chance.choice(_FILE_MODES))

    def make_folder(self, path):
        self.remove(path)
        path.mkdir(self.chance.choice(_FOLDER_MODES))
        for name in self.chance.sample(_NAMES, self.chance.randrange(4)):
            self.make_file(path / name)

    def make_link(self, path):
        self.remove(path)
        path.symlink_to(self.chance.choice([".", *_NAMES]))

    def change_type(self, path):
        self.chance.choice([self.make_file, self.make_folder, self.make_link])(path)

    def move(self, path):
        with suppress(OSError):  # such as a folder into itself
            path.rename(self.any_path())

    def append(self, path):
        with path.open("ab") as file:
            file.write(self.chance.randbytes(8))

    def edit_unnoticeably(self, path):
        """Change the content but not the size, inode or modification time, as in one clock tick."""
        before = path.stat()
        with path.open("r+b") as file:
            file.write(self.chance.randbytes(before.st_size))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def change_mode(self, path):
        path.chmod(self.chance.choice(_FOLDER_MODES if path.is_dir() else _FILE_MODES))


@dataclass
class Call:
    prompt: str
    command: str | None
    """None for a file tool."""
    changed_keys: set
    without_it: dict
    """The state before the call, with the person's later changes."""


class Story:
    """One project, in which an agent and a person take random steps."""

    def __init__(self, world, agent, seed, *, has_git=True):
        self.world, self.agent, self.has_git = world, agent, has_git
        self.chance = random.Random(seed)
        self.editor = Editor(world.project, self.chance)
        self.numbers = itertools.count(1000)
        self.calls = []
        """Those that are not rewound, oldest first."""
        self.steps = []
        self._build()
        self.state = state_of(world)

    def _build(self):
        for name in ("src", "docs", "src/deep er"):
            self.editor.make_folder(self.world.project / name)
        # These attributes would change bytes, if git were allowed to apply them.
        self.world.write({".gitignore": "*.py\n", ".gitattributes": "a.txt text eol=crlf\n"})
        if not self.has_git:
            return
        for line in (
            "git init; echo 1 > top; git add -A; git commit -m one; git checkout -b side",
            "echo 2 > top; git add -A; git commit -m side; git checkout main",
            "echo 3 > top; git add -A; git commit -m two",
            "echo 4 > top; git stash push -m {n}; echo 5 > top; git stash push -m {n}5",
            "git add -A",
        ):
            self._git(line)
            self.editor.change(3)

    def _git(self, line, *args):
        """Run a line that may well fail, with fixed dates so that a seed gives the same commits."""
        number = next(self.numbers)
        self.steps.append(f"  {line} {args}")
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"170000{number} +0000")
        subprocess.run(
            ["bash", "-c", line.format(n=number), "bash", *args],
            cwd=self.world.project,
            env=self.world.env | dates,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )

    def _observe(self):
        """Return what has changed since the last look."""
        before, self.state = self.state, state_of(self.world)
        return changes(before, self.state)

    # The agent

    def play_turn(self):
        prompt = f"Turn {next(self.numbers)}"
        self.steps.append(prompt)
        with self.agent.turn(prompt):
            for _ in range(self.chance.randint(1, 4)):
                self.let_person_work()
                self.chance.choice([self._run_script] * 3 + [self._use_file_tool])(prompt)
            self.let_person_work()
        self.let_person_work()

    @contextmanager
    def _recording(self, prompt, command=None):
        before = self.state
        self.steps.append(f" {command or 'file tool'}")
        yield
        self.calls.append(Call(prompt, command, set(self._observe()), before))

    def _run_script(self, prompt):
        number = next(self.numbers)
        command = f"{OPAQUE}-{number}"
        with self._recording(prompt, command), self.agent.opaque(command):
            for _ in range(self.chance.randint(1, 3)):
                self.editor.change(self.chance.randrange(4))
                if self.has_git and self.chance.random() < 0.7:
                    self._git(self.chance.choice(_GIT_LINES))
            # So that no call, and no run of calls, adds up to nothing.
            self.world.write({f"made-{number}": "by the agent\n"})

    def _use_file_tool(self, prompt):
        text = f"text {next(self.numbers)}\n"
        names = [os.path.relpath(path, self.world.project) for path in self.editor.files()]
        names = [name for name in names if name.isprintable() and name == name.strip()]
        name = self.chance.choice([*names, f"new {text.strip()}/in/a folder.txt"])
        with self._recording(prompt):
            if name in names and self.chance.random() < 0.5:
                self.agent.edit(name, "", text)
            else:
                self.agent.write(name, text)

    # The person

    def let_person_work(self):
        """Make a few changes, to nothing that a call has changed. Later calls may destroy them."""
        for _ in range(self.chance.randrange(3)):
            self._change_as_person()
            new_values = self._observe()
            self.steps.append(f" person: {[(key.kind, key.name[:40]) for key in new_values]}")
            for call in self.calls:
                call.without_it = changed(call.without_it, new_values)

    def _change_as_person(self):
        agents_keys = {key for call in self.calls for key in call.changed_keys}
        taken = {self.world.project / k.name for k in agents_keys if k.kind in ("file", "index")}
        new = self.editor.any_path().with_name(f"mine {next(self.numbers)}")
        free = [
            path
            for path in (new, *self.editor.files())
            if not any(path.is_relative_to(other) or other.is_relative_to(path) for other in taken)
        ]
        path = self.chance.choice(free or [self.world.project / new.name])
        self.chance.choice([self.editor.make_file] * 3 + [self.editor.remove])(path)
        if not self.has_git:
            return
        lines = [
            "git status",
            'git add -f ":(literal)$1"',
            "git branch mine-{n}",
            "git stash store -m {n} $(git stash create {n})",
        ]
        if not any(key.kind in ("ref", "git file") for key in agents_keys):
            lines.append('git add -f ":(literal)$1"; git commit -m {n} ":(literal)$1"')
        self._git(self.chance.choice(lines), path.relative_to(self.world.project))

    # Rewinding

    def rewind_somehow(self):
        ways = [self.rewind_newest, self.rewind_by_id, self.rewind_by_path, self.rewind_conflict]
        self.chance.choice(ways)()

    def rewind_newest(self):
        self._rewind_to(self._first_call_of(self.calls[-1].prompt))

    def rewind_by_id(self):
        call = self.chance.choice(self.calls)
        turn = listed_turns(self.world)[call.prompt]
        if call.command and self.chance.random() < 0.5:
            (listed,) = (each for each in turn["calls"] if each["command"] == call.command)
            self._rewind_to(call, listed["id"])
        else:
            self._rewind_to(self._first_call_of(call.prompt), turn["id"])

    def rewind_by_path(self):
        """Take back one file or folder at the top of the project, and then the rest of the turn."""
        first = self._first_call_of(self.calls[-1].prompt)
        wanted = changes(files_in(self.state), files_in(first.without_it))
        tops = sorted({Path(key.name).parts[0] for key in wanted})
        if len(tops) > 1:
            top = self.chance.choice(tops)
            part = {key: value for key, value in wanted.items() if Path(key.name).parts[0] == top}
            shown = self._run_rewind(f"--path={top}")
            found = files_in(state_of(self.world))
            assert not changes(found, changed(files_in(self.state), part)), self._told(shown)
        self._rewind_to(first, may_redo=False)

    def rewind_conflict(self):
        """Change a file that the turn changed, and expect that to be named, replaced and saved."""
        first = self._first_call_of(self.calls[-1].prompt)
        differing = changes(first.without_it, self.state)
        names = [os.path.relpath(path, self.world.project) for path in self.editor.files()]
        names = [name for name in names if name.isprintable() and Key("file", name) in differing]
        name = self.chance.choice(names)
        self.editor.append(self.world.project / name)
        self._observe()
        self.steps.append(f" person, in conflict: {name}")
        shown = self._check(first.without_it)
        assert name.strip().lower() in shown.lower().partition("conflict")[2], self._told(shown)
        self._check(self.state, "--redo")
        self._rewind_to(first, may_redo=False)

    def _first_call_of(self, prompt):
        return next(call for call in self.calls if call.prompt == prompt)

    def _rewind_to(self, call, *args, may_redo=True):
        self._check(call.without_it, *args)
        if may_redo and self.chance.random() < 0.3:
            self._check(self.state, "--redo")
            return
        del self.calls[self.calls.index(call) :]
        self._observe()

    def _run_rewind(self, *args):
        self.steps.append(f"rewind {args}")
        return rewind(self.world, *args)

    def _check(self, expected, *args):
        shown = self._run_rewind(*args)
        assert_state(self.world, expected, self._told(shown))
        stashes = [key.name.split()[-1] for key in state_of(self.world) if key.kind == "stash"]
        assert stashes == sorted(stashes, reverse=True), self._told(shown)
        return shown

    def _told(self, shown):
        """Return the story so far, for a failure's message."""
        return "\n".join([*self.steps, shown])
