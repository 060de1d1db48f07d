"""The round trip of tests/core/undo, for every form of each command. `UNDO_ROUNDS` adds seeds."""

import os

import pytest

from tests.support.sandbox import Sandbox
from tests.support.undo_round_trip import ONE_OF_EACH_FAMILY, VARIANTS, check_round_trip


@pytest.mark.parametrize("seed", range(1, int(os.environ.get("UNDO_ROUNDS", "1")) + 1))
@pytest.mark.parametrize("command", [*ONE_OF_EACH_FAMILY, *VARIANTS])
async def test_every_form_is_previewed_and_undone(world, command, seed):
    await check_round_trip(Sandbox(world), command, seed)
