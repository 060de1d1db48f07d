"""What git says of the working directory, for the judge."""

from collections.abc import Mapping
from contextlib import suppress

from bouncer.core.redaction.redactor import Redactor
from bouncer.core.session.history import remotes
from bouncer.core.util import git

_MAX_REMOTES = 20


def facts(root: str, remotes_at_start: Mapping[str, str] | None, redactor: Redactor) -> list[str]:
    """Return lines on the branch, changes and remotes. This blocks, and leaves out what is slow."""
    lines = []
    with suppress(git.GitFailed):
        status = git.Queries(root).text("status", "--porcelain=v2", "--branch")
        rows, head = status.splitlines(), "# branch.head "
        lines += [f"branch {row.removeprefix(head)}" for row in rows if row.startswith(head)]
        is_dirty = any(not row.startswith("#") for row in rows)
        lines.append("dirty: there are uncommitted changes" if is_dirty else "clean")
    with suppress(git.GitFailed):
        now = before = remotes(root, redactor)
        if remotes_at_start is not None:  # a term may have been blocked since they were kept
            clean = redactor.redact
            before = {clean(name): clean(url) for name, url in remotes_at_start.items()}
        changed_first = sorted(now | before, key=lambda n: now.get(n) == before.get(n))
        for name in changed_first[:_MAX_REMOTES]:
            mark = "" if now.get(name) == before.get(name) else " (changed during this session)"
            lines.append(f"remote {name}: {now.get(name, 'removed')}{mark}")
    return lines
