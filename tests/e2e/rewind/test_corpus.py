"""Each recorded way of destroying work really runs, and is rewound."""

import pytest

from tests import rows
from tests.support.project_state import assert_state, state_of
from tests.support.turns import Refused, rewind, sh

CASES = {case["name"]: case for case in rows("rewind.jsonl")}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_rewind_brings_all_back_and_redo_destroys_it_again(served, agent, case):
    def probe():
        return sh(served, case.get("probe", ""), check=False)

    if case["git"]:
        served.commit({"src/a.py": "a\n", "src/b.py": "b\n", "README.md": "Read me\n"})
    sh(served, case["setup"])
    output_before, before = probe(), state_of(served)
    with agent.turn():
        try:
            agent.run(case["command"])
        except Refused:  # even YOLO denies some lines, but a script could do the same
            agent.run_unseen(case["command"])
    output_after, after = probe(), state_of(served)
    assert after != before

    shown = rewind(served)
    assert_state(served, before, shown)
    assert probe() == output_before
    assert "conflict" not in shown.lower()

    shown = rewind(served, "--redo")
    assert_state(served, after, shown)
    assert probe() == output_after
