"""What is saved, within which limits, and what an undo does about newer work."""

import os
import resource
import signal
import stat
import subprocess
import sys
from dataclasses import replace

import pytest

from bouncer.core.calls import FileChange, Kind
from bouncer.core.effects.file_tools import steps_of_file_tool
from bouncer.core.errors import Problem
from bouncer.core.undo.plan import SnapshotScope
from bouncer.core.undo.restore import restore
from bouncer.core.undo.restore_plan import compare
from bouncer.core.undo.save import save
from bouncer.core.undo.service import SnapshotFailed
from bouncer.core.undo.snapshot import Snapshot
from bouncer.core.undo.thinning import tidy
from tests.support.ruling import call_of
from tests.support.waiting import until


def text(sandbox, name):
    return (sandbox.project / name).read_text()


async def test_it_works_without_a_repository_and_is_private(sandbox, world):
    world.write({"notes/a": "one\r\n", "notes/.gitattributes": "* text eol=lf ident\n"})
    world.write({"../.gitconfig": "[core]\nautocrlf = true\nsharedRepository = all\n"})
    before = sandbox.tree()
    await sandbox.destroy("rm -r notes")
    sandbox.restore()
    assert sandbox.tree() == before
    paths = [sandbox.store.path.parent, *sandbox.store.path.parent.rglob("*")]
    assert not [path for path in paths if path.stat().st_mode & 0o077]


async def test_a_deleted_repository_comes_back_whole(sandbox):
    sandbox.sh("git init -q inner && cd inner && echo 1 >a && git add a && git commit -qm one")
    await sandbox.destroy("rm -rf inner")
    sandbox.restore()
    assert sandbox.sh("cd inner && git fsck && git log --format=%s && git status -s") == b"one\n"


async def test_of_ignored_files_it_keeps_the_small_and_the_sensitive(sandbox, world):
    sandbox.configure("max_ignored_mb = 0.001")
    world.commit({".gitignore": "*.log\n.env\nnode_modules/\n"})
    large = "x" * 2000
    world.write({"app/.env": large, "app/small.log": "x", "app/large.log": large})
    world.write({"app/node_modules/a/index.js": "x", "app/build/notes": "not ignored"})
    assert sandbox.preview("rm -r app").promise == (
        "Can be partly undone: 1 file would pass the limit of 0.001 MB for one file (large.log);"
        " build output, caches, logs and temp files are not saved"
    )
    await sandbox.destroy("rm -r app")
    assert "Not in the snapshot: 1 file" in sandbox.restore().warnings[0]
    kept = {name for name, (mode, _) in sandbox.tree().items() if stat.S_ISREG(mode)}
    assert kept == {".gitignore", "app/.env", "app/small.log", "app/build/notes"}


async def test_over_the_limit_uncommitted_work_goes_first(sandbox, world):
    sandbox.configure("max_call_mb = 0.001")
    world.commit({"src/committed": "x" * 500})
    world.write({"src/work": "y" * 900})
    assert "partly undone: 1 file would pass the limit" in sandbox.preview("rm -r src").promise
    await sandbox.destroy("rm -r src")
    sandbox.restore()
    assert os.listdir(sandbox.project / "src") == ["work"]


@pytest.mark.parametrize(
    ("command", "is_saved"),
    [
        ("rm a", True),
        ("mv b a", True),
        ("cp b a", True),
        ("mv b c", False),
        ("echo x > a", True),
        ("> a", True),
        ("{ echo x; } > a", True),
        ("echo x >> a; ls > new 2> /dev/null", False),
        ("sed -i s/a/b/ b", True),
        ("rm ../../scratch", False),
        ("rm -rf node_modules", False),
        ("find . -name node_modules -exec rm -r {} +", False),
    ],
)
async def test_a_quiet_call_is_saved_only_if_it_destroys_work(sandbox, command, is_saved):
    sandbox.world.write(dict.fromkeys(["a", "b", "node_modules/x", "../../scratch"], "text"))
    call, steps = sandbox.read(command, env={"TMPDIR": str(sandbox.world.root)})
    assert bool(await sandbox.save_call(call, steps, is_quiet=True)) is is_saved


async def test_a_patchs_deletion_is_a_plain_rm(sandbox, world):
    world.write({"a": "text"})
    changes = (FileChange(str(sandbox.project / "a"), is_deletion=True),)
    call = call_of("a", Kind.PATCH, home=world.home, cwd=sandbox.project, changes=changes)
    assert await sandbox.save_call(call, steps_of_file_tool(call), is_quiet=True)


async def test_newer_work_is_named_and_saved(sandbox, world):
    world.write({"src/a": "old", "src/b": "old", "src/c/d": "old", "elsewhere/d": "safe"})
    await sandbox.destroy("rm -r src")
    world.write({"src/a": "newer", "src/b/inner": "newer", "src/other": "stays"})
    (sandbox.project / "src/c").symlink_to("../elsewhere")
    newer = sandbox.tree()
    assert [each.split()[0] for each in sandbox.restore().conflicts] == [
        "src/a",
        "src/b/inner",
        "src/c",
    ]
    names = ("src/a", "src/b", "src/c/d", "src/other", "elsewhere/d")
    assert [text(sandbox, name) for name in names] == ["old", "old", "old", "stays", "safe"]
    assert not sandbox.restore().conflicts
    assert sandbox.tree() == newer


async def test_work_done_while_the_person_reads_stops_the_undo(sandbox, world):
    world.write({"a": "old"})
    await sandbox.destroy("rm a")
    shown = sandbox.compare()
    world.write({"a": "newer"})
    with pytest.raises(Problem, match="new conflict: a"):
        restore(sandbox.store, shown)
    assert text(sandbox, "a") == "newer"


async def test_later_commits_and_staging_are_named_or_left_alone(sandbox):
    sandbox.sh("git init -qb main; for n in 1 2; do echo $n >a; git add a; git commit -qm $n; done")
    await sandbox.destroy("git reset -q --hard @~1")
    sandbox.sh("git commit -qm later --allow-empty && echo b >b && git add b")
    (conflict,) = sandbox.restore().conflicts
    assert conflict.startswith("refs/heads/main (has moved")
    assert sandbox.sh("git log -1 --format=%s; git status -s") == b"2\nA  b\n"
    sandbox.sh("git reflog expire --expire=now --all && git gc -q --prune=now")
    sandbox.restore()
    assert sandbox.sh("git log -1 --format=%s") == b"later\n"


async def test_a_merge_with_conflicts_comes_back(sandbox):
    commit = "echo {0} >a; git add a; git commit -qm {0}".format
    sandbox.sh(f"git init -qb main; {commit(1)}; git branch side; {commit(2)}")
    sandbox.sh(f"git checkout -q side; {commit(3)}; ! git merge main")
    before = sandbox.sh("git status; cat a")
    await sandbox.destroy("git reset --hard")
    sandbox.restore()
    assert sandbox.sh("git status; cat a") == before


@pytest.mark.parametrize(
    ("work", "command"),
    [
        ("chmod +x a", "git checkout -- a"),
        ("git mv a b", "git reset --hard"),
        ("echo 2 >b; git add -N b", "git reset --hard"),
        ("git checkout -q --detach; git commit -qm two --allow-empty", "git reset --hard @^"),
        ("git tag -am first v1", "git tag -d v1"),
        ("git worktree add -q w; echo 2 >w/a", "git worktree remove --force w"),
    ],
)
async def test_gits_rarer_states_come_back(sandbox, work, command):
    sandbox.sh(f"git init -q; echo 1 >a; git add a; git commit -qm one; {work}")
    state = "git status -sb; git show-ref --head; git worktree list"
    before = sandbox.tree(), sandbox.sh(state)
    await sandbox.destroy(command)
    sandbox.restore()
    assert (sandbox.tree(), sandbox.sh(state)) == before


async def test_a_file_and_a_folder_may_swap_places(sandbox):
    sandbox.sh("git init -q; mkdir d; echo 1 >d/a; echo 2 >f; git add .; git commit -qm one")
    sandbox.sh("rm -r d f; echo work >d; mkdir f; echo work >f/inner")
    before = sandbox.tree()
    assert sandbox.preview("git reset --hard").as_json()["unrecoverable_files"] == ["d", "f/inner"]
    await sandbox.destroy("git reset --hard")
    assert not sandbox.restore().conflicts
    assert sandbox.tree() == before


async def test_the_same_content_is_stored_once(sandbox):
    (sandbox.project / "big").write_bytes(os.urandom(2_000_000))
    for _ in range(3):
        await sandbox.save("rm big")
    assert len(sandbox.store.snapshots()) == 3
    assert sandbox.store.size() < 2_100_000


def test_the_oldest_of_too_many_go_and_free_their_space(sandbox):
    sandbox.configure("max_total_mb = 0.4")
    path = sandbox.project / "file"
    for name, days in (("oldest", 8), ("surplus", 3), ("too", 2), ("kept", 1), ("newest", 0)):
        path.write_bytes(os.urandom(100_000))
        snapshot = Snapshot(name, str(sandbox.project), "rm file", "")
        save(
            sandbox.store,
            replace(snapshot, time=snapshot.time - days * 86_400),
            SnapshotScope({str(path): ""}),
        )
    content = path.read_bytes()
    path.unlink()
    tidy(sandbox.store, sandbox.policy.settings.undo)
    assert [snapshot.call for snapshot in sandbox.store.snapshots()] == ["newest", "kept"]
    assert sandbox.store.size() < 320_000
    sandbox.restore()
    assert path.read_bytes() == content


STALLS = """
import time
from bouncer.core.util.folders import Folders
from bouncer.core.undo.store import SnapshotStore
with SnapshotStore(Folders.from_environment()).writing() as writer:
    writer.add_bytes(bytes(3_000_000))
    time.sleep(60)
"""


async def test_a_killed_snapshot_harms_no_other(sandbox, world):
    world.write({"a": "first", "b": "second"})
    await sandbox.destroy("rm a")
    saver = world.spawn([sys.executable, "-c", STALLS], start_new_session=True)
    until(lambda: list(sandbox.store.path.glob("objects/pack/tmp_*")))
    os.killpg(saver.pid, signal.SIGKILL)
    saver.wait()
    assert len(sandbox.store.snapshots()) == 1
    sandbox.restore()
    await sandbox.destroy("rm b")
    sandbox.restore()
    assert (text(sandbox, "a"), text(sandbox, "b")) == ("first", "second")
    assert not list(sandbox.store.path.glob("objects/pack/tmp_*"))
    subprocess.run(["git", "-C", sandbox.store.path, "fsck", "--strict"], check=True)


@pytest.fixture
def full_disk():
    """Gives a switch. As on a full disk, a write fails part of the way through."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    yield lambda is_full: resource.setrlimit(
        resource.RLIMIT_FSIZE, (5_000_000 if is_full else limits[0], limits[1])
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)


async def test_a_full_disk_breaks_the_promise_and_nothing_else(sandbox, full_disk):
    (sandbox.project / "big").write_bytes(content := os.urandom(6_000_000))
    full_disk(True)
    with pytest.raises(SnapshotFailed, match="fast-import failed"):
        await sandbox.save("rm big")
    await sandbox.undo.close()
    assert "snapshot_failed" in await sandbox.save("rm big", is_quiet=True)
    assert sandbox.notices.take()[0].is_problem
    assert (sandbox.store.snapshots(), sandbox.store.sizes()) == ([], {})
    assert not list(sandbox.store.path.glob("objects/pack/*"))
    full_disk(False)
    await sandbox.destroy("rm big")
    full_disk(True)
    with pytest.raises(Problem, match="stopped part of the way"):
        sandbox.restore()
    assert os.listdir(sandbox.project) == []
    full_disk(False)
    restore(sandbox.store, compare(sandbox.store, sandbox.store.snapshots()[-1]))
    assert (sandbox.project / "big").read_bytes() == content


async def test_a_snapshot_that_holds_less_than_was_shown_has_failed(sandbox, world):
    sandbox.configure("max_call_mb = 0.001")
    world.write({"src/a": "small"})
    sandbox.undo.promise("1", sandbox.preview("rm -r src"))
    world.write({"src/b": "x" * 2000})
    with pytest.raises(SnapshotFailed, match="1 file would pass the limit"):
        await sandbox.save("rm -r src", call_id="1")
    await sandbox.undo.close()
