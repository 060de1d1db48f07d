"""A full disk blocks no quiet call, and what it kept from being saved never looks saved."""

import os
import re

from tests.support.mounts import fill, mount_small_disk, with_own_mounts
from tests.support.project_state import assert_state, state_of
from tests.support.turns import Session, listed_turns, prepare, rewind

LARGER_THAN_THE_DISK = 6_000_000


def start(world):
    """Return a session with one turn behind it, which saved the first draft of notes.md."""
    prepare(world)
    world.commit({"a.py": "a\n"})
    world.serve()
    agent = Session(world)
    with agent.turn("With room"):
        agent.write("notes.md", "first draft\n")
    return agent


def check_that_the_next_turn_is_whole(world, agent):
    world.write({"notes.md": "third draft\n"})
    before = state_of(world)
    with agent.turn("With room again"):
        agent.run_unseen("rm notes.md a.py; git add -A")
    assert_state(world, before, rewind(world))


@with_own_mounts
def test_a_file_that_does_not_fit_is_named_and_the_log_keeps_its_room(world):
    mount_small_disk(world.folders.data)
    agent = start(world)
    (world.project / "dump.bin").write_bytes(os.urandom(LARGER_THAN_THE_DISK))
    with agent.turn("Without room"):
        agent.run_unseen("echo b > b.py")
        report = world.run("doctor").stdout
        agent.run_unseen("rm dump.bin")

    done = world.run("rewind", "--yes")
    shown = done.stdout + done.stderr
    assert not (world.project / "dump.bin").exists()
    assert "dump.bin" in shown or "full" in shown, shown
    assert (world.project / "notes.md").exists(), f"it took the turn before instead:\n{shown}"
    check_that_the_next_turn_is_whole(world, agent)
    assert re.search(r"not saved.*disk.*dump\.bin", report), report


@with_own_mounts
def test_a_stale_checkpoint_is_not_passed_off_as_the_start_of_a_turn(world):
    world.folders.data.mkdir()
    mount_small_disk(world.folders.data / "undo")
    agent = start(world)
    fill(filler := world.folders.data / "undo/filler")
    world.write({"notes.md": "second draft, by the person\n"})
    with agent.turn("Without room"):
        agent.run_unseen("echo wrecked > notes.md")
        agent.write("b.py", "b\n")
    report = world.run("doctor").stdout

    unsaved = state_of(world)
    done = world.run("rewind", "--yes")
    assert done.returncode != 0, "with no room to save what it replaces, a rewind must refuse"
    assert "Traceback" not in done.stderr
    assert_state(world, unsaved, done.stdout + done.stderr)

    filler.unlink()
    shown = world.run("rewind").stdout
    assert "notes.md" not in shown or "conflict" in shown.lower(), shown
    check_that_the_next_turn_is_whole(world, agent)
    assert listed_turns(world)["With room"]["files"] == ["notes.md"]
    assert "so its turns can be rewound" not in report
    assert re.search(r"is full|No space|no room", report), report


@with_own_mounts
def test_a_rewind_names_what_the_projects_disk_has_no_room_for_and_can_be_run_again(world):
    mount_small_disk(world.project)
    agent = start(world)
    (world.project / "data.bin").write_bytes(os.urandom(2_000_000))
    before = state_of(world)
    with agent.turn("Free some room"):
        agent.run_unseen("echo gone > data.bin; rm a.py")
    fill(filler := world.project / "filler")
    os.truncate(filler, filler.stat().st_size - 500_000)

    done = world.run("rewind", "--yes")
    assert done.returncode != 0
    assert "data.bin (No space left on device)" in done.stdout, done.stdout + done.stderr
    assert (world.project / "data.bin").read_text() == "gone\n"
    filler.unlink()
    assert_state(world, before, rewind(world))
