"""What several waiting calls would destroy together, for an answer that covers them all."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence

from bouncer.core.undo.losses.model import Fate, Inventory, Item, RemoteLoss, RepositoryLoss
from bouncer.core.undo.plan import Coverage, SnapshotPlan, SnapshotScope
from bouncer.core.undo.preview import Preview

_WORST_FIRST = (Fate.DELETED, Fate.OVERWRITTEN, Fate.MOVED_OR_CREATED)


def combine(previews: Sequence[Preview], gaps: Sequence[str] = ()) -> Preview:
    """Return one preview of the losses in all of them, with each file and commit counted once.

    `gaps` says why more may be lost than they list. The result promises nothing, since each call
    is saved by itself. This blocks if the inventories are large.
    """
    inventories = [preview.inventory for preview in previews]
    whole = Inventory(gaps=[*gaps, *_interactions(inventories)])
    for inventory in inventories:
        _add(whole, inventory)
    whole.gaps = list(dict.fromkeys(whole.gaps))
    folder = os.path.commonpath([preview.folder for preview in previews] or ["/"])
    combined = Preview(whole, SnapshotPlan(SnapshotScope(), Coverage.NONE, []), folder)
    combined.lines()  # the sums are cached, and must not be left for the loop to do
    return combined


def _add(whole: Inventory, part: Inventory) -> None:
    for path, item in part.items.items():
        whole.items[path] = min(whole.items.get(path, item), item, key=_mildness)
    for root, loss in part.repositories.items():
        known = whole.repositories.setdefault(root, RepositoryLoss(root))
        known.staged |= loss.staged
        known.refs = list(dict.fromkeys([*known.refs, *loss.refs]))
        known.commits = list(dict.fromkeys([*known.commits, *loss.commits]))
    whole.remotes = _by_branch([*whole.remotes, *part.remotes])
    whole.targets += part.targets
    whole.not_undoable += part.not_undoable
    whole.gaps += part.gaps
    whole.unread += part.unread
    whole.added_to_by = whole.added_to_by or part.added_to_by
    whole.rewrites_history |= part.rewrites_history
    whole.is_examined |= part.is_examined
    whole.is_overstated |= part.is_overstated
    whole.is_cut_short |= part.is_cut_short


def _mildness(item: Item) -> int:
    return _WORST_FIRST.index(item.fate)


def _by_branch(losses: Sequence[RemoteLoss]) -> list[RemoteLoss]:
    """Return one loss for each remote branch."""
    merged: dict[str, RemoteLoss] = {}
    for loss in losses:
        known = merged.get(loss.branch, loss)
        commits = list(dict.fromkeys([*known.commits, *loss.commits]))
        merged[loss.branch] = RemoteLoss(loss.branch, commits, known.is_deleted or loss.is_deleted)
    return list(merged.values())


def _interactions(inventories: Sequence[Inventory]) -> Iterator[str]:
    """Yield why the calls may destroy more together than each would alone.

    Each was measured against what is there now. But a second `git stash drop` takes the next
    stash, two branches may each be the only other holder of a commit, and an inventory does not
    say where a move lands.
    """
    changers = Counter(
        root for each in inventories for root, loss in each.repositories.items() if loss.refs
    )
    if any(count > 1 for count in changers.values()):
        yield "several change one repository, and together may lose more commits or stashes"
    movers = [each for each in inventories if set(each.altered) - each.items.keys()]
    deleters = [each for each in inventories if _deletes(each)]
    if any(mover is not deleter for mover in movers for deleter in deleters):
        yield "one may move files to where another deletes"


def _deletes(inventory: Inventory) -> bool:
    return any(item.fate is Fate.DELETED for item in inventory.items.values())
