"""The shared reader of persisted text, seen through the simplest guard."""

import pytest

from bouncer.core.calls import Kind
from bouncer.core.guards import review
from bouncer.core.redaction.term_store import TermStore
from bouncer.core.redaction.terms import TermStatus
from bouncer.core.settings.guards import NAMES
from bouncer.core.util import git
from tests.support.guards import EM

GUARDS = {"ascii-punctuation": True}


@pytest.mark.parametrize(
    "line",
    [
        "echo 'a @ b' > f",
        "printf '%s\\n' 'a @ b' >> f",
        "echo 'a @ b' | tee -a f > /dev/null",
        "cat > f <<'EOF'\na @ b\nEOF",
        "cat <<EOF | sudo tee f\n$USER @ b\nEOF",
        "cat header - > f <<< 'a @ b'",
        "{ echo one; echo 'a @ b'; } > f",
        'for x in 1 2; do echo "$x @"; done >> f',
        "text='a @ b'; echo \"$text\" > f",
        "bash -c 'echo a @ b > f'",
        "git apply <<'EOF'\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+a @ b\nEOF".replace("@@", "%%"),
        "git commit -m 'a @ b'",
        "git commit -am'a @ b'",
        "git -C sub commit -m one --message='a @ b'",
        "git commit -m \"$(cat <<'EOF'\nOne\n\na @ b\nEOF\n)\"",
        "git commit -F - <<'EOF'\na @ b\nEOF",
        "git commit -F saved.txt",
        "git commit -F - < saved.txt",
        "cat saved.txt | git commit -F -",
        'git commit -m "$(cat saved.txt)"',
        "git commit -F <(echo 'a @ b')",
        "git tag -a v1 -m 'a @ b'",
        "git merge topic -m 'a @ b'",
        "gh pr create --title 'a @ b' --body ok",
        "gh pr edit 1 --body-file saved.txt",
        "gh issue comment 1 -b 'a @ b'",
        "gh issue close 1 -c 'a @ b'",
        "gh release create v1 --notes-file saved.txt",
        "gh api repos/o/r/issues/1/comments -f body='a @ b'",
    ],
)
def test_text_that_a_line_persists(checker, world, line):
    world.write({"saved.txt": f"a {EM} b"})
    assert checker.shell(line.replace("@", EM))


@pytest.mark.parametrize(
    "line",
    [
        "echo 'a @ b'",
        "echo 'a @ b' > /dev/null",
        "echo 'a @ b' >&2",
        "echo 'a @ b' 2> errors",
        "grep -rn '@' . > hits.txt",
        "echo 'a @ b' | grep -c a > count",
        "{ echo 'a @ b' | wc -c; } > count",
        "sed -i 's/@/-/g' f",
        "git log --grep '@'",
        "git commit --dry-run -m 'a @ b'",
        "gh pr list --search '@'",
        "cat saved.txt > copy.txt",
        "git commit -F missing.txt",
        "echo plain > saved.txt && git commit -F saved.txt",
        "python3 - <<'EOF'\nprint('@' in open('f').read())\nEOF",
    ],
)
def test_text_that_a_line_only_carries(checker, world, line):
    world.write({"saved.txt": f"a {EM} b"})
    assert not checker.shell(line.replace("@", EM))


@pytest.mark.parametrize(
    ("old", "new", "fires"),
    [
        ("a", "a @ b", True),
        ("a @ b", "a @ b\nc @ d", True),
        ("a @ b", "a - b", False),
        ("a @ b", "a @ c", False),
        ("a @ b\nc", "  a @ b\nd", False),
    ],
)
def test_an_edit_is_judged_by_what_it_adds(checker, old, new, fires):
    assert bool(checker.edit("f.md", old.replace("@", EM), new.replace("@", EM))) is fires


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_written_anew_is_judged_by_its_new_lines(checker, world, encoding):
    (world.project / "f.md").write_bytes(f"a {EM} b\r\n".encode(encoding))
    assert not checker.write("f.md", f"a {EM} b\nmore\n")
    assert checker.write("f.md", f"c {EM} d\n")


@pytest.mark.parametrize("kind", [Kind.READ, Kind.SEARCH, Kind.MCP])
def test_a_read_never_fires(checker, kind):
    assert not checker.rule(kind, f'{{"pattern": "{EM}"}}')


@pytest.mark.parametrize(
    ("line", "is_slow"),
    [
        ("git status && git diff | tail", False),
        ("cd web && make 2>&1 > log", False),
        ("echo a > b", True),
        ("git commit --amend", True),
        ("git co main", True),
    ],
)
def test_only_what_needs_git_or_whole_files_leaves_the_loop(checker, line, is_slow):
    checker.switch(dict.fromkeys(NAMES, True))
    checker.shell(line)
    assert leaves_the_loop(checker) == is_slow


def test_a_commit_leaves_the_loop_where_terms_hold_though_no_guard_is_on(checker):
    checker.switch(dict.fromkeys(NAMES, False))
    checker.world.commit({"a.py": ""})
    checker.shell("git commit --amend")
    assert not leaves_the_loop(checker)
    TermStore.of(git.find(str(checker.world.project))).put("Acme Corp", TermStatus.BLOCKED)
    assert leaves_the_loop(checker)


def leaves_the_loop(checker):
    folders = checker.world.folders
    return review.is_slow(checker.call, checker.ruling.steps, checker.policy, folders)
