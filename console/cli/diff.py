"""`bouncer diff`: what a turn or a call changed."""

import click

from bouncer.console.cli.saved import find_entry, open_rewinder, root_here
from bouncer.core.errors import Problem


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
        _, entry = find_entry(rewinder, wanted)
    else:
        timeline = rewinder.timeline_now(root_here(rewinder))
        rewound = (turn for turn in reversed(timeline.turns) if turn.has_changes)
        entry = timeline.newest_changed() or next(rewound, None)
    if entry is None:
        raise Problem("no turn has changed anything in this project")
    click.echo("\n".join(turns.summary(entry, rewinder.line_counts(entry.files))))
    for file, lines in zip(entry.files, patches(rewinder.store, entry.files), strict=True):
        click.echo("\n" + "\n".join(turns.patch(file, lines)))
