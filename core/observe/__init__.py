"""Fetch the few facts that a call's effects need. Most calls need none."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from bouncer.core.agents import AGENTS
from bouncer.core.calls import MAX_PATH, UNKNOWN, Call, Recollection
from bouncer.core.config.patterns import PathGlob
from bouncer.core.config.policy import Policy
from bouncer.core.effects import Act, Effect, Step
from bouncer.core.files import decode
from bouncer.core.folders import CORE, Folders
from bouncer.core.guards.term_store import GLOBAL_NAME
from bouncer.core.observe.sweeps import with_sweeps
from bouncer.core.observe.zones import zones
from bouncer.core.policy.disposable import SWEEPS
from bouncer.core.policy.facts import Facts
from bouncer.core.policy.paths import Place
from bouncer.core.policy.permissions import restricts_reading
from bouncer.core.policy.rules import READS

WRITTEN = "written"
"""A topic of the session's memory."""
MAX_SCRIPT = 128 * 1024

# These act on a symlink itself, unless a trailing slash sends them through it.
_ON_THE_LINK = (Act.DELETE, Act.DELETE_TREE, Act.DELETE_FOUND, Act.EMPTY_TREE, Act.MOVE, Act.TRASH)
_OUR_OWN_STREAMS = ("/dev/std", "/dev/fd/", "/proc/self/")  # here they would lead to the gate's

_CODE = [str(CORE.with_name(package)) for package in ("core", "console", "tcss")]
_CODE += [sys.executable, *([sys.prefix] if sys.prefix != sys.base_prefix else [])]
_REAL_CODE = [os.path.realpath(path) for path in _CODE]


def observe(
    call: Call, steps: Sequence[Step], folders: Folders, policy: Policy, memory: Recollection
) -> Facts:
    effects = {
        effect
        for step in steps
        for effect in step.effects
        if effect.path and effect.path != os.devnull and not (step.host or call.is_remote)
    }
    if not effects:
        return Facts()
    real_folder = cache(os.path.realpath)  # a line's paths mostly share a folder
    home = call.environment["HOME"]
    facts = Facts(
        homes=(home, real_folder(home)),
        term_stores=(Place.of(f"{folders.config}/{GLOBAL_NAME}"),),
        resolved={effect: _resolve(effect, real_folder) for effect in effects},
    )
    if all(effect.act in READS for effect in effects) and not restricts_reading(policy):
        return facts
    facts = replace(
        facts,
        ours=_ours(call.environment, folders),
        protected=tuple(PathGlob.of(path, ignores_case=True) for path in policy.protected),
        zones=zones(call, facts.homes, [*facts.resolved.values(), *(e.path for e in effects)]),
        existing=frozenset(
            e.path for e in effects if e.act is Act.CHECK_OUT and os.path.lexists(e.path)
        ),
    )
    return with_sweeps(facts, call, steps, policy.settings, memory) if is_slow(steps) else facts


def is_slow(steps: Sequence[Step]) -> bool:
    """Whether observing may run git or walk a folder."""
    return any(effect.act in SWEEPS for step in steps for effect in step.effects)


def written_by_agent(paths: Iterable[str], memory: Recollection) -> list[str]:
    written = memory.get(WRITTEN, {})
    return [path for path in paths if os.path.normpath(path) in written]


def script(path: str) -> str:
    """Its text now. What is no small file of text stands as not known, and so asks."""
    try:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                content = file.read(MAX_SCRIPT + 1)
            is_binary = b"\0" in content[:512]
            return "" if is_binary else decode(content) if len(content) <= MAX_SCRIPT else UNKNOWN
    except (OSError, ValueError):
        return UNKNOWN
    return ""


def _ours(environment: Mapping[str, str], folders: Folders) -> tuple[Place, ...]:
    """Resolved on every call, since settings are often symlinks into a dotfiles repository."""
    paths = {str(folders.data), str(folders.config), str(folders.config_file)}
    paths |= {str(agent.registration(environment)) for agent in AGENTS.values()}
    return tuple(map(Place.of, {*paths, *map(os.path.realpath, paths), *_CODE, *_REAL_CODE}))


def _resolve(effect: Effect, real_folder: Callable[[str], str]) -> str:
    path = effect.path
    if path.startswith((UNKNOWN, *_OUR_OWN_STREAMS)) or len(path) > MAX_PATH:
        return path
    try:
        folder, name = os.path.split(path)
        path = os.path.join(real_folder(folder), name)
        is_followed = effect.act not in _ON_THE_LINK and os.path.islink(path)
        return os.path.realpath(path) if is_followed else path
    except ValueError:  # no file has a NUL or a lone surrogate in its name
        return path
