"""Whether git and SQLite are new enough."""

import shutil
import sqlite3
from collections.abc import Iterator

from bouncer.core.doctor.results import CheckResult, finding, note, passed
from bouncer.core.errors import Problem
from bouncer.core.store.database import require_sqlite
from bouncer.core.util import git, search_path
from bouncer.core.util.folders import Folders


def check_sqlite() -> Iterator[CheckResult]:
    try:
        require_sqlite()
    except Problem as problem:
        fix = "Install bouncer with another Python. Until then every tool call is denied."
        yield finding("sqlite", f"{problem}.", fix)
    else:
        yield passed("sqlite", f"SQLite {sqlite3.sqlite_version} has all that the log needs.")


def check_git(folders: Folders) -> Iterator[CheckResult]:
    """Yield whether this shell's git will do, and then whether a background gate's will."""
    if not shutil.which("git"):
        yield note("git", "git is not installed, so nothing can be rewound.")
    elif why := git.obstacle():
        fix = "Install a newer git, and then the hooks again. Until then nothing can be rewound."
        yield finding("git", f"{why}.", fix)
    elif why := git.obstacle(search_path.for_background_gate(folders)):
        fix = "Install the hooks again from this shell, which notes where its git is."
        yield finding("git", f"With no console open, {why}.", fix)
    else:
        yield passed("git", f"{git.program()} is new enough.")
