"""`bouncer approvals`: what was allowed for a project, or for a session."""

import json
from typing import TYPE_CHECKING, NamedTuple

import click

from bouncer.console.cli.options import (
    json_option,
)
from bouncer.console.render.text import one_line, short_path
from bouncer.core.errors import Problem
from bouncer.core.util.folders import Folders

if TYPE_CHECKING:
    from bouncer.core.config.approvals import Approval
    from bouncer.core.store.allows import Allow


class _Listed(NamedTuple):
    id: str
    kind: str
    holder: str
    """The project's root, or the agent and its session."""
    name: str
    """The holder, for people."""
    scope: str
    rules: tuple[str, ...]


@click.group(invoke_without_command=True)
@click.pass_context
def approvals(context: click.Context) -> None:
    """List and revoke what you allowed for a project or a session."""
    if context.invoked_subcommand is None:
        context.invoke(list_approvals)


@approvals.command("list")
@json_option
def list_approvals(as_json: bool) -> None:
    """List the approvals of every project, and the allows of every open session."""
    import asyncio

    rows = list(asyncio.run(_remembered(Folders.from_environment())))
    if not (rows or as_json):
        click.echo("Nothing is remembered. In the console, `p` and `s` remember an approval.")
    last_holder = None
    for row in rows:
        if as_json:
            shown = {"id": row.id, "kind": row.kind, row.kind: row.holder}
            click.echo(json.dumps({**shown, "scope": row.scope, "rules": row.rules}))
            continue
        if row.holder != last_holder:
            click.secho(f"{row.kind.capitalize()} {row.name}", bold=True)
            last_holder = row.holder
        click.echo(f"  {row.id}  {one_line(row.scope)}  [{one_line(', '.join(row.rules))}]")


@approvals.command()
@click.argument("names", nargs=-1, metavar="[ID]...")
@click.option("--all", "everything", is_flag=True, help="Revoke every one.")
@click.option("-y", "--yes", is_flag=True, hidden=True, expose_value=False)
def revoke(names: tuple[str, ...], everything: bool) -> None:
    """Revoke approvals, each by the ID or the command that `list` shows."""
    import asyncio

    if everything == bool(names):
        raise click.UsageError("Give either an ID from `bouncer approvals list`, or --all.")
    for row in asyncio.run(_revoke(Folders.from_environment(), names)):
        click.echo(f"Revoked {row.id}  {one_line(row.scope)}")


async def _remembered(folders: Folders) -> "dict[_Listed, Approval | Allow]":
    from bouncer.core.config.approvals import Approvals
    from bouncer.core.session.status import name_of
    from bouncer.core.store.log import open_log

    found: dict[_Listed, Approval | Allow] = {
        _Listed(
            each.id, "project", each.project, short_path(each.project), each.scope, each.rules
        ): each
        for each in Approvals(folders).everywhere()
    }
    if folders.log.exists():
        async with open_log(folders.log) as log:
            for allow in await log.all_allows():
                holder, scope = " ".join(allow.session), allow.command or allow.tool
                facts = await log.board.get(allow.session)
                name = one_line(name_of(facts) if facts else allow.session.agent)
                found[_Listed(allow.id, "session", holder, name, scope, allow.rules)] = allow
    return found


async def _revoke(folders: Folders, names: tuple[str, ...]) -> list[_Listed]:
    """Revoke the named approvals, or all of them if there are no names, and return them.

    If any name is unknown, none is revoked.
    """
    from bouncer.core.config.approvals import Approval, Approvals
    from bouncer.core.store.log import open_log

    remembered = await _remembered(folders)
    for name in names:
        if not any(name in (row.id, row.scope) for row in remembered):
            raise Problem(f"there is no approval {name!r}; `bouncer approvals list` shows them")
    rows = [row for row in remembered if not names or row.id in names or row.scope in names]
    for row in rows:
        each = remembered[row]
        if isinstance(each, Approval):
            Approvals(folders).revoke(each)
        else:
            async with open_log(folders.log) as log:
                await log.revoke(each)
    return rows
