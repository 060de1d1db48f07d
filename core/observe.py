"""Fetch the few facts that a call's effects need. Most calls need none."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import cache

from bouncer.core.agents import AGENTS
from bouncer.core.calls import MAX_PATH, UNKNOWN, Call
from bouncer.core.effects import Act, Effect, Step
from bouncer.core.folders import CORE, Folders
from bouncer.core.policy.facts import Facts
from bouncer.core.policy.paths import Place

# These act on a symlink itself, unless a trailing slash sends them through it.
_ON_THE_LINK = (Act.DELETE, Act.DELETE_TREE, Act.DELETE_FOUND, Act.EMPTY_TREE, Act.MOVE)

_CODE = [str(CORE.with_name(package)) for package in ("core", "console", "tcss")]
_CODE += [sys.executable, *([sys.prefix] if sys.prefix != sys.base_prefix else [])]
_REAL_CODE = [os.path.realpath(path) for path in _CODE]


def observe(call: Call, steps: Iterable[Step], folders: Folders) -> Facts:
    effects = {
        effect
        for step in steps
        for effect in step.effects
        if effect.path and effect.act is not Act.READ and effect.path != os.devnull
    }
    if not effects:
        return Facts()
    real_folder = cache(os.path.realpath)  # a line's paths mostly share a folder
    home = call.environment["HOME"]
    return Facts(
        homes=(home, os.path.realpath(home)),
        ours=_ours(call.environment, folders),
        resolved={effect: _resolve(effect, real_folder) for effect in effects},
        existing=frozenset(
            e.path for e in effects if e.act is Act.CHECK_OUT and os.path.lexists(e.path)
        ),
    )


def _ours(environment: Mapping[str, str], folders: Folders) -> tuple[Place, ...]:
    """Resolved on every call, since settings are often symlinks into a dotfiles repository."""
    paths = {str(folders.data), str(folders.config), str(folders.config_file)}
    paths |= {str(agent.registration(environment)) for agent in AGENTS.values()}
    return tuple(map(Place.of, {*paths, *map(os.path.realpath, paths), *_CODE, *_REAL_CODE}))


def _resolve(effect: Effect, real_folder: Callable[[str], str]) -> str:
    path = effect.path
    if path.startswith(UNKNOWN) or len(path) > MAX_PATH:
        return path
    try:
        folder, name = os.path.split(path)
        path = os.path.join(real_folder(folder), name)
        is_followed = effect.act not in _ON_THE_LINK and os.path.islink(path)
        return os.path.realpath(path) if is_followed else path
    except ValueError:  # no file has a NUL or a lone surrogate in its name
        return path
