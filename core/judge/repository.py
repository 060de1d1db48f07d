"""What git says of the working directory. Both functions block, so call them off the loop."""

from collections.abc import Mapping
from contextlib import suppress

from bouncer.core.redaction.secrets import mask
from bouncer.core.util import git

_MAX_REMOTES = 20


def remotes(root: str) -> dict[str, str]:
    """Where each remote fetches from and pushes to, after any rewriting by `insteadOf`."""
    urls: dict[str, list[str]] = {}
    for line in git.run(root, "remote", "-v").decode(errors="replace").splitlines():
        name, _, rest = line.partition("\t")
        urls.setdefault(name, []).append(mask(rest.rpartition(" (")[0]))
    return {name: ", pushes to ".join(dict.fromkeys(each)) for name, each in urls.items()}


def facts(root: str, remotes_at_start: Mapping[str, str] | None) -> list[str]:
    """Whatever git cannot tell in time is left out."""
    lines = []
    with suppress(git.GitFailed):
        status = git.run(root, "status", "--porcelain=v2", "--branch").decode(errors="replace")
        rows, head = status.splitlines(), "# branch.head "
        lines += [f"branch {row.removeprefix(head)}" for row in rows if row.startswith(head)]
        is_dirty = any(not row.startswith("#") for row in rows)
        lines.append("dirty: there are uncommitted changes" if is_dirty else "clean")
    with suppress(git.GitFailed):
        now = remotes(root)
        before = now if remotes_at_start is None else remotes_at_start
        changed_first = sorted(now | dict(before), key=lambda n: now.get(n) == before.get(n))
        for name in changed_first[:_MAX_REMOTES]:
            mark = "" if now.get(name) == before.get(name) else " (changed during this session)"
            lines.append(f"remote {name}: {now.get(name, 'removed')}{mark}")
    return lines
