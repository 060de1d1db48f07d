"""Random repositories, in which each kind of destructive command really runs and is undone."""

import os
import random
import stat
import sys

from bouncer.core.undo.plan import Coverage

NAMES = [
    *("a.txt", "b.txt", "c.py", "with space.txt", "-dash", ":colon", "star*.txt", "[id].txt"),
    *(
        'quo"te',
        "new\nline",
        "back\\slash",
        "tab\t.txt",
        "trailing ",
        "\u65e5\u672c.txt",
        ".hidden",
    ),
    *([os.fsdecode(b"latin\xe9.txt")] if sys.platform == "linux" else []),
]
FOLDERS = ["", "src", "src/deep er", "src/[slug]", "docs"]
ONE_OF_EACH_FAMILY = [
    "rm -rf src",
    "find . -name '*.txt' -not -path './docs/*' -delete",
    "mv src/anchor top; echo new > .gitattributes",
    "cp -r docs/. src",
    "git reset --hard HEAD~1 && git clean -fd && git branch -D side",
    "git checkout -- .",
    "git restore --source=HEAD~1 --staged --worktree .",
    "git stash drop stash@{1}",
]
VARIANTS = [
    "rm -f src/*.txt docs/*.txt top",
    "cd src && rm -rf ./* .hidden",
    "find src -mindepth 2 \\( -type l -o -size +0 -type f \\) -exec rm {} +",
    "find src docs -type f -print0 | xargs -0 rm",
    "echo new > top; echo more >> docs/absent.log; rm docs/absent.log",
    "git reset --hard",
    "git reset --hard :/one",
    "git checkout HEAD~1 -- src",
    "git checkout -f side",
    "git restore src",
    "git rm -rf src",
    "git clean -fd",
    "cd src && git clean -fdx",
    "git stash clear",
    "git branch -D side",
]


class Builder:
    def __init__(self, sandbox, seed):
        self.sandbox, self.random = sandbox, random.Random(seed)

    def build(self):
        # These would change bytes, if a snapshot let git apply them.
        self.sandbox.world.write(
            {".gitignore": "*.py\n", ".gitattributes": "*.none text eol=crlf\n"}
        )
        self.scatter(12)
        self.sandbox.sh(
            "git init -qb main && git add -Af && git commit -qm one && git checkout -qb side"
        )
        self.scatter(4)
        self.sandbox.sh("git add -Af && git commit -qm side && git checkout -q main")
        self.scatter(6)
        self.sandbox.sh("git add -Af && git commit -qm two && echo 1 >top && git stash -q")
        self.sandbox.sh("echo 2 >top && git stash -qm second")
        self.scatter(6)
        self.sandbox.sh("git add -A")
        self.scatter(10)
        (self.sandbox.project / "src/empty").mkdir(mode=0o750)

    def scatter(self, number):
        choose = self.random.choice
        names = [os.path.join(choose(FOLDERS), choose(NAMES)) for _ in range(number)]
        for name in ("top", "src/anchor", "docs/anchor", *names):
            path = self.sandbox.project / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            kind = choose(["file"] * 6 + ["link", "gone"]) if name in names else "file"
            if kind == "link" and not name.startswith("docs") and os.path.dirname(name) != "src":
                path.symlink_to(f"nowhere{self.random.random()}")
            elif kind != "gone":
                path.write_bytes(self.random.randbytes(self.random.randrange(9, 60)) + b"\r\n\0\n")
                path.chmod(choose([0o644, 0o644, 0o755, 0o600]))


def files(tree):
    return {name: content for name, (mode, content) in tree.items() if not stat.S_ISDIR(mode)}


def blobs(sandbox, listing, column):
    rows = (row.split(b"\t", 1) for row in sandbox.sh(listing).split(b"\0") if row)
    return {os.fsdecode(name): about.split()[column] for about, name in rows}


def uncommitted(sandbox):
    listing = sandbox.sh("git --no-optional-locks status -z -uall --ignored --no-renames")
    rows = [(row[:2], os.fsdecode(row[3:])) for row in listing.split(b"\0") if row]
    return {name for _, name in rows} - {name for status, name in rows if status == b"!!"}


async def check_round_trip(sandbox, command, seed):
    """The preview names what is lost, undo brings it back, and a second undo takes that back."""
    Builder(sandbox, f"{command} {seed}").build()
    tree, index, refs = sandbox.tree(), sandbox.index(), sandbox.refs()
    staged, committed = (
        blobs(sandbox, "git ls-files -sz", 1),
        blobs(sandbox, "git ls-tree -rz @", 2),
    )
    unsaved = uncommitted(sandbox)
    commits = set(sandbox.sh("git log --branches --format=%h").decode().split())

    preview = sandbox.preview(command)
    await sandbox.save(command)
    assert (sandbox.tree(), sandbox.index(), sandbox.refs()) == (tree, index, refs)
    sandbox.sh(command)

    tree_after, refs_after = sandbox.tree(), sandbox.refs()
    staged_after = blobs(sandbox, "git ls-files -sz", 1)
    before, after = files(tree), files(tree_after)
    lost = {name for name, content in before.items() if after.get(name) != content}
    lost -= {"src/anchor"} if command.startswith("mv") else set()
    unstaged = {
        n for n, blob in staged.items() if blob not in (committed.get(n), staged_after.get(n))
    }
    assert {os.path.relpath(i.path, sandbox.project) for i in preview.inventory.lost_files} == lost
    assert set(preview.as_json()["unrecoverable_files"]) == (lost & unsaved) | unstaged
    assert preview.counts()["bytes"] == sum(len(before[name]) for name in lost)
    commits -= set(sandbox.sh("git log --branches --format=%h").decode().split())
    assert {
        c.id for loss in preview.inventory.repositories.values() for c in loss.commits
    } == commits
    assert preview.plan.coverage is Coverage.FULL

    if any(word in command for word in ("reset", "stash", "branch", "--staged")):
        sandbox.sh("git reflog expire --expire=now HEAD main; git gc -q --prune=now")
    restoration = sandbox.restore()
    assert not [conflict for conflict in restoration.conflicts if "may have" not in conflict]
    assert (sandbox.tree(), sandbox.refs()) == (tree, refs)
    assert blobs(sandbox, "git ls-files -sz", 1) == staged
    assert sandbox.index() == index or staged_after == staged  # git itself refreshes its timestamps
    sandbox.sh("git fsck --no-dangling --no-reflogs")

    sandbox.restore()
    assert (sandbox.tree(), sandbox.refs()) == (tree_after, refs_after)
    assert blobs(sandbox, "git ls-files -sz", 1) == staged_after
