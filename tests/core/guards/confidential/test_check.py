import pytest

from bouncer.core.calls import Level
from bouncer.core.errors import Problem
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.redaction.term_store import stores_for
from bouncer.core.redaction.terms import Terms, TermStatus
from tests.support.guards import told

GUARDS = {}
"""Terms hold with the guard off."""


@pytest.fixture
def stores(world):
    world.commit({"old.txt": "Zorblax was here\n", "f.txt": "one\n", ".gitignore": "ignored\n"})
    stores = stores_for(str(world.project), world.folders)
    stores[-1].put("Zorblax", TermStatus.BLOCKED)
    return stores


@pytest.mark.parametrize(
    ("term", "text", "redacted"),
    [
        ("Zorblax", "ZORBLAX, myzorblaxes", "#, my#es"),
        ("Blue Heron", "blue_heron BlueHeron blue\n  heron", "# # #"),
        (
            "Acme",
            "acmeClient ACME_KEY getAcme ACMEClient a\\nacme",
            "#Client #_KEY get# #Client a\\n#",
        ),
        ("Ann", "planning annual ANNEX", "planning annual ANNEX"),
        ("Stra\u00dfe", "\u00df STRASSE stra\u00dfe!", "\u00df # #!"),
        ("Ren\u00e9e", "RENE\u0301E", "#"),
        ("a+b (x)", "A+B (X) aab x", "# aab x"),
        ("\u682a\u5f0f", "\u306e\u682a\u5f0f\u4f1a", "\u306e#\u4f1a"),
    ],
)
def test_how_a_term_is_found(term, text, redacted):
    assert Redactor(Terms((term,))).redact(text) == redacted.replace("#", "[REDACTED]")


def test_an_allowed_term_excuses_a_blocked_one_inside_it():
    assert (
        Redactor(Terms(("Intel",), ("intelligent",))).redact("Intelligent intel")
        == "Intelligent [REDACTED]"
    )


def test_writes(checker, stores, world):
    reason = told(checker.write("a.py", "# Built for ZORBLAX in May, and " + "x" * 9 + " zorblax"))
    assert "# Built for [REDACTED] in May" in reason
    assert "zorb" not in reason.lower()
    assert "zorb" not in told(checker.write("zorblax/a.py", "x")).lower() != ""
    assert checker.shell("echo zorblax >> a.py")
    assert checker.shell("git commit -m 'For Zorblax'")
    assert not checker.edit("old.txt", "Zorblax was", "CLIENT was")
    assert not checker.write(str(world.home / "private.md"), "Zorblax")


@pytest.mark.parametrize(
    "line",
    [
        "grep -ri zorblax . > hits",
        "git log -S Zorblax",
        "sed -i s/Zorblax/CLIENT/ old.txt",
        "git filter-repo --replace-text <(echo 'Zorblax==>CLIENT')",
        "echo 'Zorblax==>CLIENT' > rules && git filter-repo --replace-text rules",
    ],
)
def test_searching_and_scrubbing_pass(checker, stores, line):
    assert not checker.shell(line)


@pytest.mark.parametrize(
    ("name", "is_staged", "line", "fires"),
    [
        ("f.txt", True, "git commit -m x", True),
        ("f.txt", False, "git commit -m x", False),
        ("f.txt", False, "git commit -am x", True),
        ("f.txt", False, "git commit -m x f.txt", True),
        ("f.txt", True, "git commit -m x old.txt", False),
        ("f.txt", True, "git restore --staged f.txt && git commit -m x", False),
        ("f.txt", True, "echo clean > f.txt && git commit -am x", False),
        ("new dir/n", False, "git commit -am x", False),
        ("new dir/n", False, "git add -A && git commit -m x", True),
        ("new dir/n", False, "cd 'new dir' && git add n && git commit -m x", True),
        ("new dir/n", False, "git add $(ls) && git commit -m x", True),
        ("new dir/n", False, "git add old.txt && git commit -m x", False),
        ("new dir/n", False, "git commit -m x && git add .", False),
        ("ignored", False, "git add . && git commit -m x", False),
        ("ignored", False, "git add -f ignored && git commit -m x", True),
    ],
)
def test_the_diff_about_to_be_committed(checker, stores, world, name, is_staged, line, fires):
    world.write({name: "for zorblax\n"})
    if is_staged:
        world.git("add", name)
    before = world.git("status", "--porcelain")
    assert ("for [REDACTED]" in told(checker.shell(line))) is fires
    assert world.git("status", "--porcelain") == before


def test_a_commit_that_removes_the_term_passes(checker, stores, world):
    world.write({"f.txt": "zorblax\n"})
    world.git("add", "f.txt")
    world.write({"f.txt": "two\n", "old.txt": "CLIENT was here\n"})
    assert not checker.shell("git add . && git commit -m Scrub")


def test_the_first_commit(checker, world):
    world.git("init", "-q")
    stores_for(str(world.project), world.folders)[-1].put("Zorblax", TermStatus.BLOCKED)
    world.write({"a": "zorblax"})
    assert "in a" in told(checker.shell("git add . && git commit -m x"))


def test_a_commit_that_cannot_be_checked_even_once_staged_asks(checker, stores, world):
    (world.project / ".git/index").write_text("damaged")
    assert [match.level for match in checker.shell("git commit -am x")] == [Level.DENY]
    (match,) = checker.shell("git commit -m x")
    assert match.level is Level.ASK
    assert "cannot be checked" in match.summary


def test_a_global_term_holds_where_there_is_a_remote_unless_allowed_there(checker, stores, world):
    stores[0].put("Quuxly", TermStatus.BLOCKED)
    assert not checker.write("a", "quuxly")
    assert checker.shell("gh issue create -R o/r -b quuxly")
    world.git("remote", "add", "origin", "../elsewhere")
    assert checker.write("a", "quuxly")
    stores[1].put("QUUXLY", TermStatus.ALLOWED)
    assert not checker.write("a", "quuxly")


def test_the_switch_does_not_lift_a_term(checker, stores, world):
    variables = {"HOME": str(world.home), "BOUNCER_GUARDS_OFF": "confidential"}
    assert checker.write("a", "zorblax", environment=variables)


def test_a_store_edited_by_hand(checker, stores, world):
    store = world.project / ".git/info/bouncer-terms"
    store.write_bytes("# clients\r\nBlue Heron\r\n".encode("utf-16"))
    assert checker.write("a", "blue heron")
    stores[1].put("Quuxly", TermStatus.ALLOWED)
    assert store.read_text() == "# clients\nBlue Heron\nallow Quuxly\n"
    store.write_bytes(b"Ren\xe9e")
    with pytest.raises(Problem, match="not UTF-8"):
        checker.write("a", "anything")
