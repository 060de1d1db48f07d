"""`bouncer rescue`."""

import base64
import os
import sys

import click

from bouncer.core.util.folders import Folders


@click.command()
@click.option("--print", "to_stdout", is_flag=True, help="Print it, and neither save nor copy it.")
@click.option("--session", default="", metavar="ID", help="Another session, by its id's start.")
def rescue(to_stdout: bool, session: str) -> None:
    """Write a handover of this project's latest session, to paste into a fresh one."""
    import asyncio

    from bouncer.console.render.text import one_line, visible
    from bouncer.core.config.loader import Configs
    from bouncer.core.llm.client import Models
    from bouncer.core.prompts import handover
    from bouncer.core.store.log import open_log
    from bouncer.core.util import clipboard

    folders = Folders.from_environment()

    async def write() -> str:
        if folders.log.exists():
            async with open_log(folders.log):  # which brings an old one up to date
                pass
        place = await handover.find_place(folders, session, os.getcwd())
        models = Models()
        try:
            made = await handover.prepare(place, folders, Configs(folders).user().settings, models)
        finally:
            await models.close()
        if to_stdout:
            return (visible(made.text) if sys.stdout.isatty() else made.text).rstrip("\n")
        send = _send_osc52 if sys.stdout.isatty() else None
        where = await clipboard.place(made.text, send, folders, made.save(folders))
        whose = one_line(f"{place.session.agent}'s session in {place.cwd}")
        return f"Paste the handover of {whose} into a new session.\nIt is {where}"

    click.echo(asyncio.run(write()).encode(errors="replace"))


def _send_osc52(text: str) -> None:
    sys.stdout.write(f"\x1b]52;c;{base64.b64encode(text.encode()).decode()}\a")
    sys.stdout.flush()
