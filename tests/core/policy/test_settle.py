import pytest

from bouncer.core.calls import Call, Decider, Kind, Level, Match, Mode, Session
from bouncer.core.policy.rules import RULES
from bouncer.core.policy.settle import Remembered, settle

CALL = Call(Session("a", "s"), "/work", "Bash", Kind.SHELL, "x")
ASK, OTHER_ASK = RULES["publish"].match("x"), RULES["git-clean"].match("x")
ALWAYS = RULES["privilege"].match("sudo ls -l")
ORDINARY = Match("house-rule", Level.DENY, "", "x")


@pytest.mark.parametrize(
    ("matches", "remembered", "mode", "expected"),
    [
        ([], [], Mode.YOLO, ("allowed", "none", None)),
        ([ASK], [], Mode.NORMAL, ("waiting", "none", None)),
        ([ASK], ["publish"], Mode.YOLO, ("allowed", "session", None)),
        ([ASK, OTHER_ASK], ["publish"], Mode.NORMAL, ("waiting", "none", None)),
        ([ORDINARY, ASK], ["publish", "house-rule"], Mode.NORMAL, ("blocked", "rule", None)),
        ([ASK], [], Mode.YOLO, ("allowed", "yolo", "ask")),
        ([ORDINARY, ASK], [], Mode.YOLO, ("allowed", "yolo", "deny")),
        ([ALWAYS, ASK], [], Mode.YOLO, ("blocked", "rule", None)),
    ],
)
def test_order(matches, remembered, mode, expected):
    verdict = settle(
        CALL,
        matches,
        mode,
        Remembered({m: Decider.SESSION for m in matches if m.rule in remembered}),
    )
    assert (verdict.outcome, verdict.decided_by, verdict.without_mode) == expected


def test_a_deny_tells_the_agent_all_that_it_needs_and_nothing_of_the_mode():
    reason = settle(CALL, [ALWAYS], Mode.NORMAL).reason
    for part in ("privilege", "`sudo ls -l`", "No part of the line ran", "Do not work around"):
        assert part in reason
    assert settle(CALL, [ALWAYS], Mode.YOLO).reason == reason
