"""`bouncer terms`, and the command that the pre-push hook runs."""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bouncer.console.render.text import visible
from bouncer.core.errors import Problem
from bouncer.core.util.folders import Folders

if TYPE_CHECKING:
    from bouncer.core.redaction.term_store import TermStore

_term_argument = click.argument(
    "term", nargs=-1, required=True, metavar="TERM", callback=lambda _, __, words: " ".join(words)
)
_global_option = click.option(
    "-g",
    "--global",
    "everywhere",
    is_flag=True,
    help="Use the global store, as outside a repository.",
)
_ANSWERS = {
    "allow": "The user has allowed this term. You may write it.",
    "block": "The user has blocked this term. Keep a placeholder in its place.",
    "ask": "The user will answer in bouncer's console. Use a placeholder until then.",
}


@click.group()
def terms() -> None:
    """Keep confidential names out of repositories."""


@terms.command()
@_term_argument
@_global_option
def block(term: str, everywhere: bool) -> None:
    """Stop any write, commit or push that holds TERM."""
    from bouncer.core.redaction.terms import TermStatus

    store = _stores(everywhere)[-1]
    store.put(term, TermStatus.BLOCKED)
    place = "this repository" if store.repository else "every repository with a remote"
    click.echo(f"Blocked in {place}.")


@terms.command()
@_term_argument
@_global_option
def allow(term: str, everywhere: bool) -> None:
    """Let TERM be written, though it is or holds a blocked term."""
    from bouncer.core.redaction.terms import TermStatus

    store = _stores(everywhere)[-1]
    store.put(term, TermStatus.ALLOWED)
    click.echo(f"Allowed in {'this repository' if store.repository else 'all repositories'}.")


@terms.command()
@_term_argument
@_global_option
def remove(term: str, everywhere: bool) -> None:
    """Forget TERM: this repository's entry if there is one, or else the global one."""
    for store in reversed(_stores(everywhere)):
        if store.remove(term):
            click.echo(f"Removed from the {store.scope} store.")
            return
    raise Problem("that term is not recorded; `bouncer terms list` shows those that are")


@terms.command("list")
@_global_option
@click.option("--json", "as_json", is_flag=True, help="Print a JSON line for each term.")
def list_terms(everywhere: bool, as_json: bool) -> None:
    """Show the global terms, and those of this repository."""
    rows = [
        (store.scope, entry) for store in _stores(everywhere) for entry in store.entries().values()
    ]
    for scope, entry in rows:
        status = entry.status.name.lower()
        if as_json:
            click.echo(json.dumps({"term": entry.term, "standing": status, "scope": scope}))
        else:
            click.echo(f"{status:<10}{scope:<12}{visible(entry.term)}")
    if not (rows or as_json):
        click.echo("No terms are recorded. `bouncer terms block TERM` adds one.")


@terms.command()
@_term_argument
def ask(term: str) -> None:
    """For agents: propose TERM to the user, or learn their answer."""
    from bouncer.core.redaction.term_store import propose

    click.echo(_ANSWERS[propose(term, os.getcwd(), Folders.from_environment())])


def _stores(everywhere: bool) -> list["TermStore"]:
    """Return the global store, and then this repository's unless `everywhere` is set."""
    from bouncer.core.redaction.term_store import stores_for

    return stores_for("" if everywhere else os.getcwd(), Folders.from_environment())


@click.command("pre-push", hidden=True)
@click.argument("config", type=click.Path(path_type=Path))
@click.argument("remote")
def pre_push(config: Path, remote: str) -> None:
    """Check what git is about to push. CONFIG is the folder of the global terms."""
    from bouncer.core.guards.confidential.pre_push import objections
    from bouncer.core.redaction import term_store

    cwd, refs = os.getcwd(), os.fsdecode(sys.stdin.buffer.read())
    blocked = term_store.terms_of(term_store.stores_for(cwd, Folders(config, config)))
    found = list(dict.fromkeys(objections(cwd, remote, refs, blocked)))
    for objection in found:
        click.echo(visible(objection), err=True)
    if found:
        raise Problem("nothing was pushed. Rewrite those commits: a later fix leaves it in history")
