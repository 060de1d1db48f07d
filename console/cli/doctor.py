"""`bouncer doctor`."""

import json
import shutil
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bouncer.console.render.text import one_line
from bouncer.core.util.folders import Folders
from bouncer.core.util.humanize import counted

if TYPE_CHECKING:
    from bouncer.core.doctor.checkup import CheckGroup

_MARKS = {"ok": ("✓", "green"), "note": ("·", "yellow"), "finding": ("✗", "red")}
_WIDEST = 100


@click.command()
@click.option("--live", is_flag=True, help="Also run each real agent, against a scripted model.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def doctor(live: bool, as_json: bool) -> None:
    """Check that each agent's hook really fires. Exits 1 on any finding."""
    from bouncer.console.cli.config_problems import problems_beyond_policy
    from bouncer.core.doctor.checkup import Checkup

    folders, cwd = Folders.from_environment(), Path.cwd()
    checks = []
    for section in Checkup(
        folders, cwd, live, problems_beyond_policy(str(cwd), folders)
    ).sections():
        checks += [{"subject": section.subject, **each._asdict()} for each in section.results]
        if not as_json:
            _show(section)
    findings = [check for check in checks if check["status"] == "finding"]
    if as_json:
        click.echo(json.dumps({"ok": not findings, "findings": findings, "checks": checks}))
    else:
        verdict = counted(len(findings), "finding") if findings else "No findings"
        click.secho(f"\n{verdict}.", bold=True, fg="red" if findings else "green")
    sys.exit(1 if findings else 0)


def _show(section: "CheckGroup") -> None:
    if section.results[0].check == "found":
        click.secho(f"{section.title}: not on this machine", dim=True)
        return
    click.secho(section.title, bold=True)
    for result in section.results:
        mark, colour = _MARKS[result.status]
        click.echo(f"  {click.style(mark, fg=colour, bold=True)} {_wrapped(result.message)}")
        if result.fix:
            click.secho(f"    Fix: {one_line(result.fix, 2000)}", fg="cyan")


def _wrapped(text: str) -> str:
    """Return the text wrapped for a terminal. In a pipe it stays on one line, for scripts."""
    text = one_line(text, 2000)
    if not sys.stdout.isatty():
        return text
    width = min(shutil.get_terminal_size().columns, _WIDEST) - 4
    lines = textwrap.wrap(text, max(width, 20), break_long_words=False, break_on_hyphens=False)
    return "\n    ".join(lines)
