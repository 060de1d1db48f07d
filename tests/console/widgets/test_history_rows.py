"""What a row of the history says became of its call."""

from dataclasses import replace

import pytest

from bouncer.console.render.record_summary import subject_of
from bouncer.console.widgets.history_rows import history_row
from tests.support import records

PROMPTED = {"prompted": True}


@pytest.mark.parametrize(
    ("outcome", "by", "rules", "details", "result", "lines"),
    [
        ("allowed", "autopilot", [], {}, "ran", []),
        ("allowed", "yolo", [], PROMPTED, "ran", []),
        ("allowed", "yolo", ["publish"], {}, "ran", ["allowed by YOLO · publish"]),
        ("blocked", "person", [], PROMPTED, None, ["blocked by you · the agent asked"]),
        ("blocked", "timeout", ["publish"], {}, None, ["missed · timed out · publish"]),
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


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ('{"prompt": "Read every file", "description": "Survey"}', "Tool Survey"),
        ('{"questions": [{"question": "Which \\"db\\"?", "header": "DB"}]}', 'Tool Which "db"?'),
        ('{"repo": "a/b", "number": 3, "labels": ["bug"]}', "Tool a/b · bug"),
        ('{"body": "one\\ntwo \\u00e9 cut \\u00', "Tool one\\ntwo \\u00e9 cut \\u00"),
        ('{"text": "\\u001b[2J"}', "Tool \\x1b[2J"),
        ("{}", "Tool"),
    ],
)
def test_a_tools_arguments_are_told_without_json(arguments, shown):
    record = replace(records.call(arguments), tool="Tool", details={"kind": "other"})
    assert subject_of(record) == shown
