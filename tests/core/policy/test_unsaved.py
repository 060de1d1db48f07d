"""The rule `unsaved-loss`. The commands here are only ruled on, and never run."""

import os

import pytest

from bouncer.core import ruling
from bouncer.core.calls import Kind
from bouncer.core.config.loader import Configs
from bouncer.core.observe.reading import WouldBlock
from bouncer.core.undo.losses import survey
from tests.support.ruling import call_of, lines_of

LIMITS = "[undo]\nmax_call_mb = 0.002\nmax_ignored_mb = 0.001\n"
LARGE, MEDIUM = "x" * 3000, "x" * 1500


@pytest.fixture
def rule(world):
    world.configure(LIMITS)
    world.commit({".gitignore": "*.db*\n/dist\n.env\n", "committed.bin": LARGE, "small": "x"})
    large = "model.bin data/deep/dump.sql out/film.mp4 dist/app.js node_modules/a/b server.log"
    world.write(dict.fromkeys([*large.split(), "../../scratch/a", "../.cache/a/b"], LARGE))
    world.write(dict.fromkeys(["dev.db", "medium.csv", ".env", "wal.db-wal"], MEDIUM))
    world.write({"wal.db": "x", "bin/app": f"\x7fELF{LARGE}", "new/deep/dump.sql": "x"})
    (world.project / "current").symlink_to("model.bin")

    def rule(command, kind=Kind.SHELL, **options):
        call = call_of(command, kind, home=world.home, cwd=world.project)
        policy = Configs(world.folders).policy_for(str(world.project), agent="a", environment={})
        matches = ruling.rule(call, world.folders, policy, **options).matches
        return [match for match in matches if match.rule == "unsaved-loss"]

    return rule


ASKS = """
    rm model.bin
    rm dev.db
    rm wal.db
    rm *.bin
    rm -rf data
    rm -rf out
    find . -name '*.sql' -delete
    echo > model.bin
    echo > current
    sed -i 1d model.bin
    cp small dev.db
    mv small model.bin
    cp -r new/. data
    mv model.bin dist && rm -rf dist
    python3 -c 'import os; os.remove("model.bin")'
    sqlite3 dev.db 'DELETE FROM u'
    git clean -fd
    git clean -fX
"""
PASSES = """
    rm small medium.csv .env missing
    rm committed.bin
    rm current; ln -sf small current
    rm server.log bin/app dist/app.js
    rm -rf dist node_modules ../../scratch ../.cache/a
    echo >> model.bin; touch model.bin; gzip model.bin
    cp model.bin copy; mv model.bin data; cp -n small dev.db
    sqlite3 dev.db 'insert into u values (1)'
    git clean -fdx dist new
    git reset --hard; git checkout main
    ssh host rm model.bin
"""


def test_it_asks_only_about_work_that_cannot_be_saved(rule, world):
    assert [line for line in lines_of(ASKS) if not rule(line)] == []
    assert [line for line in lines_of(PASSES) if rule(line)] == []
    assert rule(str(world.project / "model.bin"), Kind.WRITE)
    [match] = rule("rm small; rm -r data")
    assert (match.source, match.level, match.irreversible) == ("rm -r data", "ask", True)
    assert match.notes == (
        "data/deep/dump.sql (3.0 kB) would pass the limit of 0.002 MB for one file",
    )


def test_it_asks_about_a_file_that_cannot_be_read(rule, world, monkeypatch):
    (world.project / "new/deep/dump.sql").chmod(0)
    access = os.access  # root may read anything
    monkeypatch.setattr(
        os, "access", lambda path, how: access(path, how) and os.stat(path).st_mode & 0o400
    )
    for line in ("rm new/deep/dump.sql", "rm -r new"):
        assert rule(line)[0].notes == ("new/deep/dump.sql (1 B) cannot be read",)


def test_the_config_shapes_it_like_any_rule(rule, world):
    allow = '[[rules]]\ncommand = "rm"\nlevel = "allow"\n'
    for config in ("enabled = false\n", '[levels]\nunsaved-loss = "off"\n', allow):
        world.configure(LIMITS + config)
        assert rule("rm model.bin") == []
    world.configure(f"{LIMITS}checkpoints = false\n")
    assert rule("rm model.bin") and not rule("rm small")


def test_an_ordinary_call_is_still_ruled_on_at_once(rule):
    assert rule("cat model.bin; echo > small; rm medium; mv small data", may_block=False) == []
    with pytest.raises(WouldBlock):
        rule("echo > model.bin", may_block=False)


def test_a_walk_that_is_cut_short_asks_unless_nothing_of_worth_goes(rule, world, monkeypatch):
    many = [f"{top}/{n}" for top in ("many", "twin", "../../scratch") for n in range(20)]
    world.write(dict.fromkeys(many, "x"))
    asks = ["rm -r many", "rm many/*", "cp -r many/. twin", "cp -r many new; rm model.bin"]
    passes = ["cp -r many new", "rm ../../scratch/*", "rm -r new"]
    assert [line for line in asks + passes if rule(line)] == asks[-1:]
    monkeypatch.setattr(survey, "MAX_ENTRIES", 10)
    assert [line for line in asks + passes if rule(line)] == asks
    assert "too many files" in rule(asks[0])[0].notes[0]


def test_the_folders_that_a_glob_looks_through_are_counted(rule, world, monkeypatch):
    world.write({f"wide/{n}/a/b": "x" for n in range(20)})
    assert rule("rm */*/*.sql")[0].notes[0].startswith("data/deep/dump.sql")
    assert not rule("rm wide/*/*/none")
    monkeypatch.setattr(survey, "MAX_ENTRIES", 10)
    assert rule("rm wide/*/*/none")


def test_a_line_that_is_refused_anyway_is_not_walked(rule):
    assert rule("rm model.bin; reboot", may_block=False) == []
