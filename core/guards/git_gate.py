"""`git-gate`: a person approves each git or gh command that changes state."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from bouncer.core.calls import UNKNOWN, Call, Level, Match
from bouncer.core.guards.context import GuardContext, GuardResult, block
from bouncer.core.guards.git_messages import GH_API, gh_words
from bouncer.core.guards.places import is_in_git_folder
from bouncer.core.shell.commands import Command, Value
from bouncer.core.shell.git import git_readings, parse_git
from bouncer.core.shell.options import Arguments

NAME = "git-gate"

Test = Callable[[Arguments], bool]

_TAG_LISTING = ("--list", "--verify", "-n", "--contains", "--no-contains", "--merged")
_CONFIG_CHANGES = ("--unset", "--unset-all", "--rename-section", "--remove-section", "--edit")


def _unless(*options: str) -> Test:
    return lambda arguments: not arguments.has(*options)


def _unless_action(*actions: str) -> Test:
    return lambda arguments: bool(arguments.words) and arguments.words[0] not in actions


def _with_action(*actions: str) -> Test:
    return lambda arguments: bool(arguments.words) and arguments.words[0] in (*actions, UNKNOWN)


def _tag(arguments: Arguments) -> bool:
    return bool(arguments.words) and not arguments.has(*_TAG_LISTING, "--no-merged", "--points-at")


def _config(arguments: Arguments) -> bool:
    action = next(iter(arguments.words), "")
    if arguments.has(*_CONFIG_CHANGES) or action == "edit":
        return True
    reads = action in ("get", "list") or any(name.startswith("--get") for name in arguments.options)
    return not reads and len(arguments.words) > 1


def _apply(arguments: Arguments) -> bool:
    reports = arguments.has("--check", "--stat", "--numstat", "--summary")
    return arguments.has("--apply") or not reports


_GIT: dict[str, Test] = {
    **dict.fromkeys(["checkout", "cherry-pick", "filter-branch", "merge", "reset"], _unless()),
    **dict.fromkeys(["restore", "revert", "switch", "update-ref"], _unless()),
    **dict.fromkeys(["clean", "commit", "mv", "pull", "push", "rm"], _unless("--dry-run")),
    **dict.fromkeys(["am", "rebase"], _unless("--show-current-patch")),
    "apply": _apply,
    "branch": lambda arguments: arguments.has("--delete", "-D", "--move", "-M", "-C", "--force"),
    "config": _config,
    "filter-repo": _unless("--analyze", "--dry-run", "--version"),
    "remote": _unless_action("show", "get-url"),
    "stash": _with_action("drop", "clear", "pop", "branch"),
    "submodule": _unless_action("status", "summary"),
    "tag": _tag,
    "worktree": _unless_action("list"),
}
_EVERYDAY = frozenset(
    {"add", "blame", "diff", "fetch", "grep", "log", "ls-files", "rev-parse", "show", "status"}
)
_GH_GROUPS = frozenset(
    {"pr", "issue", "release", "repo", "gist", "auth", "secret", "variable", "workflow", "run"}
    | {"label", "project", "cache", "ssh-key", "gpg-key", UNKNOWN}
)
_GH_READS = frozenset(
    {"list", "ls", "view", "status", "diff", "checks", "get", "watch", "download", "clone"}
    | {"token", "verify", "verify-asset", "item-list", "field-list", "gitignore", "license"}
)
_MUTATION = re.compile(rf"\bmutation\b|^query=[@{UNKNOWN}]")


def check(context: GuardContext) -> GuardResult:
    call, matches = context.call, []
    for command in context.commands:
        if name := _changes_state(command, context.aliases.get(command, ())):
            matches.append(_match(command.text, f"`{name}` changes state.", command, call))
    written: list[tuple[str, Command | None]] = [(change.path, None) for change in call.changes]
    for path, writer in written + [(draft.path, draft.command) for draft in context.drafts]:
        if is_in_git_folder(path) or is_in_git_folder(context.real_paths.get(path, "")):
            matches.append(_match(path, "It writes into a `.git` folder.", writer, call))
    return GuardResult(list(dict.fromkeys(matches)))


def may_be_alias(subcommand: str) -> bool:
    """Return whether a subcommand could be an alias. None can replace one of git's own."""
    return subcommand not in _GIT and subcommand not in _EVERYDAY


def _match(source: str, summary: str, command: Command | None, call: Call) -> Match:
    if call.is_background or (command and any(c.in_background for c in command.lineage)):
        advice = "The user approves each such command, so run it in the foreground."
        return block(NAME, source, command, f"{summary} It may not run in the background.", advice)
    span = command.span if command else None
    return Match(NAME, Level.ASK, summary, source, span, mode_proof=True, origin="guard")


def _changes_state(command: Command, alias: Sequence[str]) -> str | None:
    """Return the command's name if it changes state, and else None."""
    if command.program == "gh":
        words = gh_words(command)
        if not _gh_changes_state(command, words):
            return None
        return "gh api" if words[0] == "api" else f"gh {words[0]} {words[1]}"
    if not (git := parse_git(command)):
        is_unknown = any(each.subcommand == UNKNOWN for each in git_readings(command))
        return "git ..." if is_unknown else None
    alias = git.settings.get(f"alias.{git.subcommand}", "").split() or alias
    if alias and alias[0].startswith("!"):  # an alias that runs a shell line of its own
        return f"git {git.subcommand}"
    if [arg.text for arg in git.args] in (["-h"], ["--help"]):
        return None
    if alias:  # parsed again, because an alias may start with global options
        expansion = [Value(word, command.span) for word in alias]
        git = parse_git(replace(command, words=(command.words[0], *expansion, *git.args)))
    if git and git.subcommand in _GIT and _GIT[git.subcommand](git.arguments):
        return f"git {git.subcommand}"
    return None


def _gh_changes_state(command: Command, words: tuple[str, ...]) -> bool:
    match words:
        case ("api", *_):
            return _api_changes_state(GH_API.parse(command.args))
        case ("repo", "deploy-key" | "autolink", action, *_):
            return action not in _GH_READS
        case (group, action, *_):
            return group in _GH_GROUPS and action not in _GH_READS
    return False


def _api_changes_state(arguments: Arguments) -> bool:
    fields = [*arguments.values("--raw-field"), *arguments.values("--field")]
    if "graphql" in arguments.words:
        return arguments.has("--input") or any(_MUTATION.search(field.text) for field in fields)
    if methods := arguments.values("--method"):
        return methods[-1].text.upper() not in ("GET", "HEAD")
    return bool(fields) or arguments.has("--input")  # gh sends these by POST
