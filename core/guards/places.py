"""What kind of text a path holds."""

import posixpath
import re
from dataclasses import dataclass

from bouncer.core.util.paths import is_within, relative

_PROSE_SUFFIXES = (".md", ".mdx", ".markdown", ".txt", ".rst", ".adoc", ".org")
_NOT_PROSE = re.compile(r".*(?:requirements|constraints)[\w.-]*\.txt|cmakelists\.txt|robots\.txt")
_TEMP_ROOTS = ("/tmp", "/var/tmp", "/var/folders", "/private/tmp", "/private/var", "/dev/shm")
_GENERATED_FOLDERS = frozenset(
    {"node_modules", "vendor", "vendored", "third_party", "third-party", "site-packages"}
    | {"build", "_build", "dist", "target", "out", ".next", ".venv", "venv", "__pycache__"}
    | {"tmp", ".tmp", "temp", ".cache"}
)
_GENERATED_ENDINGS = (
    *(".lock", ".lockfile", "-lock.json", "-lock.yaml", "shrinkwrap.json", "go.sum"),
    *(".tmp", ".min.js", ".min.css"),
)


def is_in_git_folder(path: str) -> bool:
    return "/.git/" in f"{path.lower()}/"


def is_document(path: str) -> bool:
    """Return whether a file's own name says that it is prose, wherever it lies."""
    name = posixpath.basename(path).lower()
    return name.endswith(_PROSE_SUFFIXES) and not _NOT_PROSE.fullmatch(name[-255:])


@dataclass(frozen=True, slots=True)
class Places:
    """Tells what kind of place a path lies in, for one project.

    Folders above the project say nothing of a file, since the project may lie in /tmp or ~/docs.
    """

    project: str
    home: str = ""
    temp: str = ""

    def shown(self, path: str) -> str:
        return relative(path, self.project)

    def is_prose(self, path: str) -> bool:
        return is_document(path) or "docs" in self._own_folders(path)

    def is_throwaway(self, path: str) -> bool:
        """Return whether it is a temp, lock, vendored or build path."""
        temps = [root for root in (*_TEMP_ROOTS, self.temp) if root and is_within(path, root)]
        return (
            max(map(len, temps), default=-1) >= len(self._base(path))
            or path.lower().endswith(_GENERATED_ENDINGS)
            or not _GENERATED_FOLDERS.isdisjoint(self._own_folders(path))
        )

    def _base(self, path: str) -> str:
        bases = [base for base in (self.project, self.home) if base and is_within(path, base)]
        return max(bases, key=len, default="")

    def _own_folders(self, path: str) -> list[str]:
        return path.removeprefix(self._base(path)).lower().split("/")[:-1]
