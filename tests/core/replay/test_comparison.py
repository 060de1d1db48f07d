import json
import sqlite3
from contextlib import closing

import pytest

from tests import DATA
from tests.support.transcripts import ALLOWED, DENIED, everything_in, log


@pytest.fixture
def compare(world, bouncer):
    def run(config, *flags, status=0):
        path = world.home / "new.toml"
        if config is not None:
            path.write_text(config)
        before = everything_in(world.root)
        done = bouncer("replay", "--log", "--config", path, *flags, status=status)
        assert everything_in(world.root) == before
        return done

    return run


def test_what_the_person_denied_and_would_pass_comes_first(world, compare):
    log(
        world,
        ("ls", "allowed", "none"),
        ("git clean -fd", *ALLOWED),
        ("git clean -fdx", "stopped", "person"),
        ("git clean -f", "blocked", "timeout"),
        ("git reset --hard", *DENIED),
    )
    config = "[levels]\ngit-clean = 'off'\ngit-reset-hard = 'deny'"
    changes, _, needs = compare(config, "--examples", "1").output.partition("\nCalls that would")
    assert "without autopilot  3   60.0%\n  with autopilot     0" in needs
    assert changes == (
        "~/new.toml would have altered 4 of 5 logged calls\n\n"
        "WARNING: 1 call that you denied would now pass\n"
        "  #3  git clean -fdx  in ~/project\n\n"
        "Looser  3 calls\n"
        "  3  ask → allow  git-clean  Deletes untracked files, which git cannot restore.\n"
        "       git clean -fd  in ~/project\n\n"
        "Stricter  1 call\n"
        "  1  ask → deny  git-reset-hard  Discards every uncommitted change.\n"
        "       git reset --hard  in ~/project\n"
    )
    found = json.loads(compare(config, "--json").stdout)
    assert (found["calls"], found["looser"], found["stricter"]) == (5, 3, 1)
    assert [each["found_in"] for each in found["denied_now_pass"]] == ["#3"]
    assert compare("").output.startswith(
        "~/new.toml would have altered none of 5 logged calls\n\nCalls"
    )


def test_a_config_that_was_changed_already_is_compared_with_the_record(world, bouncer, compare):
    log(world, ("git clean -fd", *DENIED), ("git clean -f", *ALLOWED), ("ls", "allowed", "none"))
    world.configure("levels.git-clean = 'off'")
    assert "altered 2 of 3" in bouncer("replay", "--log").stdout
    assert "1 call that you denied" in compare("levels.git-clean = 'off'").stdout


def test_a_refusal_in_the_agents_dialog_is_overturned_only_by_an_approval(world, compare):
    log(world, ("ls", "allowed", "none"))
    log(world, ("ls", *DENIED), kind="permission")
    assert "WARNING" not in compare("").stdout
    assert "1 call that you denied" in compare("approve_safe = true").stdout


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (None, "new.toml does not exist"),
        ("stance = 'careful'\n[levels", "does not parse"),
        ("levels.git-claen = 'off'", "did you mean `git-clean`"),
    ],
)
def test_a_bad_config_is_a_clear_error(compare, config, cause):
    assert cause in compare(config, status=1).stderr


def test_no_log_is_made_and_an_old_one_is_not_upgraded(world, compare):
    assert "empty" in compare("").stdout
    world.folders.data.mkdir()
    with closing(sqlite3.connect(world.folders.log)) as database:
        database.executescript((DATA / "log-schema-1.sql").read_text())
    assert json.loads(compare("never_ask = true", "--json").stdout)["stricter"]
    world.folders.log.write_text("not a database, though it is long enough to be taken for one")
    assert "corrupt" in compare("", status=1).stderr
