"""Where a call is ruled on: on the gate's loop while that is quick, and in a worker if not."""

from contextlib import suppress
from functools import partial

from bouncer.core.budget.cpu_timer import OutOfTime, run_within
from bouncer.core.budget.limits import CHECKING, SECONDS_ON_LOOP, OverBudget
from bouncer.core.budget.workers import WORKERS
from bouncer.core.calls import NO_PAST, Call, SessionMemory
from bouncer.core.gate.suspect import Suspect
from bouncer.core.observe.reading import WouldBlock
from bouncer.core.policy.model import Policy
from bouncer.core.ruling import Ruling, rule, too_large
from bouncer.core.util.folders import Folders
from bouncer.core.util.project import Project

_SMALL_CALL = 16 * 1024
"""The most characters that a call may have to be tried on the loop."""


class Ruler:
    """Rules on calls for a running gate. One that is over the budget is refused as `too-large`."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._suspect = Suspect(folders.data)

    async def rule(
        self,
        call: Call,
        project: Project,
        policy: Policy,
        memory: SessionMemory = NO_PAST,
        *,
        request_id: str = "",
    ) -> Ruling:
        """Rule on a call. Pass its request's id, if the next gate could find it in the spool."""
        job = partial(rule, call, self._folders, policy, memory, project=project)
        is_small = len(call.command) + len(call.written) <= _SMALL_CALL
        # It may have ended the last gate, or only been in hand. A worker can tell without harm.
        is_suspect = bool(request_id) and request_id == self._suspect.of_last_gate
        # A session with a slow call may have sent many, and each would have its time on the loop.
        if is_small and not (is_suspect or WORKERS.has_job_of(call.session)):
            self._suspect.note(request_id)
            with suppress(WouldBlock, OutOfTime, MemoryError):
                return run_within(SECONDS_ON_LOOP, partial(job, may_block=False))
        try:
            return await WORKERS.run(job, CHECKING, call.session)
        except OverBudget as cause:
            return too_large(call, str(cause))

    def close(self) -> None:
        self._suspect.close()
