"""`bouncer explain`: rule on a command without running it, and without a gate."""

import json
import os
import sys
from typing import Any

import click

from bouncer.console.text import one_line, visible
from bouncer.core.calls import Call, Kind, Session
from bouncer.core.folders import Folders

_COLOURS = {"allow": "green", "ask": "yellow", "deny": "red"}
_MEANINGS = {
    "allow": "no rule matches, so the agent's own permissions apply",
    "ask": "it would wait for a key in the console",
    "deny": "it would be refused at once",
}


@click.command()
@click.argument("command", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--batch", is_flag=True, help='Read JSON lines with "command"; print one for each.')
@click.option("--cwd", default=".", metavar="FOLDER", help="Where it would run.")
def explain(command: str | None, as_json: bool, batch: bool, cwd: str) -> None:
    """Show what would happen to a shell COMMAND."""
    if batch == (command is not None):
        raise click.UsageError("Give either one quoted COMMAND or --batch.")
    if command is None:
        sys.exit(_explain_batch(cwd))
    explanation = _explain(command, cwd)
    if as_json:
        click.echo(json.dumps(explanation))
        return
    decision = explanation["decision"]
    click.echo(f"{click.style(decision, _COLOURS[decision], bold=True)}: {_MEANINGS[decision]}")
    for match in explanation["matches"]:
        click.echo(f"\n  {match['rule']} ({match['level']})  {visible(match['summary'])}")
        click.echo(f"    {one_line(match['source'])}")


def _explain_batch(cwd: str) -> int:
    """A bad line still gets its object, so that the output stays in step with the input."""
    status = 0
    for number, line in enumerate(sys.stdin.buffer, start=1):
        if not line.strip():
            continue
        try:
            command = _command_in(line)
        except ValueError as error:
            status, problem = 1, f"line {number}: {error}"
            click.echo(f"bouncer: {problem}", err=True)
            click.echo(json.dumps({"decision": "deny", "matches": [], "error": problem}))
        else:
            click.echo(json.dumps(_explain(command, cwd)))
    return status


def _command_in(line: bytes) -> str:
    try:
        row = json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"not JSON at column {error.colno} ({error.msg})") from None
    if not isinstance(row, dict) or not isinstance(command := row.get("command"), str):
        raise ValueError('expected an object whose "command" is text')
    return command


def _explain(command: str, cwd: str) -> dict[str, Any]:
    from bouncer.core import ruling
    from bouncer.core.pipe.client import CARRIED
    from bouncer.core.policy.settle import decision
    from bouncer.core.store.records import match_as_json

    environment = {
        name: os.environ[name] for name in map(bytes.decode, CARRIED) if name in os.environ
    }
    environment["HOME"] = os.path.expanduser("~")
    call = Call(
        Session("", ""), os.path.abspath(cwd), "", Kind.SHELL, command, environment=environment
    )
    from bouncer.core.config.configs import Configs

    folders = Folders.from_environment()
    matches = ruling.rule(call, folders, Configs(folders).policy_for(call.cwd)).matches
    return {"decision": decision(matches) or "allow", "matches": list(map(match_as_json, matches))}


COMMANDS = [explain]
