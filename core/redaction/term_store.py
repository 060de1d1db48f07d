"""Where terms are kept: one file for each repository, which git never commits, and one for all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bouncer.core.errors import Problem
from bouncer.core.redaction.terms import Terms, TermStatus, canonical
from bouncer.core.util import git
from bouncer.core.util.files import decode, locked, open_regular, write_atomically
from bouncer.core.util.folders import Folders

GLOBAL_NAME = "terms"
IN_GIT_FOLDER = "info/bouncer-terms"
MAX_TERM = 200

_STATUSES = {status.value: status for status in TermStatus}


@dataclass(frozen=True, slots=True, repr=False)
class TermEntry:
    term: str
    status: TermStatus


@dataclass(frozen=True, slots=True)
class TermStore:
    """A file of terms. A line is `block TERM`, `allow TERM`, `ask TERM` or a term to block."""

    path: str
    repository: str = ""
    """The root of the repository that it belongs to. Empty for the global store."""

    @classmethod
    def for_all(cls, folders: Folders) -> "TermStore":
        return cls(f"{folders.config}/{GLOBAL_NAME}")

    @classmethod
    def of(cls, repository: git.Repository) -> "TermStore":
        return cls(f"{repository.common}/{IN_GIT_FOLDER}", repository.root)

    @property
    def scope(self) -> str:
        return "repository" if self.repository else "global"

    def entries(self) -> dict[str, TermEntry]:
        """Return the entries by their canonical spelling."""
        entries = (_entry(line.strip()) for line in self._lines())
        return {canonical(entry.term): entry for entry in entries if entry}

    def put(self, term: str, status: TermStatus) -> None:
        term = checked(term)
        with self._lines_but(term) as lines:
            lines.append(f"{status} {term}")

    def remove(self, term: str) -> bool:
        """Remove a term, and return whether it was there."""
        if canonical(term) not in self.entries():
            return False
        with self._lines_but(term):
            return True

    def _lines(self) -> list[str]:
        try:
            with open_regular(self.path) as file:
                return decode(file.read()).splitlines()
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise Problem(f"cannot read the terms in {self.path}: {error.strerror}") from None
        except UnicodeError:
            raise Problem(f"cannot read the terms in {self.path}: it is not UTF-8") from None

    @contextmanager
    def _lines_but(self, term: str) -> Iterator[list[str]]:
        """Yield the lines for other terms, then save that list. A lock keeps writers apart."""
        path = Path(self.path)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(path.parent):
            lines = [
                line
                for line in self._lines()
                if not (entry := _entry(line.strip())) or canonical(entry.term) != canonical(term)
            ]
            yield lines
            write_atomically(path, "".join(f"{line}\n" for line in lines).encode())


def _entry(line: str) -> TermEntry | None:
    if not line or line.startswith("#"):
        return None
    verb, _, term = line.partition(" ")
    if term and verb in _STATUSES:
        return TermEntry(term.strip(), _STATUSES[verb])
    return TermEntry(line, TermStatus.BLOCKED)


def checked(term: str) -> str:
    """Return the term as it is stored, or raise `Problem` if it cannot be one."""
    term = " ".join(term.split())
    if sum(map(str.isalnum, term)) < 2:
        raise Problem("a term needs at least two letters or digits")
    if len(term) > MAX_TERM:
        raise Problem(f"a term has at most {MAX_TERM} characters")
    if not term.isprintable():
        raise Problem("a term cannot hold characters that do not print")
    return term


def stores_for(folder: str, folders: Folders) -> list[TermStore]:
    """Return the global store, then that of the repository which `folder` lies in, if any."""
    return stores_of(git.find(folder) if os.path.isabs(folder) else None, folders)


def stores_of(repository: git.Repository | None, folders: Folders) -> list[TermStore]:
    """Return the global store, then the repository's."""
    if repository is None:
        return [TermStore.for_all(folders)]
    return [TermStore.for_all(folders), TermStore.of(repository)]


def in_force(stores: list[TermStore]) -> dict[str, TermEntry]:
    """Merge the stores. A later store's answer wins, and a proposal replaces nothing."""
    entries: dict[str, TermEntry] = {}
    for store in stores:
        for key, entry in store.entries().items():
            if entry.status is not TermStatus.PROPOSED or key not in entries:
                entries[key] = entry
    return entries


def terms_of(stores: list[TermStore]) -> Terms:
    entries = in_force(stores).values()
    return Terms(
        tuple(entry.term for entry in entries if entry.status is TermStatus.BLOCKED),
        tuple(entry.term for entry in entries if entry.status is TermStatus.ALLOWED),
    )


def propose(term: str, folder: str, folders: Folders) -> TermStatus:
    """Store a term as proposed, unless it is known already, and return its status."""
    stores = stores_for(folder, folders)
    if known := in_force(stores).get(canonical(term)):
        return known.status
    stores[-1].put(term, TermStatus.PROPOSED)
    return TermStatus.PROPOSED
