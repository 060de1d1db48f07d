"""Whether a call's project has checkpoints, for a preview that is made outside the gate too."""

from bouncer.core.calls import Call
from bouncer.core.errors import Problem
from bouncer.core.settings.undo import UndoSettings
from bouncer.core.undo.checkpoints.journal import Journal
from bouncer.core.undo.checkpoints.scope import root_of
from bouncer.core.undo.store import SnapshotStore
from bouncer.core.util import git
from bouncer.core.util.folders import Folders
from bouncer.core.util.project import Project


def protected_root(
    call: Call, project: Project, folders: Folders, settings: UndoSettings
) -> str | None:
    """Return the folder that a checkpoint before this call would cover, or None. This blocks.

    It is None too if the project's last checkpoint failed, since the next is likely to.
    """
    if call.is_remote or not (settings.enabled and settings.checkpoints) or git.obstacle():
        return None
    store = SnapshotStore(folders)
    journal = Journal(store)
    try:
        root = root_of(project, call.environment)
        has_failed = any(row.root == root and row.problem for row in journal.projects())
    except (Problem, OSError):
        return None
    finally:
        journal.close()
    return None if has_failed or store.is_out_of_room else root
