"""Setting up the judge in the console."""

import pytest

from bouncer.console.views.judge_setup import JudgeSetupView
from bouncer.core.errors import Problem
from bouncer.core.judge import setup
from tests.support.model_server import error, says

KEY = "hunter2hunter2"


async def test_a_model_is_tested_saved_and_removed_and_its_key_goes_only_to_the_server(
    opened, world, server, monkeypatch
):
    monkeypatch.setenv("MY_KEY", KEY)
    server.script["small"] = [error(401, f"bad key {KEY}"), says("allow"), says("deny")]
    world.configure("# mine\n")
    async with opened() as person:
        assert not person.app.state.has_judge
        await person.app.push_screen(JudgeSetupView())
        await person.sees("Set ANTHROPIC_API_KEY to your key")
        await person.press("end", "enter")
        await person.sees("Another server")
        for text in (f"{server.url}/v1", "MY_KEY", "small"):
            person.app.focused.value = text
            await person.press("enter")
        await person.sees("It gave no verdict: HTTP 401: bad key")
        assert KEY not in person.screen()
        await person.press("enter")
        await person.sees("It judged each call rightly")
        assert world.folders.config_file.read_text() == "# mine\n"
        await person.approves("y")
        await person.sees("in use")
        assert person.app.state.has_judge
        assert person.gate.configs.user().settings.auto.models == ("custom/small",)
        assert KEY not in world.folders.config_file.read_text()
        assert [each.headers["authorization"] for each in server.received] == [f"Bearer {KEY}"] * 3
        await person.press("x")
        await person.sees("not saved")
        assert not person.app.state.has_judge


def test_a_key_typed_in_any_field_is_refused_without_being_repeated(world, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    for fields in [
        ("https://llm.example.com", KEY, "small"),
        ("https://llm.example.com", "MY_KEY", KEY),
        (f"https://me:{KEY}@llm.example.com", "", "small"),
        (f"https://llm.example.com?k={KEY}", "", "small"),
        (KEY, "", "small"),
    ]:
        with pytest.raises(Problem) as refused:
            setup.choose_server(*fields, {})
        assert KEY not in str(refused.value)


def test_a_new_judge_goes_first_and_leaves_the_others_and_their_providers(world, server):
    world.configure(server.config("old").replace("local", "custom"))
    configs = setup.Configs(world.folders)
    for address in (f"{server.url}/v2", f"{server.url}/v1/"):
        providers = configs.user().settings.providers
        setup.choose_server(address, "", "new", providers).accept(world.folders)
    assert configs.user().settings.auto.models == ("custom/new", "custom-2/new", "custom/old")
    assert not configs.user().problems
