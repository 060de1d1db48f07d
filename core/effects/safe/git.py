"""What git and GitHub's command line can be asked without changing anything."""

from collections.abc import Sequence

from bouncer.core.effects.safe.checks import Choice, Only, Unless, always, table, verbs
from bouncer.core.shell.commands import Value

_SHOWS = Unless("--output --ext-diff")
_REF_FILTERS = (
    "-l|--list --contains= --no-contains= --merged= --no-merged= --points-at= --sort= --format="
    " --color=? --no-color --column=? --no-column -i|--ignore-case"
)
_CONFIG_SCOPES = "--global --local --system --worktree --show-origin --show-scope --bool -z"
_CONFIG_READS = "--get --get-all --get-regexp --list"

_GIT = Choice(
    {
        "check-attr check-ignore check-ref-format cherry count-objects describe for-each-ref"
        " ls-files ls-tree merge-base name-rev rev-parse show-branch show-ref status"
        " version": always,
        "annotate blame cat-file diff diff-files diff-index diff-tree log range-diff rev-list"
        " shortlog show whatchanged": _SHOWS,
        "branch": Only(
            f"{_REF_FILTERS} -a|--all -r|--remotes -v|--verbose --show-current", "", "--list"
        ),
        "config": Only(
            f"{_CONFIG_SCOPES} {_CONFIG_READS} -l|--list",
            r"list|(?:get )?\S+\.\S+",
            listing=_CONFIG_READS,
            in_order=True,
        ),
        "grep": Unless("-O --open-files-in-pager", valued="e"),
        "ls-remote": Only(
            "-h|--heads --branches -t|--tags --refs --symref --exit-code -q", "[^:]*"
        ),
        "lfs": verbs("env ls-files status version"),
        "notes": verbs("list show"),
        "reflog": Choice({"list show": _SHOWS}, "-n= --date= --all --oneline", bare=_SHOWS),
        "remote": Choice({"get-url show": always}, "-v|--verbose", bare=always),
        "stash": verbs("list show", _SHOWS),
        "submodule": Choice({"status": always}, bare=Only()),
        "symbolic-ref": Only("--short -q|--quiet", r"\S+"),
        "tag": Only(f"{_REF_FILTERS} -n=?", "", "--list"),
        "worktree": verbs("list"),
    },
    "-C= -P|--no-pager --no-optional-locks --literal-pathspecs",
)

_API = Only(
    "-X|--method= -q|--jq= -t|--template= -H|--header= -i|--include --paginate --slurp --silent",
    r"(?!\S*://)\S+",
)


def _api(name: str, args: Sequence[Value]) -> str | None:
    """Accept only a GET. Fields are not declared, since one would make it a POST."""
    arguments = _API.parse(args)
    methods = {method.text.upper() for method in arguments.values("--method")}
    if methods - {"GET"} or any("method" in h.text.lower() for h in arguments.values("--header")):
        return f"`{name}` with a method other than GET can change something"
    return _API(name, args)


_IN_THE_TERMINAL = Unless("-w --web", valued="RqLsb")
_REPOSITORY = "-R|--repo="
_GH = Choice(
    {
        "api": _api,
        "auth": verbs("status", Unless("-t --show-token")),
        "cache gist issue label project release repo ruleset workflow": verbs(
            "list ls status view", _IN_THE_TERMINAL, _REPOSITORY
        ),
        "pr": verbs("checks diff list ls status view", _IN_THE_TERMINAL, _REPOSITORY),
        "run": Choice({"list ls watch": always, "view": _IN_THE_TERMINAL}, _REPOSITORY),
        "search status version": _IN_THE_TERMINAL,
    },
    _REPOSITORY,
)

CHECKS = table({"git": _GIT, "gh": _GH})
