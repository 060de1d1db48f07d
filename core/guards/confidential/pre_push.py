"""The pre-push check: blocked terms and secrets in the commits that the remote lacks."""

import shutil
import subprocess
import uuid
from collections.abc import Iterator

from bouncer.core.guards.confidential.staged import DIFF, as_text
from bouncer.core.guards.diffs import added_lines
from bouncer.core.redaction import secrets
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.redaction.terms import Terms
from bouncer.core.util import git

_SECONDS = 600


def objections(cwd: str, remote: str, refs: str, terms: Terms) -> Iterator[str]:
    """Yield each reason to refuse the push, without quoting a term or a secret.

    `refs` is what git feeds the hook.
    """
    redactor = Redactor(terms)
    for line in filter(str.strip, refs.split("\n")):
        _, local, name, theirs = line.rsplit(" ", 3)
        if not local.strip("0"):  # a deletion
            continue
        revisions = [local, "--not", f"--remotes={remote}"]
        if their_tip := git.Queries(cwd).commit(theirs):  # after another's push, it may be unknown
            revisions.append(their_tip)
        for place, text in _texts(cwd, name, revisions):
            yield from (f"{redactor.redact(place)}: {found}" for found in _found_in(text, redactor))
        yield from map(redactor.redact, _gitleaks(cwd, revisions))


def _texts(cwd: str, ref: str, revisions: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each text that the push would publish, with a label for its place.

    It goes commit by commit, since history keeps what a later commit removes.
    """
    yield "the ref's name", ref
    if git.run(cwd, "cat-file", "-t", revisions[0]).strip() == b"tag":
        yield ref, as_text(git.run(cwd, "cat-file", "tag", revisions[0])).partition("\n\n")[2]
    mark = uuid.uuid4().hex
    layout = ("--root", "--cc", "-p", f"--format={mark}%h{mark}%B{mark}")
    log = git.run(cwd, "log", *layout, *DIFF, *revisions, "--", seconds=_SECONDS)
    parts = as_text(log).split(mark)[1:]
    for commit, message, diff in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        yield f"{commit}, message", message
        for path, lines in added_lines(diff).items():
            yield f"{commit}, {path}", "\n".join([path, *lines])


def _found_in(text: str, redactor: Redactor) -> Iterator[str]:
    if kinds := sorted({kind for kind, _ in secrets.found(text)}):
        yield f"a secret ({', '.join(kinds)})"
        text = secrets.mask(text)
    for start, end in redactor.terms.spans(text)[:1]:
        yield f"a blocked term, in `{redactor.snippet(text, start, end)}`"


def _gitleaks(cwd: str, revisions: list[str]) -> Iterator[str]:
    if not (program := shutil.which("gitleaks")):
        return
    options = ("--no-banner", "--redact", "--verbose", f"--log-opts={' '.join(revisions)}")
    done = subprocess.run(
        [program, "detect", *options], cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True
    )
    if done.returncode:
        yield f"gitleaks objects:\n{as_text(done.stdout + done.stderr).strip()}"
