"""Which of a repository's files a prompt is about."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bouncer.core.prompts import phrases
from bouncer.core.prompts.repository import Files
from bouncer.core.prompts.words import stems

MAX_HINTS = 3
MAX_RELATED = 40

_MAX_MENTIONS, _MAX_WORDS = 8, 16
_MAX_HITS = 200
_MENTION = re.compile(r'@"([^"\n]{1,200})"|(@?[\w./~+-]+)')
_FILE_LIKE = re.compile(r"^@|/|\w\.[A-Za-z]|^\.\w|^(?i:readme|makefile|dockerfile|changelog)$")
_SAYS_LITTLE = frozenset(stems("index main init test tests spec utils util helpers types mod lib"))


class NamedFiles(NamedTuple):
    files: Sequence[str] = ()
    has_attachment: bool = False
    """One of them is written as `@file`."""


def mentions(text: str) -> list[str]:
    """Return the words that look like paths."""
    found = (f"@{quoted}" if quoted else w.rstrip(".") for quoted, w in _MENTION.findall(text))
    return list(dict.fromkeys(filter(_FILE_LIKE.search, found)))[:_MAX_MENTIONS]


def named_in(text: str, files: Files, cwd: str) -> NamedFiles:
    real = {word: path for word in mentions(text) if (path := _file(word.lstrip("@"), files, cwd))}
    return NamedFiles(list(dict.fromkeys(real.values())), any(word[0] == "@" for word in real))


def names_a_folder(text: str, words: Iterable[str], files: Files, cwd: str) -> bool:
    """Return whether the prompt names a folder, as a path or by one of `words`."""
    paths = [word.lstrip("@").rstrip("/") for word in mentions(text)]
    names = [*paths, *(_from_root(path, files, cwd) for path in paths), *list(words)[:_MAX_WORDS]]
    return any(files.holding(f"/{name}/", 1) for name in names)


def related(text: str, files: Files) -> list[str]:
    """Return related paths, best first. A word counts more if it is rare, or is in a name."""
    weights, hits = dict[str, float](), dict[str, float]()
    for word in [word for word in phrases.topic(text) if len(word) > 2][:_MAX_WORDS]:
        paths = files.holding(word, _MAX_HITS)
        weights[word] = 1 / (len(paths) + 1) ** 0.5
        for path in paths:
            hits[path] = hits.get(path, 0) + weights[word]

    def score(path: str) -> float:
        return sum(weights.get(word, 0) for word in [*stems(path), *_name_stems(path)])

    likely = sorted(hits, key=lambda path: -hits[path])[: 2 * MAX_RELATED]
    scores = {path: score(path) for path in likely}
    return sorted(filter(scores.get, scores), key=lambda path: -scores[path])


def spelled_out(text: str, candidates: Iterable[str]) -> list[str]:
    """Return the files whose whole name the prompt says, as "login form" does LoginForm.tsx."""
    said = set(stems(text))
    names = {path: frozenset(_name_stems(path)) for path in candidates}
    alike = Counter(names.values())
    return [
        path
        for path, name in names.items()
        if name <= said and name - _SAYS_LITTLE and alike[name] <= MAX_HINTS
    ]


def _name_stems(path: str) -> list[str]:
    return stems(posixpath.splitext(posixpath.basename(path))[0])


def _file(word: str, files: Files, cwd: str) -> str | None:
    """Find a named file from the agent's folder, from the root, or as the only one that ends so."""
    for path in (_from_root(word, files, cwd), word):
        if files.has(path):
            return path
    alike = files.holding(f"/{word}\0", 2)
    if not alike and word.isalpha():
        alike = files.holding(f"\0/{word}.", 2)
    return alike[0] if len(alike) == 1 and files.exists(alike[0]) else None


def _from_root(path: str, files: Files, cwd: str) -> str:
    return os.path.relpath(os.path.join(cwd, path), files.root)
