"""`bouncer log`."""

import json
import sys
from contextlib import aclosing

import click

from bouncer.core.folders import Folders


@click.command()
@click.argument("filters", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON line for each record.")
def log(filters: tuple[str, ...], as_json: bool) -> None:
    """Print the log, oldest first.

    A filter is text to find in the command, or one of rule:NAME, outcome:blocked, by:person,
    agent:pi, session:ID and type:call.
    """
    import asyncio

    from bouncer.console.summaries import summarise
    from bouncer.console.text import one_line
    from bouncer.core.store.log import open_log

    async def show() -> None:
        async with open_log(path) as records, aclosing(records.records(filters)) as found:
            async for record in found:
                if as_json:
                    click.echo(json.dumps(record.as_json()))
                    continue
                when, status, cause, subject = summarise(record, "%Y-%m-%d %H:%M:%S", sys.maxsize)
                agent, cause = one_line(record.agent or "all"), f"  [{cause}]" if cause else ""
                click.echo(f"{when}  {agent:<6}  {status:<9}  {subject}{cause}")

    path = Folders.from_environment().log
    if path.exists():
        asyncio.run(show())
    elif not as_json:
        click.echo("The log is empty: no agent has been heard from yet.", err=True)


COMMANDS = [log]
