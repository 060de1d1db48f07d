"""The grammar of git's command line: its global options, and those of its subcommands.

Every module that interprets a git command parses it here, so that they cannot disagree about
which word is the subcommand or which words are an option's value. The one exception is
`effects/safe/git.py`, which lists the only options that are safe and refuses all others.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

from bouncer.core.calls import MAX_PATH, UNKNOWN
from bouncer.core.shell.commands import Command, Value, absolute
from bouncer.core.shell.options import Arguments, Options

GLOBAL_OPTIONS = Options(
    "-C= -c= --git-dir= --work-tree= --namespace= --config-env= --attr-source= --super-prefix="
    " --shallow-file= --exec-path=? --list-cmds=? -p|--paginate -P|--no-pager --bare --no-advice"
    " --no-lazy-fetch --no-replace-objects --no-optional-locks --literal-pathspecs"
    " --no-literal-pathspecs --glob-pathspecs --noglob-pathspecs --icase-pathspecs -h|--help",
    in_order=True,
)
"""The options before the subcommand, as `handle_options` in git's `git.c` reads them."""

_FORCE = "-f|--force -n|--dry-run"
_MESSAGE = "-m|--message= -F|--file="
_PATHSPECS = "--pathspec-from-file="
_SIGN = "-S|--gpg-sign=?"
_STRATEGY = "-s|--strategy= -X|--strategy-option="
_SIDES = "-2|--ours -3|--theirs --conflict="
_SWITCH = "-f|--force -d|--detach -t|--track=? --orphan= --conflict="
_REF_FILTERS = "--contains= --no-contains= --merged= --no-merged= --points-at= --sort= --format="

_DECLARATIONS = {
    "add stage": f"{_FORCE} -A|--all -u|--update --chmod= {_PATHSPECS}",
    "am": "--show-current-patch=?",
    "apply": "-R|--reverse --apply --cached --check --stat --numstat --summary -p= -C= --exclude="
    " --include= --directory= --whitespace= --build-fake-ancestor=",
    "archive": "-o|--output= --format= --prefix= --remote= --exec= --add-file= --add-virtual-file=",
    "branch": "-d|--delete -D -m|--move -M -c|--copy -C -f|--force -r|--remotes -t|--track=?"
    f" -u|--set-upstream-to= --set-upstream {_REF_FILTERS}",
    "checkout": f"{_SWITCH} {_SIDES} -b= -B= -p|--patch {_PATHSPECS} -h|--help",
    "clean": f"{_FORCE} -e|--exclude= -i|--interactive",
    "clone": "-u|--upload-pack= -b|--branch= -o|--origin= -c|--config= -j|--jobs= --depth="
    " --filter= --reference= --reference-if-able= --template= --separate-git-dir= --bundle-uri="
    " --shallow-since= --shallow-exclude= --server-option=",
    "commit": f"{_MESSAGE} {_SIGN} {_PATHSPECS} -a|--all -i|--include -o|--only -t|--template="
    " -C|--reuse-message= -c|--reedit-message= -u|--untracked-files=? --author= --date= --cleanup="
    " --fixup= --squash= --trailer= --amend --allow-empty --dry-run",
    "config": "-f|--file= --blob= -t|--type= --default= --comment= --value= --global --system"
    " --local -l|--list --get --get-all --get-regexp --get-urlmatch -e|--edit --unset --unset-all"
    " --rename-section --remove-section",
    "difftool": "-x|--extcmd= -t|--tool=",
    "fetch": "--upload-pack= -o|--server-option=",
    "filter-branch": "--setup= --tree-filter= --index-filter= --env-filter= --msg-filter=",
    "filter-repo": "--replace-text= --replace-message= --mailmap= --paths-from-file= --path="
    " --analyze --dry-run --version",
    "grep": "-O|--open-files-in-pager=? -e= -f= -l|--files-with-matches -L|--files-without-match"
    " -c|--count -q|--quiet -A|--after-context= -B|--before-context= -C|--context= -m|--max-count="
    " --max-depth= --threads=",
    "ls-remote": "--exec|--upload-pack= -o|--server-option=",
    "merge": f"{_MESSAGE} {_STRATEGY} {_SIGN} --cleanup= --into-name=",
    "mv": _FORCE,
    "notes": _MESSAGE,
    "pull": f"--upload-pack= -o|--server-option= {_STRATEGY} --dry-run",
    "push send-pack": f"{_FORCE} --force-with-lease=? --force-if-includes -d|--delete --mirror"
    " --branches|--all --prune --tags --follow-tags --progress -o|--push-option= --repo="
    " --exec|--receive-pack= --recurse-submodules= -u|--set-upstream --no-verify -[46qv]",
    "rebase": f"-x|--exec= {_STRATEGY} {_SIGN} -r|--rebase-merges=? -C= --onto= --whitespace="
    " --empty= --show-current-patch",
    "replace": "-d|--delete --format=",
    "reset": f"--hard --merge --soft -p|--patch {_PATHSPECS}",
    "restore": f"-S|--staged -W|--worktree -s|--source= -p|--patch --overlay {_SIDES} {_PATHSPECS}",
    "rm": f"{_FORCE} --cached {_PATHSPECS}",
    "stash": f"-m|--message= {_PATHSPECS} -h|--help",
    "submodule": _FORCE,
    "switch": f"{_SWITCH} -c|--create= -C|--force-create= --discard-changes",
    "symbolic-ref update-ref": "-d|--delete -m=",
    "tag": f"-d|--delete -l|--list -v|--verify -n=? {_MESSAGE} -u|--local-user= --cleanup="
    f" {_REF_FILTERS}",
    "worktree": f"{_FORCE} -b= -B= --reason= --expire=",
}
SUBCOMMAND_OPTIONS = {
    name: Options(declared) for names, declared in _DECLARATIONS.items() for name in names.split()
}
"""A subcommand's options that some module tests, and the usual ones that take a value."""

_NO_OPTIONS = Options()


@dataclass(frozen=True, slots=True)
class GitCommand:
    """A git command, split at its subcommand."""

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
    def arguments(self) -> Arguments:
        """The subcommand's options and operands."""
        return SUBCOMMAND_OPTIONS.get(self.subcommand, _NO_OPTIONS).parse(self.args)

    @property
    def settings(self) -> dict[str, str]:
        """What `-c` sets, with names in lower case."""
        pairs = (setting.text.partition("=") for setting in self.leading.values("-c"))
        return {name.lower(): value if equals else "true" for name, equals, value in pairs}

    @property
    def branch_reset(self) -> tuple[str, str] | None:
        """The branch that it forces onto another commit, and that commit if the line names it."""
        if self.subcommand not in ("branch", "checkout", "switch"):
            return None
        arguments = self.arguments
        words = arguments.words
        if self.subcommand != "branch":
            forced = [*arguments.values("-B"), *arguments.values("--force-create")]
            return (forced[-1].text, words[0] if words else "") if forced else None
        is_forced = arguments.has("--force", "-M", "-C") and not arguments.has("--delete", "-D")
        if not (words and is_forced):
            return None
        if arguments.has("--move", "--copy", "-M", "-C"):
            return words[-1], words[0] if len(words) > 1 else ""
        return words[0], words[1] if len(words) > 1 else ""

    def as_program(self, command: Command) -> Command:
        """Return `command` as if its subcommand were a program of its own."""
        name = replace(command.words[0], text=self.subcommand)
        return replace(command, words=(name, *self.args), cwd=self.cwd)


def parse_git(command: Command) -> GitCommand | None:
    """Split a git command at its subcommand.

    Return None if it is not git, only asks for help, or has no subcommand that can be known.
    """
    if command.program != "git":
        return None
    readings = _readings(command)
    if not readings or readings[-1].subcommand == UNKNOWN or readings[-1].leading.has("--help"):
        return None
    return readings[-1]


def git_readings(command: Command) -> tuple[GitCommand, ...]:
    """Return each way to split a git command, which is usually one.

    In `git $X rm`, the unknown word may be the subcommand, or else hold global options. The
    likeliest reading that names a subcommand comes last.
    """
    return _readings(command) if command.program == "git" else ()


@lru_cache(maxsize=16)
def _readings(command: Command) -> tuple[GitCommand, ...]:
    """Split a command once. The runners, the effects and each guard all ask about the same one."""
    parses = GLOBAL_OPTIONS.readings(command.args)
    found = [_split(command, leading) for leading in parses if leading.operands]
    found.sort(key=lambda git: git.subcommand == UNKNOWN)
    return tuple(reversed(found))


def _split(command: Command, leading: Arguments) -> GitCommand:
    cwd = command.cwd
    for folder in leading.values("-C"):
        cwd = absolute(folder.text, cwd)
        if len(cwd) > MAX_PATH:
            cwd = UNKNOWN
    is_redirected = leading.has("--git-dir", "--work-tree") or any(
        name in command.assignments for name in ("GIT_DIR", "GIT_WORK_TREE")
    )
    return GitCommand(leading.operands[0].text, leading.operands[1:], cwd, leading, is_redirected)
