"""Config files in a throw-away home, and what they make of a call."""

from contextlib import chdir

from click.testing import CliRunner

from bouncer.console.cli import main
from bouncer.core import ruling
from bouncer.core.calls import Call, FileChange, Kind, Session
from bouncer.core.config.approval_scopes import approval_for
from bouncer.core.config.approvals import Approvals
from bouncer.core.config.loader import Configs
from bouncer.core.explain import Explainer
from bouncer.core.util.project import project_of


class Setup:
    def __init__(self, world):
        self.world = world
        self.project = str(world.project)
        self.configs = Configs(world.folders)
        self.project_file = world.project / ".bouncer.toml"
        (world.project / ".git").mkdir()
        world.folders.data.mkdir()

    def write(self, user=None, project=None, *, trusted=False):
        if user is not None:
            self.world.configure(user)
        if project is not None:
            self.project_file.write_text(project)
        if trusted:
            self.configs.trust(self.project, self.configs.review(self.project).digest)
        return self.policy()

    def policy(self, env=(), **who):
        environment = {"HOME": str(self.world.home), **dict(env)}
        return self.configs.policy_for(self.project, environment=environment, **who)

    def call(self, text, cwd=None):
        """A shell line, or `write PATH`."""
        path = text.removeprefix("write ")
        kind, changes = (Kind.SHELL, ()) if path == text else (Kind.WRITE, (FileChange(path),))
        home = {"HOME": str(self.world.home)}
        return Call(
            Session("claude", "s"),
            cwd or self.project,
            "tool",
            kind,
            path,
            changes,
            environment=home,
        )

    def decision(self, text):
        return Explainer(self.world.folders).explain(self.call(text)).as_json()["decision"]

    def cli(self, *args, stdin=None):
        """In this process, from the project."""
        with chdir(self.project):
            return CliRunner().invoke(main, args, input=stdin, catch_exceptions=False)


def problems(policy):
    return "\n".join(map(str, policy.problems))


def approval_inputs(setup, text):
    call = setup.call(text)
    result = ruling.rule(call, setup.world.folders, setup.policy())
    return call, result.matches, result.steps, project_of(call)


def approve(setup, text, scope=""):
    approval = approval_for(*approval_inputs(setup, text), scope)
    Approvals(setup.world.folders).add(approval)
    return approval
