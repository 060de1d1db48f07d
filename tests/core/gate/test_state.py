"""Reading the gate's state changes nothing that it decides."""

import asyncio

import pytest

from bouncer.core.gate.controls import Controls
from bouncer.core.gate.running import open_gate
from bouncer.core.gate.state import GateState
from bouncer.core.pipe.lock import Role, claim
from tests.support.waiting import eventually


@pytest.fixture
async def gate(world):
    with claim(world.folders.pipe, Role.CONSOLE):
        async with open_gate(world.folders, has_console=True) as running:
            yield GateState(running.services), Controls(running.services)


@pytest.mark.parametrize(("is_promised", "decision"), [(False, "allow"), (True, "deny")])
async def test_a_preview_binds_the_snapshot_only_once_it_is_promised(
    gate, world, is_promised, decision
):
    state, controls = gate
    world.configure("[undo]\nmax_call_mb = 0.001")
    world.write({"notes/small.md": "a"})
    hook = world.bash("rm -r notes")
    (ask,) = await eventually(lambda: state.waiting)
    preview = await state.preview(ask)
    if is_promised:
        controls.promise_undo(ask, preview)
    world.write({"notes/large.md": "x" * 2000})
    controls.allow(ask)
    if is_promised:
        (again,) = await eventually(lambda: state.waiting)
        assert again.matches[0].rule == "snapshot-failed"
        controls.deny(again)
    assert (await asyncio.to_thread(hook.decision))[0] == decision
