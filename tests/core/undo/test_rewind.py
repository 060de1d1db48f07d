"""What a rewind puts back, what it leaves, and what it says first."""

import time

import pytest

from bouncer.core.errors import Problem
from bouncer.core.observe.made import birth
from tests.support.waiting import eventually

GIT_STATE = (
    "git status -sb; git ls-files -sv; git for-each-ref; git stash list --format='%H %gs';"
    " git log --oneline; git fsck --no-dangling --no-reflogs"
)
PRUNE = "git reflog expire --expire=now --all; git gc -q --prune=now"
STASHES = "for n in 1 2 3; do echo $n >a; git stash -qm $n; done"


@pytest.mark.parametrize(
    ("work", "calls"),
    [
        (STASHES, ["git stash drop -q stash@{1}", "git stash pop -q; git stash -qm new"]),
        ("echo n >n; git add -N n; git update-index --skip-worktree b", ["git read-tree --empty"]),
        (
            "git switch -qc t; git commit -qm t --allow-empty; git tag -am v v; git switch -q -",
            ["git branch -qD t; git tag -d v", PRUNE],
        ),
        ("echo 2 >a", ["git commit -qam two", "rm -rf .git", "git init -q; git add ."]),
        (f"{STASHES}; git gc -q", ["rm .git/packed-refs"]),
        ("echo 2 >a; git add a", [": >.git/index"]),
        (
            "git config core.splitIndex true; git config splitIndex.sharedIndexExpire now;"
            " git add .",
            ["touch d e f g h; git add ."],
        ),
        ("git commit -qm two --allow-empty", ["git rev-parse @ >.git/shallow"]),
        ("git gc -q", ["rm -rf .git/*"]),
        ("rm -rf .git; git init -q", ["git add .; git commit -qm first"]),
        ("git branch x/y", ["git branch -qD x/y; git branch x; git init -q in; touch in/file"]),
    ],
)
async def test_gits_rarer_states_come_back_and_go_again(repository, work, calls):
    def state():
        return repository.tree(), repository.sh(f"({GIT_STATE}) 2>&1; true")

    repository.sh(work)
    before = state()
    await repository.agent().turn_of(*calls)
    after = state()
    assert not repository.rewind().conflicts
    assert state() == before
    repository.redo()
    assert state()[0] == after[0]
    repository.rewind()
    assert state() == before


async def test_nothing_is_written_through_a_link_that_has_replaced_a_folder(repository, world):
    await repository.agent().turn_of("echo agent >src/c")
    repository.sh("mv src ../elsewhere; ln -s ../elsewhere src")
    assert repository.rewind().unrestorable == ["src/c (src is no longer a folder)"]
    assert (world.home / "elsewhere/c").read_text() == "agent\n"


async def test_a_folder_of_the_agents_stays_if_the_person_has_used_it(project):
    await project.agent().turn_of("mkdir -p used/deep unused; touch used/deep/agent unused/agent")
    project.sh("touch used/mine")
    assert project.rewind().kept == ["used/mine"]
    assert sorted(project.tree()) == ["used", "used/mine"]


async def test_a_project_that_was_deleted_whole_comes_back(repository):
    before = repository.tree()
    await repository.agent().turn_of("rm -rf ../project")
    repository.rewind()
    assert repository.tree() == before
    assert repository.sh("git status -s; git log --format=%s") == b"one\n"


async def test_it_warns_of_pushed_commits_and_of_a_session_at_work(repository):
    repository.sh("git init -q --bare ../remote; git remote add origin ../remote")
    agent = repository.agent()
    await agent.prompt()
    await agent.run(
        "git commit -qm two --allow-empty; git push -q origin main; git commit -qm 3 --allow-empty"
    )
    working, pushed = repository.rewind().warnings
    assert "still working" in working
    assert pushed.startswith("1 commit that this takes off branch main was already pushed.")
    assert repository.sh("git log --format=%s origin/main") == b"two\none\n"


async def test_a_plan_that_is_out_of_date_is_refused(repository):
    agent = repository.agent()
    await agent.prompt()
    await agent.run("echo agent >a")
    for meanwhile, why in ((agent.run("rm b"), "look again"), (None, "new conflict: a")):
        shown = repository.rewinder.plan(repository.root)
        if meanwhile:
            await meanwhile
        else:
            repository.sh("echo mine >a")
        before = repository.tree()
        with pytest.raises(Problem, match=why):
            repository.rewinder.apply(shown)
        assert repository.tree() == before


async def test_every_session_in_the_project_is_told_once(repository):
    agent, other = repository.agent(), repository.agent("other")
    await agent.turn_of("rm a; touch 'new\nline'")
    reading = await other.begin("cat a")
    await other.prompt()
    repository.rewind()
    for note in (await agent.prompt(), await other.finish(reading)):
        assert 'These files were rewound: "a", "new\\nline".' in note
    assert not await agent.prompt()


async def test_the_commands_list_compare_and_refuse_clearly(repository):
    agent = repository.agent()
    await agent.turn_of("printf '\\tx\\033[2J\\n' >a; chmod 755 b")
    await agent.turn_of("echo 2 >src/c; echo KEY=hidden >.env")
    newest = repository.bouncer("diff").stdout
    assert "+++ b/.env\nA rule guards" in newest
    assert "hidden" not in newest
    first = repository.timeline.turns[0].id
    shown = repository.bouncer("diff", first[:6]).stdout
    assert "2 files +1 -1" in shown
    assert "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+\tx\\x1b[2J\n" in shown
    assert "Its mode went from -rw-r--r-- to -rwxr-xr-x." in shown
    for args, why in (
        (["rewind"], "--yes confirms"),
        (["rewind", "nothing"], "no turn or call 'nothing'"),
        (["rewind", "--path", "../x"], "is not in the project"),
        (["rewind", "--path", "unchanged"], "changed that path"),
        (["rewind", "--redo"], "no rewind to take back"),
        (["rewind", "--list", "--redo"], "go alone"),
    ):
        refused = repository.bouncer(*args, stdin="n\n")
        assert refused.exit_code and why in refused.stderr
    assert '"done": false' in repository.bouncer("rewind", "--json").stdout
    assert repository.text("src/c") == "2\n"
    assert (
        "and 1 later turn: restores 3 files, removes 1 file."
        in repository.bouncer("rewind", first, "-y").stdout
    )
    assert repository.bouncer("rewind", "--list").stdout.count("(rewound)") == 2


async def test_what_may_be_the_only_copy_is_never_removed(repository, world):
    if not birth(f"{repository.root}/a"):
        pytest.skip("this file system keeps no birth times")
    agent = repository.agent()
    await agent.turn_of("touch first")
    repository.configure("max_ignored_mb = 1")
    repository.sh("printf 'logs\\n*.bin' >.gitignore; head -c 2000000 /dev/urandom >big.bin")
    repository.sh("mkdir logs; echo log >logs/audit; echo only >../thesis; git init -q ../lib")
    await eventually(lambda: time.time() > birth(f"{world.home}/lib") + 0.1)
    await agent.turn_of(
        "mv logs old; mv ../thesis ../lib .; mv a c; echo more >>c; cp -p b d; cp -r src copy",
        "sed -i s/o/O/ thesis; rm -r copy; mv src copy; git checkout src",
        "gzip big.bin",
    )
    plan = repository.rewind(repository.timeline.turns[0])
    named = sorted(line.split()[0] for line in plan.unrestorable)
    assert named == ["big.bin", "big.bin.gz", "lib", "logs", "old", "thesis"]
    assert [file.name for file in plan.files] == ["a", "c", "copy/c", "d", "first"]
    assert repository.sh("cat thesis old/audit; ls lib/.git/HEAD") == b"Only\nlog\nlib/.git/HEAD\n"


async def test_a_branch_that_is_checked_out_outside_is_named_and_left(repository):
    repository.sh("git branch f; git commit -qm two --allow-empty")
    await repository.agent().turn_of("git worktree add -q ../other -B f main; git branch mine")
    repository.sh("git worktree add -q ../third mine")
    left = repository.rewind().unrestorable
    assert [line.partition(" (it is checked out outside")[0] for line in left] == [
        "branch f",
        "branch mine",
    ]


async def test_a_step_that_failed_is_tried_again_before_the_turn_before(repository):
    agent = repository.agent()
    await agent.turn_of("touch earlier")
    await agent.turn_of("git commit -qm two --allow-empty")
    repository.sh("touch .git/refs/heads/main.lock")
    assert "tries them again" in repository.bouncer("rewind", "--yes").stderr
    repository.sh("rm .git/refs/heads/main.lock")
    assert repository.bouncer("rewind", "--yes").exit_code == 0
    assert repository.sh("git log --format=%s; ls earlier") == b"one\nearlier\n"


async def test_undo_does_not_claim_what_it_could_not_restore(repository):
    repository.configure("max_call_mb = 0.001")
    repository.sh("head -c 2000 /dev/zero >big")
    await repository.agent().turn_of("rm big")
    refused = repository.bouncer("undo", "--yes")
    assert (refused.exit_code, "nothing can be restored" in refused.stderr) == (1, True)
