"""The part of a preview that a retry of a missed call is held to."""

from collections.abc import Sequence
from typing import NamedTuple


class Stakes(NamedTuple):
    reach: Sequence[str] = ()
    """What it says of remotes, clusters, accounts and databases."""
    only_copies: Sequence[str] | None = None
    """The versions of files, commits and stashes that git cannot restore. None with no preview."""
