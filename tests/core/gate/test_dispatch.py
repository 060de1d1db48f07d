"""Which code an event runs, as Python's profiler sees it on the gate's loop."""

import asyncio
import sys
from collections import Counter

import pytest

from bouncer.core.gate.running import open_gate
from bouncer.core.pipe.lock import Role, claim

ALL_OFF = '[prompts]\nmode = "off"\n[undo]\nenabled = false\n'
SERVICES = ("GuardService.", "JudgeService.", "PromptService.", "UndoService.")


async def functions_entered(world, *sends):
    """Send each event through the real hook, and count the functions entered meanwhile."""
    frames = {}  # a coroutine's frame is entered again after each await

    def profile(frame, action, _):
        if action == "call":
            frames[frame] = frame.f_code.co_qualname

    with claim(world.folders.pipe, Role.CONSOLE):
        async with open_gate(world.folders, has_console=True):
            sys.setprofile(profile)
            try:
                for send in sends:
                    await asyncio.to_thread(send().reply)
            finally:
                sys.setprofile(None)
    return Counter(frames.values())


def whole_session(world):
    return [
        lambda: world.event("SessionStart", source="startup"),
        lambda: world.event("UserPromptSubmit", prompt="Run the tests"),
        lambda: world.bash("pytest -q > out.txt"),
        lambda: world.bash("pytest -q > out.txt", "PostToolUse", tool_response={}),
        lambda: world.event("Stop"),
        lambda: world.event("SessionEnd"),
    ]


async def test_a_calls_project_policy_and_redactor_are_looked_up_once(world):
    world.commit({"a": ""})
    entered = await functions_entered(world, lambda: world.bash("git status && pytest > out.txt"))
    once = ("Gate.decide", "find_project", "Configs.policy_of", "redactor_for", "settle_ruling")
    assert {name: entered[name] for name in once} == dict.fromkeys(once, 1)


async def test_a_feature_that_is_off_is_only_asked_whether_it_is_on(world):
    world.configure(ALL_OFF)
    entered = await functions_entered(world, *whole_session(world))
    assert {name for name in entered if name.startswith(SERVICES)} == {
        f"{service}is_on" for service in SERVICES
    }
    assert entered["SessionHistory.on_event"] == 6


@pytest.mark.parametrize(
    ("config", "service"),
    [
        (f"{ALL_OFF}[guards.ai_tell]\nenabled = true", "GuardService"),
        (f'{ALL_OFF}[auto]\nmodels = ["ollama/a"]', "JudgeService"),
        ("[undo]\nenabled = false", "PromptService"),
        ('[prompts]\nmode = "off"', "UndoService"),
    ],
)
async def test_a_feature_that_is_on_hears_every_event(world, config, service):
    world.configure(config)
    entered = await functions_entered(world, *whole_session(world))
    heard = {name: entered[f"{name}on_event"] for name in SERVICES if entered[f"{name}on_event"]}
    assert heard == {f"{service}.": 6}
