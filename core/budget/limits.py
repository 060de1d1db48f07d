"""The budget for one ruling, and how a process that is no gate keeps to it."""

from collections.abc import Callable

from bouncer.core.calls import Call
from bouncer.core.ruling import Ruling, too_large
from bouncer.core.util.cpu_timer import OutOfTime, run_within

CPU_SECONDS = 1.25
MEGABYTES = 512
WALL_SECONDS = 30
"""For a ruling that is stuck on a disk. Waiting for git costs no CPU time, and holds up nobody."""


def over_budget(call: Call) -> Ruling:
    """Return the ruling on a call that has used up the budget."""
    return too_large(call, f"it takes more than {CPU_SECONDS} s of CPU time or {MEGABYTES} MB")


def within_budget(call: Call, rule_on_call: Callable[[], Ruling]) -> Ruling:
    """Rule in this process, but refuse what would take a gate too long."""
    try:
        return run_within(CPU_SECONDS, rule_on_call)
    except (OutOfTime, MemoryError):
        return over_budget(call)
