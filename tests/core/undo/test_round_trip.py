import pytest

from tests.support.undo_round_trip import ONE_OF_EACH_FAMILY, check_round_trip


@pytest.mark.parametrize("command", ONE_OF_EACH_FAMILY)
async def test_the_preview_names_what_is_lost_and_undo_brings_it_back(sandbox, command):
    await check_round_trip(sandbox, command, seed=0)
