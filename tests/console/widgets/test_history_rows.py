"""What a row of the history says became of its call."""

from dataclasses import replace

import pytest

from bouncer.console.widgets.history_rows import history_row
from tests.support import records

PROMPTED = {"prompted": True}


@pytest.mark.parametrize(
    ("outcome", "by", "rules", "details", "result", "lines"),
    [
        ("allowed", "autopilot", [], {}, "ran", []),
        ("allowed", "yolo", [], PROMPTED, "ran", []),
        ("allowed", "yolo", ["publish"], {}, "ran", ["allowed by yolo · publish"]),
        ("blocked", "person", [], PROMPTED, None, ["blocked by person · agent-prompt"]),
        ("deferred", "none", [], PROMPTED, "ran", ["allowed in the agent, not here"]),
        ("deferred", "none", [], PROMPTED, None, ["asked by the agent · not seen to run"]),
        ("allowed", "none", [], {"too_late": True}, "ran", ["ran anyway · the deny came too late"]),
        (
            *("allowed", "autopilot", ["recursive-rm"], {"recoverable": "Deletes 4 files."}, "ran"),
            ["allowed by autopilot · recoverable", "Deletes 4 files."],
        ),
    ],
)
def test_a_row_tells_the_final_outcome(outcome, by, rules, details, result, lines):
    record = records.call("make", outcome, by, rules=rules, result=result)
    row = history_row(replace(record, details=record.details | details))
    below = row.below.plain.split("\n") if row.below else []
    assert [line.strip() for line in below] == lines
    assert row.get_height({}, 60) == 1 + len(lines)
