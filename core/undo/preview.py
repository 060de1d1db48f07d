"""An inventory in words: for the person, for `explain --preview` and, as counts, for the judge."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bouncer.core.calls import Call
from bouncer.core.effects import Step
from bouncer.core.session.stakes import Stakes
from bouncer.core.settings.undo import UndoSettings
from bouncer.core.undo.losses.git_queries import MAX_COMMITS
from bouncer.core.undo.losses.inventory import take_inventory
from bouncer.core.undo.losses.model import (
    STASH,
    Commit,
    Fate,
    Inventory,
    Item,
    Recoverability,
    Ref,
    RemoteLoss,
)
from bouncer.core.undo.plan import Coverage, SnapshotPlan, plan
from bouncer.core.util.humanize import counted, first_few, size_of
from bouncer.core.util.paths import relative

INVENTORY_SHARE = 0.5
"""The share of a snapshot's time that taking its inventory may use."""
_LEAST_SECONDS = 2.5
_LISTED_COMMITS = 3
_AT_LEAST = "at least "
_MAX_JSON_NAMES = 1000
_PROMISES = {
    Coverage.FULL: "can be undone",
    Coverage.PARTLY: "can be partly undone",
    Coverage.NONE: "cannot be undone",
}


def preview(
    call: Call, steps: Sequence[Step], settings: UndoSettings, root: str | None = None
) -> "Preview":
    """Return what the call would destroy. This blocks for up to a few seconds.

    `root` is the real path of the folder that checkpoints cover, if there is one.
    """
    seconds = max(settings.max_call_seconds * INVENTORY_SHARE, _LEAST_SECONDS)
    made = Preview.of(take_inventory(call, steps, seconds), call, settings, root)
    made.lines()  # the sums are cached, and must not be left for the loop to do
    return made


@dataclass(frozen=True)
class Preview:
    inventory: Inventory
    plan: SnapshotPlan
    folder: str
    """The folder that file names are relative to."""

    @classmethod
    def of(
        cls, inventory: Inventory, call: Call, settings: UndoSettings, root: str | None = None
    ) -> "Preview":
        return cls(inventory, plan(inventory, settings, root), os.path.realpath(call.cwd))

    def lines(self) -> list[str]:
        """Return the preview's lines. There are none if the call destroys nothing."""
        return list(filter(None, [self.headline, *self.details, self.promise]))

    @cached_property
    def headline(self) -> str:
        inventory = self.inventory
        parts = [*self._local_losses(), *map(_remote_loss, inventory.remotes)]
        if parts and inventory.is_incomplete and not (self._files and self._bound == _AT_LEAST):
            parts.append("what else it would destroy is unknown")
        parts += self._targets
        is_unknown = bool(inventory.unknowns or inventory.not_undoable)
        if not parts and (is_unknown or (inventory.is_examined and inventory.is_incomplete)):
            parts = ["what it would destroy is unknown"]
        elif not parts and inventory.is_examined:
            parts = ["destroys nothing that is there now"]
        return _sentence("; ".join(parts))

    @property
    def stakes(self) -> Stakes:
        reach = [*map(_remote_loss, self.inventory.remotes), *self._targets]
        versions = {item.path: (item.size, item.modified_ns) for item in self._files}
        files = [f"{path} {versions.get(path)}" for path in self.unique]
        blobs = [
            blob for each in self.inventory.repositories.values() for blob in each.staged_blobs
        ]
        commits = [commit.id for commit in self._commits]
        return Stakes(reach, [*files, *blobs, *commits, *(stash.value for stash in self._stashes)])

    @property
    def _targets(self) -> list[str]:
        return [f"hits {target}" for target in dict.fromkeys(self.inventory.targets)]

    @cached_property
    def details(self) -> list[str]:
        return [_sentence(line) for line in self._details()]

    @property
    def promise(self) -> str:
        """The sentence on whether the call can be undone, or "" if there is nothing to undo."""
        if not (self.headline and (self.plan.saves_anything or self.plan.reasons)):
            return ""
        why = "; ".join(self.plan.reasons)
        if self.plan.coverage is Coverage.FULL:
            kind = "checkpoint" if self.plan.uses_checkpoint else "snapshot"
            taken = f"a {kind} is taken before it runs"
            why = f"{taken}, though {why}" if why else taken
        return _sentence(f"{_PROMISES[self.plan.coverage]}: {why}")

    @cached_property
    def unique(self) -> list[str]:
        """The paths that hold work which git cannot restore, in a file or in the index."""
        paths = {item.path for item in self._files if item.recoverability is Recoverability.UNIQUE}
        return sorted(paths | self._staged, key=lambda path: ("/.git/" in path, path))

    @property
    def is_grave(self) -> bool:
        remote = any(loss.commits for loss in self.inventory.remotes)
        return bool(self.unique or self._commits or self._stashes or remote)

    def counts(self) -> dict[str, int]:
        return {
            "files": len(self._files),
            "bytes": sum(item.size for item in self._files),
            "committed": len(self._committed),
            "ignored": len(self._ignored),
            "unrecoverable": len(self.unique),
            "commits": len(self._commits),
            "stashes": len(self._stashes),
            "remote_commits": sum(len(loss.commits) for loss in self.inventory.remotes),
        }

    def for_judge(self) -> str:
        """Return the counts in a sentence. A file's name could carry a secret or an instruction."""
        counts = self.counts()
        # Zeros would speak for a program that nobody has read.
        if not self.headline or (self.inventory.unread and not any(counts.values())):
            return ""
        sentence = (
            "Would destroy {files} files ({bytes} bytes): {committed} committed, {ignored} ignored"
            " by git, {unrecoverable} not recoverable from git; {commits} local commits, {stashes}"
            " stashes, {remote_commits} commits on a remote.".format_map(counts)
        )
        if self.inventory.is_incomplete or self.inventory.targets:
            sentence += " More may be lost than could be counted."
        return sentence

    def as_json(self) -> dict[str, Any]:
        inventory = self.inventory
        return {
            "headline": self.headline,
            "lines": self.lines(),
            **self.counts(),
            "unrecoverable_files": self._names(self.unique[:_MAX_JSON_NAMES]),
            "targets": inventory.targets,
            "partial": inventory.is_incomplete,
            "undo": _PROMISES[self.plan.coverage] if self.promise else None,
            "undo_reasons": self.plan.reasons,
        }

    def _local_losses(self) -> Iterator[str]:
        if self._files:
            yield self._file_loss()
        elif folders := [i for i in self.inventory.items.values() if i.fate is Fate.DELETED]:
            yield f"deletes {counted(len(folders), 'empty folder')}"
        if self._staged and not self._files:
            yield f"discards staged changes to {counted(len(self._staged), 'file')}"
        if deleted := [_short(r) for r in self._refs if r.after == "" and r.name != STASH]:
            yield f"deletes {first_few(deleted)}"
        if self.inventory.rewrites_history:
            yield "rewrites or prunes the repository's history"
        if self._commits:
            yield f"leaves {_commits(self._commits)} on no branch"
        if self._stashes:
            yield f"drops {counted(len(self._stashes), 'stash', 'stashes')}"

    @property
    def _bound(self) -> str:
        """The words that go before a number of files."""
        if self.inventory.is_overstated and not self.inventory.is_cut_short:
            return "perhaps " if self.inventory.is_incomplete else "up to "
        return _AT_LEAST if self.inventory.is_incomplete else ""

    def _file_loss(self) -> str:
        fates = [item.fate for item in self._files]
        acts = " and ".join(
            f"{verb} {self._bound}{counted(fates.count(fate), 'file')}"
            for verb, fate in (("deletes", Fate.DELETED), ("overwrites", Fate.OVERWRITTEN))
            if fate in fates
        )
        if number := len(self.unique):
            stake = f"{counted(number, 'holds', 'hold')} work that git cannot restore"
        elif self._ignored and self._committed:
            stake = f"git ignores {len(self._ignored):,} of them"
        elif self._ignored:
            stake = "git ignores all of them"
        elif self.inventory.is_incomplete:
            stake = "those that were found are committed"
        else:
            stake = "all committed"
        return f"{acts} ({size_of(sum(item.size for item in self._files))}); {stake}"

    def _details(self) -> Iterator[str]:
        if self.unique:
            yield f"not recoverable from git: {first_few(self._names(self.unique), 5)}"
        unique = [item for item in self._files if item.recoverability is Recoverability.UNIQUE]
        kinds = {"committed": self._committed, "ignored": self._ignored, "not recoverable": unique}
        if sum(map(bool, kinds.values())) > 1:
            yield ", ".join(
                f"{len(items):,} {kind} ({size_of(sum(item.size for item in items))})"
                for kind, items in kinds.items()
                if items
            )
        if self._staged:
            yield f"staged changes: {first_few(self._names(sorted(self._staged)))}"
        yield from (f"stash: {stash.message}" for stash in self._stashes[:_LISTED_COMMITS])
        for commits in (self._commits, *(loss.commits for loss in self.inventory.remotes)):
            for commit in commits[:_LISTED_COMMITS]:
                yield f"commit {commit.id} by {commit.author}: {commit.subject}"
        if self.inventory.unknowns:
            yield f"this preview is partial: {first_few(self.inventory.unknowns)}"
        elif self.inventory.added_to_by and self.headline:
            yield f"this preview is partial: the earlier {self.inventory.added_to_by} may add files"
        elif self.inventory.is_cut_short:
            yield "this preview is partial: counting stopped at its limit"

    def _names(self, paths: Sequence[str]) -> list[str]:
        return [relative(path, self.folder) for path in paths]

    @cached_property
    def _files(self) -> list[Item]:
        return self.inventory.lost_files

    @cached_property
    def _committed(self) -> list[Item]:
        return [item for item in self._files if item.recoverability is Recoverability.COMMITTED]

    @cached_property
    def _ignored(self) -> list[Item]:
        return [item for item in self._files if item.is_ignored]

    @cached_property
    def _staged(self) -> set[str]:
        losses = self.inventory.repositories.values()
        return {os.path.join(loss.root, name) for loss in losses for name in loss.staged}

    @property
    def _refs(self) -> list[Ref]:
        return [ref for loss in self.inventory.repositories.values() for ref in loss.refs]

    @property
    def _stashes(self) -> list[Ref]:
        return [ref for ref in self._refs if ref.name == STASH]

    @property
    def _commits(self) -> list[Commit]:
        return [c for loss in self.inventory.repositories.values() for c in loss.commits]


def _remote_loss(loss: RemoteLoss) -> str:
    authors = first_few([*dict.fromkeys(commit.author for commit in loss.commits)])
    lost = f"{_commits(loss.commits)} by {authors}" if loss.commits else "no commit"
    if loss.is_deleted:
        return f"deletes {loss.branch}, and the remote loses {lost}, as of the last fetch"
    return f"removes {lost} from {loss.branch}, as of the last fetch"


def _commits(commits: Sequence[Commit]) -> str:
    amount = counted(len(commits), "commit")
    return f"at least {amount}" if len(commits) >= MAX_COMMITS else amount


def _short(ref: Ref) -> str:
    return ref.name.replace("refs/heads/", "branch ", 1).replace("refs/tags/", "tag ", 1)


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
