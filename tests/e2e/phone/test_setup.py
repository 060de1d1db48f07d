"""`bouncer phone` and `bouncer doctor`, with and without access control."""

import json
import subprocess
import tomllib
from base64 import b64encode

import pytest

from bouncer.core.phone import pairing
from tests.support.ntfy import App, token_of
from tests.support.prompting import ASKS
from tests.support.waiting import until
from tests.support.world import BOUNCER

GATE = ["bouncer:bouncer-ask-*:write-only", "bouncer:bouncer-answer-*:read-only"]
ACCESS = [*GATE, "buttons:bouncer-answer-*:write-only", "me:bouncer-ask-*:read-only"]


def checks_of_phone(world):
    done = world.run("doctor", "--json")
    assert "bouncer-a" not in done.stdout + done.stderr
    checks = json.loads(done.stdout)["checks"]
    return [(c["status"], c["message"]) for c in checks if c["subject"] == "phone"]


def set_up(world, ntfy, *flags, logins=()):
    stdin = "".join(f"{token_of(user)}\n" for user in logins)
    return world.run("phone", "setup", "--server", ntfy.url, *flags, stdin=stdin)


def test_setup_writes_the_config_only_once_the_test_is_tapped(world, ntfy):
    ntfy.start()
    world.configure("# mine\n")
    untapped = set_up(world, ntfy, "--answers", "--wait", "1")
    assert untapped.returncode == 1 and "not confirmed" in untapped.stderr
    assert world.folders.config_file.read_text() == "# mine\n"
    app = App(ntfy, pairing.load(world.folders).ask_topic)
    assert app.topic in untapped.stdout
    assert "Whoever learns the topic's name can read your calls and approve" in untapped.stderr

    argv = [BOUNCER, "phone", "setup", "--answers", "--after", "5", "--wait", "60"]
    process = world.spawn(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    app.tap(*until(app.showing), "It works")
    assert "The phone works." in process.communicate()[0]
    config = world.folders.config_file.read_text()
    assert config.startswith("# mine\n")
    expected = {"after": 5, "answers": True, "rule_only": False, "finished": False}
    assert tomllib.loads(config) == {"phone": expected}
    assert world.folders.pairing.stat().st_mode & 0o777 == 0o600
    assert [status for status, _ in checks_of_phone(world)] == ["ok", "note", "note"]

    assert set_up(world, ntfy, "--new-topics", "--finished").returncode == 0
    assert pairing.load(world.folders).ask_topic != app.topic
    config = world.folders.config_file.read_text()
    assert tomllib.loads(config) == {"phone": expected | {"finished": True}}

    ntfy.stop()
    world.folders.pairing.chmod(0o644)
    (_, too_open), (status, down) = checks_of_phone(world)
    assert "Other users can read" in too_open
    assert status == "finding" and "cannot be reached" in down
    assert world.run("phone", "off").returncode == 0
    assert world.folders.config_file.read_text().strip() == "# mine"
    assert not world.folders.pairing.exists()


def test_setup_in_a_terminal_asks_for_what_it_lacks(world, ntfy, tmux):
    ntfy.start_with_accounts([*GATE, "*:bouncer-answer-*:write-only", ACCESS[-1]])
    pane = tmux.open(["sh", "-c", '"$0" phone setup --login; read _', BOUNCER])
    pane.press("The ntfy server:", ntfy.url, "Enter")
    pane.press("bouncer's login", token_of("bouncer"), "Enter")
    pane.press("May the phone allow", "y", "Enter")
    pane.press("Press Enter once", "Enter")
    app = App(ntfy, pairing.load(world.folders).ask_topic, "me")
    (message,) = until(app.showing)
    assert "headers" not in message["actions"][0]
    app.tap(message, "It works")
    pane.wait_for("[phone] is in")
    assert app.topic in pane.text() and "tk_" not in pane.text()


@pytest.mark.parametrize(
    ("logins", "error"),
    [
        ([], "may not write to the topics `bouncer-ask-*`"),
        (["nobody"], "401"),
        (["bouncer"], "A button may not write"),
        (["bouncer", "bouncer"], "an account of their own"),
        (["bouncer", "me"], "The buttons' account can read a topic"),
    ],
)
def test_setup_names_the_access_that_is_wrong(world, ntfy, logins, error):
    ntfy.start_with_accounts(ACCESS)
    flags = ["--login", "--button-login"][: len(logins)]
    done = set_up(world, ntfy, "--answers", *flags, logins=logins)
    assert done.returncode == 1 and error in done.stderr
    assert "tk_" not in done.stdout + done.stderr
    assert not (world.folders.pairing.exists() or world.folders.config_file.exists())


async def test_with_a_write_only_account_the_pairing_cannot_approve(world, ntfy, paired):
    ntfy.start_with_accounts(ACCESS)
    flags = ["--answers", "--login", "--button-login"]
    done = set_up(world, ntfy, *flags, logins=["bouncer", "buttons"])
    assert done.returncode == 0 and "Whoever" not in done.stderr
    async with paired(user="me") as (agent, app):
        use = agent.bash("git push -f")
        assert await use.send() == ASKS
        message = await app.shows("git push -f")
        for user in ("bouncer", "buttons"):
            headers = {"Authorization": f"Bearer {token_of(user)}"}
            url = f"{ntfy.url}/{app.topic}/json?poll=1"
            assert ntfy.request("GET", url, headers=headers).status_code == 403
        own = token_of("bouncer")
        assert not any(
            s in json.dumps(message) for s in (own, b64encode(f":{own}".encode()).decode())
        )
        app.tap(message, "Allow")
        assert await use.decision() == "allow"
