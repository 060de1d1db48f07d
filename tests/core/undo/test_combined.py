"""What several calls would destroy together. No command in here is run."""

from bouncer.core.undo.combined import combine


def test_losses_are_counted_once_and_what_the_calls_do_to_each_other_is_unknown(sandbox, world):
    def together(*commands):
        return combine([sandbox.preview(command) for command in commands]).lines()

    world.commit({"src/a.py": "a", "src/b.py": "b", "keep.txt": "keep"})
    assert together("rm -rf src", "rm src/b.py") == ["Deletes 2 files (2 B); all committed"]
    assert together("mv keep.txt src/", "rm -rf src") == [
        "Deletes at least 2 files (2 B); those that were found are committed",
        "This preview is partial: one may move files to where another deletes",
    ]
    for text in ("one", "two"):
        world.write({"keep.txt": text})
        world.git("stash", "-q")
    headline, *_, last = together("git stash drop", "git stash drop")
    assert headline == "Drops 1 stash; what else it would destroy is unknown"
    assert "together may lose more commits or stashes" in last
