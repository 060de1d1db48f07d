"""Checks of bouncer's own folders and log. They change nothing."""

import grp
import os
import pwd
import shlex
import shutil
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from bouncer.core.doctor.results import CheckResult, finding, note, passed
from bouncer.core.errors import Problem
from bouncer.core.pipe.containers import containers_beside
from bouncer.core.pipe.lock import is_private
from bouncer.core.store import database
from bouncer.core.store.schema import MIGRATIONS
from bouncer.core.util.folders import Folders

_LEAST_ROOM = 1024 * 1024


def check_folders(folders: Folders) -> Iterator[CheckResult]:
    """Yield whatever would keep a gate from starting."""
    nearest = next(path for path in (folders.data, *folders.data.parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        fix = "Make it writable, or set BOUNCER_HOME to another folder and install the hooks again."
        yield finding("folders", f"{nearest} is not a folder that you can write to.", fix)
        return
    if shutil.disk_usage(nearest).free < _LEAST_ROOM:
        yield finding("folders", f"The disk that holds {nearest} is full.", "Free some space.")
    for pipe in (folders.pipe, *sorted(containers_beside(folders.pipe).glob("*"))):
        if os.path.lexists(pipe) and not is_private(pipe):
            status, name = pipe.lstat(), shlex.quote(str(pipe))
            is_mendable = stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid()
            fix = f"Run `chmod 700 {name}`." if is_mendable else "Move it away."
            message = f"{pipe} is not a folder of your own with permissions 700."
            yield finding("permissions", message, fix)


def check_permissions(folders: Folders) -> Iterator[CheckResult]:
    """Yield the files that are too open.

    Others may read the config. They may not change it, nor read what the agents did.
    """
    for path in dict.fromkeys([folders.data, folders.config, folders.config_file]):
        yield from if_others_can_write(path)
    with suppress(OSError):
        is_shared = folders.data == folders.config
        for path in sorted(folders.data.iterdir()):
            if path.name.startswith(folders.log.name) or path == folders.backups:
                yield from if_others_can_read(path)
            elif path != folders.pipe and not (is_shared and path == folders.config_file):
                yield from if_others_can_write(path)


def if_others_can_read(path: Path) -> Iterator[CheckResult]:
    return _if_open(path, 0o077, "go=", "read")


def if_others_can_write(path: Path) -> Iterator[CheckResult]:
    return _if_open(path, 0o022, "go-w", "change")


def _if_open(path: Path, bits: int, remedy: str, verb: str) -> Iterator[CheckResult]:
    with suppress(OSError):
        status = path.stat()
        if _is_own_group(status.st_gid):
            bits &= ~stat.S_IWGRP
        if status.st_mode & bits:
            mode = f"{stat.S_IMODE(status.st_mode):o}"
            message = f"Other users can {verb} {path}: its permissions are {mode}."
            yield finding("permissions", message, f"Run `chmod {remedy} {shlex.quote(str(path))}`.")


def _is_own_group(group_id: int) -> bool:
    """Return whether the group holds this user alone.

    Many systems give each user such a group, and a umask that lets it write.
    """
    with suppress(KeyError):
        group = grp.getgrgid(group_id)
        return group.gr_name == pwd.getpwuid(os.geteuid()).pw_name and not group.gr_mem
    return False


def check_log(folders: Folders) -> Iterator[CheckResult]:
    path = folders.log
    try:
        yield _integrity(path) if path.exists() else passed("log", "There is no log yet.")
    except database.Damaged as damage:
        old, new = (shlex.quote(f"{path}{ending}") for ending in ("", ".damaged"))
        fix = f"Run `mv {old} {new}` to keep it, and the next call begins a new one."
        yield finding("log", f"The database is damaged: {damage}.", fix)
    except Problem as problem:
        fix = "Put that right. Until then every tool call is denied."
        yield finding("log", f"bouncer {problem}.", fix)
    for kept in database.set_aside_from(path):
        advice = "`sqlite3 FILE .recover` may save its records. Delete it when you are done."
        yield note("log", f"A corrupt log was set aside as {kept}.", advice)


def _integrity(path: Path) -> CheckResult:
    uri = f"{path.absolute().as_uri()}?mode=rw"
    with (
        database.explained(path),
        closing(sqlite3.connect(uri, timeout=database.BUSY_SECONDS, uri=True)) as log,
    ):
        (version,) = log.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            message = f"{path} was written by a newer bouncer (schema {version})."
            return finding("log", message, "Upgrade this bouncer.")
        (verdict,) = log.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise database.Damaged(f"{path} is corrupt ({verdict.splitlines()[-1]})")
    return passed("log", f"{path} is sound.")
