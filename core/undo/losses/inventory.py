"""From a call's steps to its inventory. This blocks, and runs no part of the call."""

import os
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from itertools import islice

from bouncer.core.calls import Call
from bouncer.core.effects import Act, Step
from bouncer.core.shell.commands import Command, absolute
from bouncer.core.shell.git import GitCommand, parse_git
from bouncer.core.undo.losses import recoverability, sqlite
from bouncer.core.undo.losses.files import DELETIONS, survey_files, survey_moved_away
from bouncer.core.undo.losses.git_discards import DISCARDS, Discard, root_of, tally
from bouncer.core.undo.losses.model import Inventory, Recoverability
from bouncer.core.undo.losses.pushes import is_leased_push, survey_push
from bouncer.core.undo.losses.survey import OverLimit, Survey
from bouncer.core.undo.losses.targets import target_of
from bouncer.core.util.git import GitFailed

SERVICES = {
    Act.DELETE_CONTAINER_DATA: "containers and their data",
    Act.DELETE_IN_CLOUD: "cloud resources",
    Act.DELETE_IN_CLUSTER: "cluster resources",
    Act.DESTROY_INFRASTRUCTURE: "infrastructure",
    Act.DROP_DATA: "a database's data",
    Act.RESET_DATABASE: "a database's data",
}
_PUSHES = {Act.DELETE_REMOTE_REF, Act.REWRITE_REMOTE}
_REWRITES = {Act.PRUNE_HISTORY, Act.REWRITE_HISTORY}
_NOT_UNDOABLE = {
    **SERVICES,
    **dict.fromkeys(_PUSHES, "a remote's history"),
    **dict.fromkeys([Act.DELETE_ON_FORGE, Act.DELETE_OVER_HTTP], "what a service holds"),
    **dict.fromkeys([Act.ERASE_DISK, Act.FORMAT], "a disk"),
    Act.DROP_CRONTAB: "a crontab",
    Act.PUBLISH: "a published release",
}
_RESHAPING = ("commit", "fetch", "merge", "pull", "rebase", "reset", "stash", "switch")
_UNREAD = {Act.RUN_DOWNLOAD, Act.RUN_OPAQUE}


def take_inventory(
    call: Call, steps: Sequence[Step], seconds: float, *, counts_build_output: bool = True
) -> Inventory:
    """Return all that the steps would destroy, as far as can be found within `seconds`.

    Build output is never saved, so only a preview needs it counted.
    """
    survey = Survey(seconds)
    for at, step in enumerate(steps):
        with _noting_gaps(survey):
            _survey_step(survey, call, step, islice(steps, at))
            if not (step.host or call.is_remote) and any(e.act is Act.MOVE for e in step.effects):
                survey_moved_away(survey, step, steps[at + 1 :])
    inventory = survey.inventory
    with _noting_gaps(survey):
        inventory.build_folders = recoverability.sift_build_output(survey)
        for folder in inventory.build_folders:
            recoverability.add_secrets_in(survey, folder)
    with _noting_gaps(survey):
        recoverability.find_outputs(survey)
    with _noting_gaps(survey):
        sqlite.measure_companions(inventory)
        recoverability.classify(survey)
        for root, loss in inventory.repositories.items():
            tally(survey.queries(root), loss)
    if not counts_build_output:
        return inventory
    try:
        for folder in inventory.build_folders:
            survey.delete_folder(folder, Recoverability.BUILD_OUTPUT)
    except (OverLimit, OSError):
        inventory.is_cut_short = True
    return inventory


@contextmanager
def _noting_gaps(survey: Survey) -> Iterator[None]:
    """Turn a failure to examine something into a gap in the inventory."""
    try:
        yield
    except OverLimit as limit:
        survey.inventory.is_cut_short = True
        survey.gap(str(limit))
    except GitFailed as failure:
        survey.gap(str(failure))
    except (OSError, ValueError, RecursionError) as error:
        survey.gap(f"a path cannot be examined ({getattr(error, 'strerror', None) or error})")


def _survey_step(survey: Survey, call: Call, step: Step, earlier: Iterable[Step]) -> None:
    inventory, command = survey.inventory, step.command
    acts = dict.fromkeys(_acts(step)).keys()
    inventory.not_undoable += [_NOT_UNDOABLE[act] for act in acts if act in _NOT_UNDOABLE]
    if acts & _UNREAD:
        survey.gap("it runs code that cannot be read beforehand")
    if step.host or call.is_remote:
        if acts & {*DELETIONS, *DISCARDS, *SERVICES, *_REWRITES}:
            if step.host:
                inventory.targets.append(step.host)
            inventory.not_undoable.append("what is on another machine or in a container")
        return
    if command and acts & _REWRITES:
        git = parse_git(command)
        if git and (root := root_of(git)):
            inventory.rewritten.append(root)
        else:
            inventory.not_undoable.append("rewritten or pruned history")
    if command and acts & SERVICES.keys():
        target = target_of(command, call.environment, (s.command for s in earlier if s.command))
        inventory.targets.append(target or "a target that is not known")
    elif command and acts & {*DISCARDS, *_PUSHES}:
        _survey_git(survey, command, acts, earlier)
    survey_files(survey, step)


def _acts(step: Step) -> Iterator[Act]:
    yield from (effect.act for effect in step.effects)
    if step.command and is_leased_push(step.command):
        yield Act.REWRITE_REMOTE


def _survey_git(survey: Survey, command: Command, acts: Set[Act], earlier: Iterable[Step]) -> None:
    git = parse_git(command)
    if not (git and (root := root_of(git))):
        survey.gap("the repository that it works on cannot be examined")
        return
    if acts == {Act.CHECK_OUT} and not any(
        os.path.lexists(absolute(a.text, git.cwd)) for a in git.args
    ):
        return  # it only switches branches
    before = (parse_git(step.command) for step in earlier if step.command and not step.effects)
    reshaping = [each.subcommand for each in before if each and _reshapes(each)]
    if reshaping and Act.CLEAN_UNTRACKED not in acts:
        survey.gap(f"the earlier git {reshaping[-1]} may change what is lost")
    if acts & _PUSHES:
        survey_push(survey, git)
        return
    survey.inventory.is_examined = True
    discard = Discard(survey, git, root)
    for examine in dict.fromkeys(DISCARDS[act] for act in acts if act in DISCARDS):
        examine(discard)
    if Act.DROP_STASH in acts and "stash" in reshaping:  # it drops what has just been stashed
        discard.discard_anything()


def _reshapes(git: GitCommand) -> bool:
    only_looks = any(arg.text in ("list", "show") for arg in git.args[:1])
    return git.subcommand in _RESHAPING and not only_looks
