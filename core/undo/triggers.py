"""Which calls are worth a snapshot's delay. It runs on the loop, for every call that is let run."""

import os
from collections.abc import Sequence

from bouncer.core.calls import Call
from bouncer.core.effects import Act, Effect, Step
from bouncer.core.observe.links import Links
from bouncer.core.observe.zones import zones
from bouncer.core.policy.disposable import is_regenerable, is_scratch
from bouncer.core.policy.facts import Facts
from bouncer.core.policy.paths import Place
from bouncer.core.undo.losses.files import COPIERS, DELETIONS, truncations
from bouncer.core.undo.losses.git_discards import DISCARDS
from bouncer.core.util import git
from bouncer.core.util.project import Project

_DESTRUCTIVE = DELETIONS | DISCARDS.keys() - {Act.CHECK_OUT}
_MAY_DESTROY = _DESTRUCTIVE | {Act.CHECK_OUT, Act.WRITE, Act.WRITE_RAW, Act.WRITE_TREE}


def worth_saving(
    call: Call, steps: Sequence[Step], project: Project, *, is_quiet: bool
) -> Sequence[Step]:
    """Return the steps to take an inventory of.

    A call that no rule asks about is the agent's routine, so only its deletes, moves, copies and
    redirects onto a file count, and not those in temp folders and caches.
    """
    if call.is_remote:
        return ()
    if not is_quiet:
        return steps if any(e.act in _MAY_DESTROY for s in steps for e in s.effects) else ()
    destructive = [
        (step, effects)
        for step in steps
        if not step.host and (effects := _destructive_effects(step))
    ]
    if not destructive:
        return ()
    homes = (call.environment["HOME"],)
    facts = Facts(homes=homes, zones=zones(call, project, homes, Links(), []))
    return [
        step for step, effects in destructive if not all(_is_disposable(e, facts) for e in effects)
    ]


def _destructive_effects(step: Step) -> list[Effect]:
    is_copy = step.command is not None and step.command.program in COPIERS
    destructive = [
        e for e in step.effects if e.act in _DESTRUCTIVE or (is_copy and e.act is Act.WRITE)
    ]
    return destructive + [effect for effect in truncations(step) if os.path.isfile(effect.path)]


def _is_disposable(effect: Effect, facts: Facts) -> bool:
    if not effect.path:
        return False
    if effect.only and all(map(is_regenerable, effect.only)):  # as in a search for `__pycache__`
        return True
    # Outside a repository, only its name can tell build output.
    name = os.path.basename(effect.path.rstrip("/"))
    is_output = effect.act is Act.DELETE_TREE and is_regenerable(name) and not git.find(effect.path)
    return bool(is_output) or is_scratch(Place.of(effect.path, effect.is_glob), facts)
