"""`bouncer diff`: what a turn or a call changed."""

from collections.abc import Callable

import click

from bouncer.console.cli.options import chosen_policy, shell_environment
from bouncer.console.cli.saved import find_entry, open_rewinder, root_here
from bouncer.core.errors import Problem

_WITHHELD = "A rule guards the reading of this file, so only the console shows its diff."


@click.command()
@click.argument("wanted", metavar="[ID]", required=False)
def diff(wanted: str | None) -> None:
    """Show what a turn or a call changed: a summary, and then the diff.

    ID is a turn's or a call's, as `bouncer rewind --list` gives it, or its id or number in the
    log. Without one, it is this project's newest turn that changed something.
    """
    from bouncer.console.cli.formats import turns
    from bouncer.core.undo.rewind.diffs import patches
    from bouncer.core.undo.rewind.timeline import Entry

    rewinder = open_rewinder()
    entry: Entry | None
    if wanted:
        timeline, entry = find_entry(rewinder, wanted)
    else:
        timeline = rewinder.timeline_now(root_here(rewinder))
        rewound = (turn for turn in reversed(timeline.turns) if turn.has_changes)
        entry = timeline.newest_changed() or next(rewound, None)
    if entry is None:
        raise Problem("no turn has changed anything in this project")
    is_guarded = _guarded_test(timeline.root)
    click.echo("\n".join(turns.summary(entry, rewinder.line_counts(entry.files))))
    for file, lines in zip(entry.files, patches(rewinder.store, entry.files), strict=True):
        if is_guarded(file.path):
            lines = [_WITHHELD]
        click.echo("\n" + "\n".join(turns.patch(file, lines)))


def _guarded_test(root: str) -> Callable[[str], bool]:
    """Return a test of whether reading a file would match a rule. The agent may run `diff` too."""
    from bouncer.core.calls import Call, Kind, Session
    from bouncer.core.ruling import rule
    from bouncer.core.util.folders import Folders

    folders, environment = Folders.from_environment(), shell_environment(None)
    policy = chosen_policy(root, agent="", profile=None, trusted=None)

    def is_guarded(path: str) -> bool:
        reading = Call(Session("", ""), root, "read", Kind.READ, path, environment=environment)
        return bool(rule(reading, folders, policy).matches)

    return is_guarded
