"""What a forced or deleting push would take from a remote, as of the last fetch."""

from collections.abc import Iterator

from bouncer.core.calls import UNKNOWN
from bouncer.core.shell.commands import Command
from bouncer.core.shell.git import GitCommand, parse_git
from bouncer.core.shell.options import Arguments
from bouncer.core.undo.losses.git_queries import LossQueries
from bouncer.core.undo.losses.model import RemoteLoss
from bouncer.core.undo.losses.survey import Survey

_HEADS = "refs/heads/"


def is_leased_push(command: Command) -> bool:
    """Return whether it is a `--force-with-lease`, which no rule minds but which loses commits."""
    if not (git := parse_git(command)) or git.subcommand != "push":
        return False
    arguments = git.arguments
    return arguments.has("--force-with-lease") and not arguments.has("--dry-run")


def survey_push(survey: Survey, command: GitCommand) -> None:
    queries, arguments = survey.queries(command.cwd), command.arguments
    if any(UNKNOWN in word or "*" in word for word in arguments.words):
        survey.gap("the branches that it pushes are not known")
        return
    refs, branch = queries.refs(), queries.branch().removeprefix(_HEADS)
    remote = arguments.words[0] if arguments.words else _default_remote(queries, branch)
    fetched = _under(f"refs/remotes/{remote}/", refs)
    fetched.pop("HEAD", None)
    is_forced = arguments.has("--force", "--force-with-lease", "--mirror")
    for refspec in _refspecs(queries, arguments, branch, _under(_HEADS, refs), fetched):
        source, colon, name = refspec.removeprefix("+").partition(":")
        if not colon:
            name = branch if source in ("HEAD", "@") else source
        name = name.removeprefix(_HEADS)
        if source and not (is_forced or refspec.startswith("+")):
            continue
        pushed = queries.commit(source) if source else ""
        if name not in fetched or (source and not pushed):
            survey.gap("what the remote holds under a pushed name was never fetched")
            continue
        others = [value for other, value in fetched.items() if other != name]
        kept = [pushed] if source else others
        commits = queries.commits([fetched[name], *(f"^{commit}" for commit in kept)])
        survey.inventory.remotes.append(
            RemoteLoss(f"{remote}/{name}", commits, is_deleted=not source)
        )


def _refspecs(
    queries: LossQueries,
    arguments: Arguments,
    branch: str,
    local: dict[str, str],
    fetched: dict[str, str],
) -> Iterator[str]:
    """Yield the refspecs that the push comes to, after its options and the config."""
    named = arguments.words[1:]
    if arguments.has("--mirror") or (arguments.has("--prune") and arguments.has("--all")):
        yield from (f":{name}" for name in fetched if name not in local)
    if arguments.has("--mirror", "--all"):
        yield from (name for name in local if name in fetched)
    elif named:
        yield from (f":{name}" if arguments.has("--delete") else name for name in named)
    elif queries.line("config", "push.default") in ("upstream", "tracking"):
        yield f"{branch}:{queries.line('config', f'branch.{branch}.merge')}"
    else:
        yield branch


def _default_remote(queries: LossQueries, branch: str) -> str:
    keys = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    return next(filter(None, (queries.line("config", "--get", key) for key in keys)), "origin")


def _under(prefix: str, refs: dict[str, str]) -> dict[str, str]:
    return {name[len(prefix) :]: value for name, value in refs.items() if name.startswith(prefix)}
