"""What checkpoints do not protect in the project where `doctor` runs, and why."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from bouncer.core.doctor.results import CheckResult, note, passed
from bouncer.core.errors import Problem, describe
from bouncer.core.settings.undo import UndoSettings
from bouncer.core.undo.checkpoints.scope import Unprotected, root_of
from bouncer.core.undo.rewind.rewinder import Rewinder
from bouncer.core.util.folders import Folders
from bouncer.core.util.project import find_project

_CHECK = "checkpoints"


def check_checkpoints(
    folders: Folders, cwd: Path, settings: UndoSettings, environment: Mapping[str, str]
) -> Iterator[CheckResult]:
    """Yield a note for each gap. None is a finding, since the hooks work all the same."""
    if not (settings.enabled and settings.checkpoints):
        key = "checkpoints" if settings.enabled else "enabled"
        yield note(_CHECK, f"No turn can be rewound, since `undo.{key}` is false.")
        return
    try:
        root = root_of(find_project(str(cwd)), environment)
        rewinder = Rewinder(folders, settings)
        gaps, has_checkpoints = rewinder.gaps(root), root in rewinder.roots()
    except Unprotected as why:
        advice = "Start your agents in a project's own folder."
        yield note(_CHECK, f"{cwd} gets no checkpoints, since {why}.", advice)
        return
    except (Problem, OSError) as error:
        yield note(_CHECK, f"The checkpoints cannot be read: {describe(error)}.")
        return
    if gaps:
        yield from (note(_CHECK, gap) for gap in gaps)
    elif has_checkpoints:
        yield passed(_CHECK, f"{root} has checkpoints, so its turns can be rewound.")
    else:
        yield note(
            _CHECK, f"{root} has no checkpoint yet. An agent's first prompt there takes one."
        )
