"""The store's limits on size and age."""

from contextlib import closing

import pytest
import time_machine

from bouncer.core.errors import Problem
from bouncer.core.undo.checkpoints.journal import Journal
from bouncer.core.undo.thinning import tidy

REWRITE = "head -c 300000 /dev/urandom >file"
DAY = 86_400


async def tidy_under(project, setting):
    await project.undo.close()
    project.configure(setting)
    tidy(project.store, project.policy.settings.undo)


def let_pass(project, seconds):
    with closing(Journal(project.store)) as journal, journal.writing() as tables:
        tables.run("UPDATE clock SET elapsed = elapsed + ?", [seconds])


async def test_old_calls_go_first_and_turns_last(project):
    project.sh(REWRITE)
    starts = []
    for _ in range(3):
        starts.append(project.tree())
        await project.agent().turn_of(REWRITE, REWRITE, REWRITE)

    await tidy_under(project, "max_total_mb = 2.5")
    assert project.store.size() < 2_500_000
    oldest, _, newest = project.timeline.turns
    assert "earlier version" in project.rewinder.plan(project.root, oldest.calls[1].id).warnings[0]
    assert not project.rewinder.plan(project.root, newest.calls[1].id).warnings
    project.rewind(oldest)
    assert project.tree() == starts[0]
    project.redo()

    await project.agent().turn_of(REWRITE)
    await tidy_under(project, "max_total_mb = 1")
    assert project.store.size() < 1_000_000
    assert not project.rewind().unrestorable
    with pytest.raises(Problem, match="no turn left"):
        project.rewind()


async def test_age_is_counted_on_a_clock_that_nobody_can_set(project, world):
    world.write({"../outside": "1"})
    agent = project.agent()
    await agent.turn_of("touch old")
    await agent.run("true", seen_as="rm ../outside")
    for days in (400, -400):
        with time_machine.travel(project.newest().time + days * DAY):
            await tidy_under(project, "")
    let_pass(project, 5 * DAY)
    await agent.turn_of("touch new")
    await tidy_under(project, "")
    assert (len(project.timeline.turns), len(project.store.snapshots())) == (2, 1)

    let_pass(project, 3 * DAY)
    await tidy_under(project, "")
    assert [file.name for turn in project.timeline.turns for file in turn.files] == ["new"]
    assert not project.store.snapshots()
    project.rewind()
    let_pass(project, 8 * DAY)
    await tidy_under(project, "")
    assert not list(project.store.path.glob("notes/*"))
    assert not (project.rewinder.roots() or project.store.sizes())


async def test_an_idle_project_makes_room_for_one_in_use(project, world):
    project.configure("max_total_mb = 1")
    for name in ("oldest", "older", "new"):
        project.sh(f"mkdir ../{name}; cd ../{name}; {REWRITE}")
        agent = project.agent(name, world.home / name)
        await agent.prompt()
        assert not agent.gaps
        let_pass(project, DAY)
    await tidy_under(project, "max_total_mb = 0.9")
    assert project.rewinder.roots() == [f"{world.home}/new", f"{world.home}/older"]
