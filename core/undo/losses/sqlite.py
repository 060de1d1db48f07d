"""A SQLite database is up to four files, which are only of use together."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from bouncer.core.calls import UNKNOWN
from bouncer.core.effects import Act, Effect, Step
from bouncer.core.effects.files import redirects
from bouncer.core.undo.checkpoints.model import SQLITE_COMPANIONS, database_files
from bouncer.core.undo.losses.model import Fate, Item
from bouncer.core.undo.losses.survey import Survey

_MAX_LOOKED_UP = 1000
_REACHES_OTHER_FILES = re.compile(
    rf"(?im){UNKNOWN}|\battach\b|\bvacuum\b.{{0,500}}\binto\b|writefile|load_extension"
    r"|^[^\S\n]*\.|^--?init$"
)


def database_of(step: Step) -> str | None:
    """Return the file in which `sqlite3` destroys data, if the step can change no other."""
    command = step.command
    if not command or command.program != "sqlite3" or Effect(Act.DROP_DATA) not in step.effects:
        return None
    texts = [value.text for value in (*command.args, command.stdin) if value]
    written = [e.path for e in step.effects if e.act is Act.WRITE and e.path != os.devnull]
    if len(written) != 1 or any(map(_REACHES_OTHER_FILES.search, texts)):
        return None
    is_redirect = any(effect.path == written[0] for effect in redirects(command))
    return written[0] if os.path.isfile(written[0]) and not is_redirect else None


def survey_database(survey: Survey, path: str) -> None:
    """Add a database's files. One that is missing is added too, for an undo to take away."""
    for each in database_files(os.path.realpath(path)):
        survey.add(each, Fate.OVERWRITTEN, after=None)


def largest_size(path: str) -> int:
    """Return the size of the largest file of the database that `path` is part of, or else 0."""
    names = database_files(path)
    if not any(os.access(name, os.F_OK) for name in names[1:]):
        return 0
    size = 0
    for name in names:
        with suppress(OSError):
            size = max(size, os.lstat(name).st_size)
    return size


def measure_companions(items: Sequence[Item]) -> None:
    """Give each file of a database the size of the largest of them."""
    companions = {
        database_files(item.path)[0] for item in items if item.path.endswith(SQLITE_COMPANIONS)
    }
    for item in items:
        # In a large delete, whole folders go, so a database's other files are among the items.
        if len(items) <= _MAX_LOOKED_UP or database_files(item.path)[0] in companions:
            item.companion_size = largest_size(item.path)
