"""A git command, taken apart."""

from dataclasses import dataclass, replace
from itertools import dropwhile

from bouncer.core.calls import UNKNOWN
from bouncer.core.shell.commands import Command, Value, absolute
from bouncer.core.shell.options import Arguments, Options

_GLOBAL = Options(
    "-C= -c= --git-dir= --work-tree= --namespace= --config-env= --attr-source= --exec-path=?"
    " --super-prefix= --shallow-file= -h|--help",
    in_order=True,
)


@dataclass(frozen=True, slots=True)
class GitCommand:
    subcommand: str
    args: tuple[Value, ...]
    """What follows the subcommand."""
    cwd: str
    """Where it runs, after each `-C`."""
    leading: Arguments
    """git's own options, before the subcommand."""
    is_redirected: bool
    """It is given a work tree or a git folder, so `cwd` does not tell which files it changes."""

    @property
    def settings(self) -> dict[str, str]:
        """What `-c` sets, with names in lower case."""
        pairs = (setting.text.partition("=") for setting in self.leading.values("-c"))
        return {name.lower(): value if equals else "true" for name, equals, value in pairs}

    def as_program(self, command: Command) -> Command:
        """`command` as if its subcommand were a program of its own."""
        name = replace(command.words[0], text=self.subcommand)
        return replace(command, words=(name, *self.args), cwd=self.cwd)


def parse_git(command: Command) -> GitCommand | None:
    """None unless it is git, and runs a subcommand."""
    if command.program != "git":
        return None
    leading = _GLOBAL.parse(command.args)
    words = tuple(dropwhile(lambda word: word.text == UNKNOWN, leading.operands))  # `git $OPTS rm`
    if leading.has("--help") or not words:
        return None
    cwd = command.cwd
    for folder in leading.values("-C"):
        cwd = absolute(folder.text, cwd)
    is_redirected = leading.has("--git-dir", "--work-tree") or any(
        name in command.assignments for name in ("GIT_DIR", "GIT_WORK_TREE")
    )
    return GitCommand(words[0].text, words[1:], cwd, leading, is_redirected)
