"""How much a job may take."""

from typing import NamedTuple

from bouncer.core.errors import Problem

SECONDS_ON_LOOP = 0.05
"""The CPU time after which a job is taken off the gate's loop, and begun again in a worker."""
LARGE_INPUT = 128 * 1024
"""Past this many characters, one step of C code could outlast the loop's timer."""


class Limits(NamedTuple):
    cpu_seconds: float
    megabytes: int
    wall_seconds: float
    """For a job that is stuck on a disk. Waiting for git costs no CPU time, and harms nobody."""


class OverBudget(Problem):
    """A job took more time or memory than its limits allow."""

    def __init__(self, limits: Limits) -> None:
        seconds, megabytes = limits.cpu_seconds, limits.megabytes
        super().__init__(f"it takes more than {seconds:g} s of CPU time or {megabytes} MB")


CHECKING = Limits(cpu_seconds=1, megabytes=512, wall_seconds=30)
"""For reading a payload, and again for ruling on its call."""
MASKING = Limits(cpu_seconds=60, megabytes=4096, wall_seconds=120)
"""Even the largest call goes on record whole, so these only stop a runaway."""
