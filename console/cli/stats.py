"""`bouncer stats`."""

import json
import shutil
from dataclasses import asdict

import click

from bouncer.console.cli.output import EMPTY_LOG, print_lines
from bouncer.core.util.folders import Folders

_WIDEST = 78


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def stats(as_json: bool) -> None:
    """Sum up the log: interruptions, the noisiest rules, who decided, and calls over time."""
    import asyncio

    from bouncer.console.render.lines import Fragment, Line
    from bouncer.console.render.stats import SECTIONS, ChartSize
    from bouncer.console.render.tones import Tone
    from bouncer.core.store.log import open_log
    from bouncer.core.store.stats import Stats, gather

    async def read() -> Stats:
        async with open_log(path):
            return await gather(path)

    path = Folders.from_environment().log
    figures = asyncio.run(read()) if path.exists() else Stats()
    if as_json:
        click.echo(json.dumps(asdict(figures)))
    elif not path.exists():
        click.echo(EMPTY_LOG, err=True)
    else:
        size = ChartSize(min(shutil.get_terminal_size().columns - 2, _WIDEST))
        lines: list[Line] = []
        for title, draw in SECTIONS.items():
            lines += [[], [Fragment(title, Tone.STRONG)]]
            lines += [[Fragment("  "), *line] for line in draw(figures, size)]
        print_lines(lines[1:])
