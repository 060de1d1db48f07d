"""How far a past call reached, and so whether `pass_recoverable` would probably have passed it.

The gate checks a real checkpoint against the disk. Both are gone, so this goes by the line alone.
"""

import os
from collections.abc import Sequence

from bouncer.core.agents.default_prompts import Reach
from bouncer.core.calls import UNKNOWN, Call, Kind
from bouncer.core.effects import Act, Step
from bouncer.core.policy import autopilot, mcp
from bouncer.core.ruling import Ruling
from bouncer.core.shell.git import parse_git
from bouncer.core.undo.triggers import only_reads
from bouncer.core.util.paths import is_within


def likely_loss(call: Call, ruled: Ruling, root: str) -> str | None:
    """Return words for the call's loss if all that its rules match is in the project, else None."""
    sources = {match.source for match in ruled.matches}
    matched = [step for step in ruled.steps if step.source in sources]
    is_inside = all(
        _stays_in(each, root) and not _takes_a_whole_tree(each, root) for each in matched
    )
    if call.is_remote or not is_inside:
        return None
    return "Takes something in the project"


def reach_of(call: Call, steps: Sequence[Step], root: str) -> Reach:
    """Return how far a call goes from the project at `root`."""
    if call.kind is Kind.SHELL:
        return Reach.LOOKS if only_reads(call, steps) else Reach.FURTHER
    if call.kind is Kind.OTHER:
        return Reach.FURTHER if autopilot.is_fetch(call) else Reach.LOOKS
    if call.kind is Kind.MCP:
        return Reach.LOOKS_THROUGH_MCP if mcp.only_reads(call.tool) else Reach.FURTHER
    if not all(_stays_in(step, root) for step in steps):
        return Reach.FURTHER
    return Reach.LOOKS if call.kind in (Kind.READ, Kind.SEARCH) else Reach.EDITS_PROJECT


def _stays_in(step: Step, root: str) -> bool:
    """Return whether every path that a step names, and any repository, is within `root`."""
    paths = [effect.path for effect in step.effects if effect.path not in ("", os.devnull)]
    if step.command and (git := parse_git(step.command)):
        if git.is_redirected:
            return False
        paths.append(git.cwd)
    return not step.host and all(
        UNKNOWN not in path and is_within(os.path.normpath(path), root) for path in paths
    )


def _takes_a_whole_tree(step: Step, root: str) -> bool:
    """Return whether it removes the project itself, or a work tree, which no checkpoint holds."""
    return any(
        effect.act is Act.FORCE_REMOVE_WORKTREE
        or (effect.act is Act.DELETE_TREE and os.path.normpath(effect.path) == root)
        for effect in step.effects
    )
