"""What a rewind would change, and which of that is someone else's work."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from bouncer.core.undo.checkpoints.model import Change
from bouncer.core.undo.rewind.selection import Selection
from bouncer.core.undo.rewind.timeline import Difference, differences
from bouncer.core.undo.rewind.wording import git_sentences
from bouncer.core.util.humanize import counted, first_few, first_names
from bouncer.core.util.paths import relative


@dataclass(frozen=True)
class Request:
    """What the person asked for. With no `id`, it is the newest turn, or the last rewind."""

    root: str
    id: str | None = None
    paths: tuple[str, ...] = ()
    alone: bool = False
    """The session's later turns and calls stay."""
    again: bool = False
    """What is rewound already is put back once more."""
    redo: bool = False


@dataclass
class RewindPlan:
    request: Request
    selection: Selection
    steps: list[Change] = field(default_factory=list)
    """From how each thing is to how it will be. A folder comes before what is in it."""
    takes: list[int] = field(default_factory=list)
    """The ids of the changes that will then count as rewound."""
    conflicts: list[str] = field(default_factory=list)
    unrestorable: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """The files that others have changed since, and which stay as they are."""

    @property
    def root(self) -> str:
        return self.request.root

    @cached_property
    def files(self) -> list[Difference]:
        return differences(self.steps, self.root)

    @cached_property
    def git(self) -> list[str]:
        return git_sentences(self.steps, self.root, is_done=False)

    @property
    def headline(self) -> str:
        """One sentence that says what will happen."""
        selection = self.selection
        if selection.finishes:
            opening = f"Finishes {selection.what}, which was cut short"
        elif selection.is_partial:
            names = first_few([relative(path, self.root) for path in self.request.paths])
            opening = f"Takes back what was done to {names} in {selection.what}"
        else:
            opening = f"Takes back {selection.what}"
        removed = sum(file.verb == "deleted" for file in self.files)
        effects = []
        if restored := len(self.files) - removed:
            effects.append(f"restores {counted(restored, 'file')}")
        if removed:
            effects.append(f"removes {counted(removed, 'file')}")
        if self.git:
            effects.append("puts git's state back")
        return f"{opening}: {', '.join(effects) or 'no file changes'}."

    def changes(self) -> Iterator[tuple[str, list[str]]]:
        """Yield headings for the person, each with the first of the names under it."""
        restored = [file.name for file in self.files if file.verb != "deleted"]
        removed = [file.name for file in self.files if file.verb == "deleted"]
        for verb, names in (("Restores", restored), ("Removes", removed)):
            if names:
                yield f"{verb} {counted(len(names), 'path')}:", first_names(names)
        yield from ((sentence, []) for sentence in self.git)
