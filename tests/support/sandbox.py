"""A project in which destructive commands really run, with the gate's steps around them."""

import os
import stat
import subprocess
import uuid
from contextlib import chdir

from click.testing import CliRunner

from bouncer.console.cli import main
from bouncer.core import ruling
from bouncer.core.config.loader import Configs
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.session.changes import Changes
from bouncer.core.session.notices import Notices
from bouncer.core.undo.preview import preview
from bouncer.core.undo.restore import restore
from bouncer.core.undo.restore_plan import compare
from bouncer.core.undo.service import UndoService
from bouncer.core.undo.triggers import Release
from bouncer.core.util.project import project_of
from tests.support.ruling import call_of

IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "Test"), ("EMAIL", "test@example.org"))
}


async def note_no_changes(session, paths):
    """There is no board here to count them on."""


class Sandbox:
    def __init__(self, world):
        self.world, self.project = world, world.project
        self.notices = Notices(Changes())
        self.undo = UndoService(world.folders, self.notices, None, note_no_changes)
        self.store = self.undo.store
        self.configs = Configs(world.folders)
        self.configure()

    def configure(self, line=""):
        """With snapshots alone, and time to spare, so that a loaded machine cuts nothing short."""
        self.world.configure(f"[undo]\ncheckpoints = false\nmax_call_seconds = 120\n{line}")

    @property
    def policy(self):
        return self.configs.policy_for(str(self.project), agent="a", environment={})

    def read(self, command, **options):
        call = call_of(command, home=self.world.home, cwd=self.project, **options)
        return call, ruling.rule(call, self.world.folders, self.policy).steps

    def preview(self, command, **options):
        return preview(*self.read(command, **options), self.policy.settings.undo)

    async def save(self, command, *, is_quiet=False, call_id=None):
        return await self.save_call(*self.read(command), is_quiet=is_quiet, call_id=call_id)

    async def save_call(self, call, steps, *, is_quiet, call_id=None):
        release = Release(
            call_id or uuid.uuid4().hex,
            call,
            steps,
            project_of(call),
            self.policy.settings.undo,
            SECRETS_ONLY,
            is_quiet,
        )
        try:
            return (await self.undo.save(release)).details
        finally:
            await self.undo.close()

    def bouncer(self, *args, stdin=""):
        """The command, in this process."""
        with chdir(self.project):
            return CliRunner().invoke(main, args, stdin, catch_exceptions=False)

    def sh(self, command):
        """Only for commands whose paths lie in the project, which is in the test's temp folder."""
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=self.project,
            env=self.world.env | IDENTITY | {"GIT_CEILING_DIRECTORIES": str(self.world.root)},
            capture_output=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    async def destroy(self, command):
        await self.save(command)
        self.sh(command)

    def newest(self):
        return self.store.snapshots()[0]

    def compare(self):
        return compare(self.store, self.newest())

    def restore(self):
        restoration = self.compare()
        restore(self.store, restoration)
        return restoration

    def tree(self):
        """The mode and contents of all but `.git`."""
        found = {}
        for folder, subfolders, files in os.walk(self.project):
            subfolders[:] = [name for name in subfolders if name != ".git"]
            for path in (os.path.join(folder, name) for name in subfolders + files):
                mode, content = os.lstat(path).st_mode, None
                if stat.S_ISLNK(mode):
                    content = os.readlink(path)
                elif stat.S_ISREG(mode):
                    with open(path, "rb") as file:
                        content = file.read()
                found[os.path.relpath(path, self.project)] = mode, content
        return found

    def index(self):
        return (self.project / ".git/index").read_bytes()

    def refs(self):
        return self.sh("git show-ref --head; cat .git/HEAD; git stash list --format='%H %gs'")
