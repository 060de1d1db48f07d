"""Install the pre-push hook, and keep the one that was there running."""

import difflib
import os
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from bouncer.core.errors import Problem
from bouncer.core.guards.confidential.staged import text_of
from bouncer.core.util import git
from bouncer.core.util.files import write_atomically
from bouncer.core.util.folders import Folders

KEPT_SUFFIX = ".before-bouncer"

_SIGNATURE = "# Written by `bouncer install git-hook`."
_LAUNCHER = "from bouncer.console.cli import main; main()"
_SHELL_SCRIPT = re.compile(r"#! ?(/\S*/(?:env )?(?:ba|da)?sh(?: -[eux]+)?)\n")
_SCRIPT = """\
#!/bin/sh
{signature} `bouncer uninstall git-hook` removes it.
refs=$(cat; echo .)
printf %s "${{refs%.}}" | {check} "$1" || exit
[ -x "$0{suffix}" ] || exit 0
printf %s "${{refs%.}}" | {run_kept} "$@"
"""


@dataclass(frozen=True)
class HookPlan:
    path: Path
    script: str | None
    """None removes the hook."""

    @property
    def kept(self) -> Path:
        return self.path.with_name(self.path.name + KEPT_SUFFIX)

    @property
    def is_needed(self) -> bool:
        if self.script is None:
            return _is_ours(self.path)
        return text_of(str(self.path)) != self.script or not os.access(self.path, os.X_OK)

    def diff(self) -> list[str]:
        before = text_of(str(self.path)).splitlines() if _is_ours(self.path) else []
        after, name = (self.script or "").splitlines(), str(self.path)
        lines = list(difflib.unified_diff(before, after, name, name, lineterm=""))
        if self.script and _is_foreign(self.path):
            lines.append(f"The present hook becomes {self.kept.name}, and runs after the check.")
        elif not self.script and os.path.lexists(self.kept):
            lines.append(f"{self.kept.name} becomes the hook again.")
        return lines

    def apply(self, folders: Folders) -> list[Path]:
        """Write or remove the hook, and return where an earlier hook was moved to, if one was."""
        if self.script is None:
            self.path.unlink()
            if os.path.lexists(self.kept):
                self.kept.rename(self.path)
            return []
        moved = [self.path.rename(self.kept)] if _is_foreign(self.path) else []
        write_atomically(self.path, os.fsencode(self.script))
        self.path.chmod(0o755)
        return moved


def plan(cwd: str, folders: Folders, *, remove: bool = False) -> HookPlan:
    if not (repository := git.find(cwd)):
        raise Problem(f"{cwd} is not in a git repository")
    removal = HookPlan(_hooks_folder(repository) / "pre-push", None)
    if remove:
        return removal
    path, kept = removal.path, removal.kept
    if _is_foreign(path) and os.path.lexists(kept):
        raise Problem(f"{path} is another program's hook, and {kept.name} exists; remove one")
    check = [sys.executable, "-I", "-c", _LAUNCHER, "pre-push", str(folders.config), "--"]
    script = _SCRIPT.format(
        signature=_SIGNATURE,
        check=shlex.join(check),
        suffix=KEPT_SUFFIX,
        run_kept=_runner(path if _is_foreign(path) else kept),
    )
    return HookPlan(path, script)


def _runner(hook: Path) -> str:
    """Return the shell words that run the earlier hook.

    A shell script is sourced under its old name, since husky's choose their work by that.
    """
    if not hook.is_symlink() and (shell := _SHELL_SCRIPT.match(text_of(str(hook)))):
        return f"""{shell[1]} -c '. "$0{KEPT_SUFFIX}"' "$0\""""
    return f'"$0{KEPT_SUFFIX}"'


def _hooks_folder(repository: git.Repository) -> Path:
    output = git.run(repository.root, "config", "-z", "--type=path", "--get-all", "core.hooksPath")
    configured = git.names(output)[:-1]  # the last is the one that `git.run` sets
    return Path(repository.root, configured[-1]) if configured else Path(repository.common, "hooks")


def _is_ours(path: Path) -> bool:
    return _SIGNATURE in text_of(str(path))


def _is_foreign(path: Path) -> bool:
    return os.path.lexists(path) and not _is_ours(path)
