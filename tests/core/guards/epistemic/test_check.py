from datetime import date

import pytest

from bouncer.core.guards.epistemic import check as epistemic
from bouncer.core.guards.epistemic import evidence
from tests.support.guards import told

GUARDS = {"epistemic": True}

# What is written, how it is named in the block, and an output that shows it in another form.
SPECIFICS = [
    ("Needs httpx 0.27.2 or later.", "`0.27.2` (version)", "httpx-0.27.2.dist-info"),
    ("Added in v4.2.", "`4.2` (version)", "tool version 4.2.1"),
    ("Needs postgres 14.2 or later.", "`14.2` (version)", "psql 14.2"),
    ("Runs on Python 3.12.", "`3.12` (version)", "Python 3.12.4"),
    (
        "See https://docs.rs/tokio/latest/sync.",
        "(deep URL)",
        "<http://docs.rs/tokio/latest/sync/#x>",
    ),
    ("[Code](https://github.com/ann/tool)", "(deep URL)", "origin git@github.com:ann/tool.git"),
    ("Fixes CVE-2021-44228.", "`CVE-2021-44228` (CVE)", "cve-2021-44228"),
    ("A lookup takes 12 ms.", "`12 ms` (performance number)", "mean: 12.3ms"),
    ("It serves 10k req/s.", "`10k req/s` (performance number)", "10,000 requests per second"),
    ("It is 3x faster.", "`3x` (performance number)", "ran 3.02 times faster"),
    ("It cuts latency by 40%.", "`40%` (performance number)", "change: -40%"),
    ("Pass `--no-cache-dir` to it.", "`--no-cache-dir` (flag)", "  --no-cache-dir  Disable it"),
    ("Edit /etc/nginx/conf.d.", "`/etc/nginx/conf.d` (system path)", "/etc/nginx/conf.d/a.conf"),
    ("It reads ~/.config/tool/rc.", "(system path)", "/home/ann/.config/tool/rc"),
    ("Released on 2021-03-04.", "`2021-03-04` (date)", "Date: Thu Mar 4 10:11:12 2021 +0100"),
    ("Released on March 4, 2021.", "`March 4, 2021` (date)", "2021-03-04T10:11:12Z"),
    ("Since March 2021.", "`March 2021` (date)", "4 Mar 2021"),
    ("It costs $0.25 a run.", "`$0.25` (price)", "0.250 USD"),
    ("It costs $5 per month.", "`$5` (price)", "Basic: $5.00"),
    ("According to Gartner, it grows.", "`Gartner` (attribution)", "https://www.gartner.com/a"),
    ("Per Gartner, it grows.", "`Gartner` (attribution)", "Gartner"),
    ("A Stanford study found that it works.", "`Stanford` (attribution)", "Stanford"),
    ("As Donald Knuth said, wait.", "`Donald Knuth` (attribution)", "by D. Knuth"),
    ("It was created by Stephen Hawking.", "`Stephen Hawking` (attribution)", "S. Hawking"),
    ("It was created by Guido van Rossum.", "`Guido van Rossum` (attribution)", "G. Rossum"),
    ("Redis, created by Salvatore Sanfilippo, is fast.", "(attribution)", "Sanfilippo"),
    ("Created by Émile Zola", "`Émile Zola` (attribution)", "Zola"),
    ("Coined by Karel Čapek.", "`Karel Čapek` (attribution)", "K. Čapek"),
    ("Written by Tim O'Reilly.", "`Tim O'Reilly` (attribution)", "O'Reilly"),
    ("Lisp was invented by J. McCarthy.", "`J. McCarthy` (attribution)", "McCarthy"),
    ("A tool created by @octocat.", "`@octocat` (attribution)", "github.com/octocat/a"),
    ("React was originally created by Facebook.", "`Facebook` (attribution)", "Facebook"),
    ("It is maintained by the Rust team.", "`Rust` (attribution)", "Rust"),
    ("Written by **Ann Lee**.", "`Ann Lee` (attribution)", "Author: Ann Lee <a@b.c>"),
    ("It is maintained\nby the Apache Foundation.", "(attribution)", "The Apache Foundation"),
    ("A tool developed in 1999 by [Initech](x).", "`Initech` (attribution)", "(c) Initech"),
]


def show(checker, text):
    checker.memory[epistemic.SEEN] = dict.fromkeys(map(evidence.digest, evidence.in_text(text)))


@pytest.mark.parametrize(("text", "named", "output"), SPECIFICS)
def test_a_specific_fires_until_it_is_seen(checker, text, named, output):
    assert named in told(checker.write("notes.md", text))
    assert not checker.write("main.py", f"# {text}") or "CVE" in text
    for shown in (text, output):
        show(checker, shown)
        assert not checker.write("notes.md", text)


@pytest.mark.parametrize(
    ("seen", "written"),
    [("1.2.30", "v1.2.3"), ("11.2.3", "v1.2.3"), ("--force-all", "--force"), ("112 ms", "12 ms")],
)
def test_a_lookalike_is_no_sighting(checker, seen, written):
    show(checker, seen)
    assert checker.write("notes.md", written)


@pytest.mark.parametrize(
    "text",
    [
        "See section 3.2.1, and Figure 2.1.\n\n## 1.2.3 Details",
        "The ratio is 0.75, at 192.168.1.10.",
        "Under the Apache License, Version 2.0.",
        "See https://python.org/, http://localhost:8000/api/v1 and https://x.io/users/{id}.",
        "The timeout is 500 ms, and 80% of the tests pass on a 2x screen.",
        "Use --help -- or read src/etc/notes and /api/users.",
        "The script takes $1 and ${2}.",
        "The error says so. Profiling found that it is slow. It said no.",
        "The folder is created by CMake, sorted by Name, and was written by the Makefile.",
        "The error introduced by PR 12 is fixed.",
        "Changes made by Prettier are ignored.",
        "Objects created by FooFactory are cached.",
        "Hooks created by React Query are cached.",
        "The index is maintained by SQLite.",
        "Tests are discovered by Pytest.",
        "The token is automatically created by GitHub Actions.",
        "The tag was created by GitHub Actions. The lock file was written by Poetry.",
        "It is then built by Apache Maven, with a config created by @babel/core.",
        "Created by default, or made by `Factory`. Written by Claude Code.",
        "Co-Authored-By: Claude Opus 4.5 <noreply@example.com>",
        "```sh\ncurl --retry 3 https://x.io/a/b > /etc/x/y  # v1.2.3\n```",
        "Needs httpx 0.27.2 (Unverified).",
        "From memory, it takes 12 ms.",
        f"Written on {date.today()}.",
    ],
)
def test_prose_that_claims_nothing_unseen(checker, text):
    assert not checker.write("notes.md", text)


@pytest.mark.parametrize(("gap", "fires"), [(160, False), (175, True)])
def test_a_label_reaches_160_characters(checker, gap, fires):
    assert bool(checker.write("notes.md", "v1.2.3" + " " * gap + "unverified")) is fires


@pytest.mark.parametrize(
    ("name", "text", "fires"),
    [
        ("requirements.txt", "httpx==0.27", True),
        ("package.json", '{"dependencies": {"left-pad": "^1.3.0"}}', True),
        ("Cargo.toml", 'serde = { version = "1.0" }', True),
        ("go.mod", "require example.org/x v1.2.3", True),
        ("Dockerfile", "FROM python:3.12", True),
        ("setup.sh", "pip install httpx==0.27", True),
        ("main.py", 'NEEDS = ["httpx==0.27.2"]', True),
        ("main.py", "# see CVE-2021-44228", True),
        ("notes.md", "```\nnpm i left-pad@1.3.0\n```", True),
        ("package.json", '{\n  "version": "1.0.0"\n}', False),
        ("main.py", '__version__ = "1.2.3"\nassert x==1.5 and y >= 2.5', False),
        ("package-lock.json", '"a": "^1.3.0" CVE-2021-44228', False),
        ("node_modules/a/README.md", "v1.2.3", False),
        ("build/notes.md", "v1.2.3", False),
        ("/tmp/scratch-notes.md", "v1.2.3", False),
    ],
)
def test_what_fires_where(checker, name, text, fires):
    assert bool(checker.write(name, text)) is fires


def test_a_message_counts_though_its_file_is_a_temp_file(checker):
    assert checker.shell("echo 'Bump to v1.2.3' > /tmp/message && git commit -F /tmp/message")


def test_the_exits_come_in_order(checker):
    reason = told(checker.write("notes.md", "It does 40 MB/s."))
    assert reason.index("Verify") < reason.index("Label") < reason.index("Drop")
    assert "premises" not in reason


def test_a_derived_figure_gets_other_advice(checker):
    assert "premises" in told(checker.write("a.md", "It is one disk, so it tops out at 40 MB/s."))
