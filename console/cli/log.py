"""`bouncer log`."""

import shutil
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from bouncer.console.cli.output import EMPTY_LOG, in_colour
from bouncer.core.errors import Problem
from bouncer.core.util.folders import Folders

if TYPE_CHECKING:
    from bouncer.console.cli.formats.log import LogFormat
    from bouncer.core.calls import Session
    from bouncer.core.store.search import LogSearch

_LATEST_BEFORE_FOLLOWING = 20
_POLL_SECONDS = 0.2


@click.command()
@click.argument("filters", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print a JSON line for each record.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV for a spreadsheet.")
@click.option("-f", "--follow", is_flag=True, help="Go on printing records as they come.")
@click.option("-n", "--last", type=click.IntRange(0, 10**6), metavar="N", help="Only the last N.")
def log(
    filters: tuple[str, ...], as_json: bool, as_csv: bool, follow: bool, last: int | None
) -> None:
    """Print the log, oldest first.

    A filter is text to find in the command or prompt, or one of rule:NAME, outcome:blocked,
    by:person, agent:pi, project:NAME or project:PATH, session:ID, since:2h and type:call. All of
    them must hold.
    """
    import asyncio

    from bouncer.console.cli.formats.log import CSV, JSON
    from bouncer.core.store.filters import LogFilter
    from bouncer.core.store.search import LogSearch

    if as_json and as_csv:
        raise click.UsageError("Give --json or --csv, not both.")
    try:
        wanted = LogFilter.of(filters)
    except Problem as problem:
        raise click.UsageError(str(problem)) from None
    for_scripts = None
    if as_json:
        for_scripts = JSON
    elif as_csv:
        for_scripts = CSV
    elif sys.stdout.isatty():
        wanted = wanted.with_each_call_once().without_bookkeeping()
    else:
        wanted = wanted.with_each_call_once()
    search = LogSearch(Folders.from_environment().log, wanted)
    if follow:
        with suppress(KeyboardInterrupt):
            asyncio.run(_print(search, for_scripts, last, follow=True))
    elif search.path.exists():
        asyncio.run(_print(search, for_scripts, last, follow=False))
    elif as_csv:
        click.echo(CSV.header)
    elif not as_json:
        click.echo(EMPTY_LOG, err=True)


async def _print(
    search: "LogSearch", form: "LogFormat | None", last: int | None, *, follow: bool
) -> None:
    """Print the records that match. With no `form`, a terminal gets a table and a pipe lines."""
    import asyncio

    from bouncer.console.cli.formats.log import PLAIN, as_table
    from bouncer.core.store.log import open_log
    from bouncer.core.store.tasks import session_of, tasks_of

    while not search.path.exists():  # noqa: ASYNC110  another process makes it
        await asyncio.sleep(_POLL_SECONDS)
    async with open_log(search.path):  # which brings its schema up to date
        mark = await search.mark()
    is_table = form is None and sys.stdout.isatty()
    tasks: dict[Session, str] = {}
    if is_table:
        width = shutil.get_terminal_size().columns
        room_to_grow = 100 if follow else 1  # two more digits for the records' numbers
        form = as_table(width, (mark.latest + 1) * room_to_grow, in_colour=in_colour(), tasks=tasks)
    if is_table and follow and last is None:
        last = _LATEST_BEFORE_FOLLOWING
    form = form or PLAIN
    after = 0
    if last is not None:
        newest = await search.before(mark.latest + 1, last + 1)
        if len(newest) > last:
            after = newest[last].seq or 0
    if form.header:
        click.echo(form.header)
    async for record in search.stream(after, mark.latest + 1):
        if is_table and session_of(record) not in tasks:
            tasks |= await tasks_of(search.path, [record])
        click.echo(form.line(record))
    while follow:
        await asyncio.sleep(_POLL_SECONDS)
        news, mark = await search.since(mark)
        if is_table and news:
            tasks |= await tasks_of(search.path, news)
        for record in news:
            click.echo(form.line(record))
