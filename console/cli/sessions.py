"""`bouncer sessions`."""

import json
import shutil
import sys
import time

import click

from bouncer.console.cli.output import print_lines
from bouncer.core.pipe.lock import holder
from bouncer.core.util.folders import Folders

_WIDTH_IN_A_PIPE = 160


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print a JSON line for each session.")
def sessions(as_json: bool) -> None:
    """Print the board: what each session of the last day is doing, and what it has missed."""
    import asyncio

    from bouncer.console.cli.formats.sessions import session_as_json, sessions_table
    from bouncer.core.session.modes import Modes
    from bouncer.core.session.on_record import board_on_record, modes_on_record
    from bouncer.core.session.status import SessionStatus
    from bouncer.core.store.log import open_log

    async def read() -> tuple[list[SessionStatus], Modes]:
        async with open_log(folders.log) as log:
            board = await board_on_record(log, is_gate_open=bool(holder(folders.pipe)))
            return board, await modes_on_record(log, folders.pipe)

    folders = Folders.from_environment()
    board, modes = asyncio.run(read()) if folders.log.exists() else ([], Modes())
    if as_json:
        for status in board:
            click.echo(json.dumps(session_as_json(status, modes.of(status.session))))
    elif board:
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDTH_IN_A_PIPE
        print_lines(sessions_table(board, modes, time.time(), width))
    else:
        click.echo("No session has been heard from in the last day.", err=True)
