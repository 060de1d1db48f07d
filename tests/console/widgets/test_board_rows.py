"""The board's rows: their columns at each width, and their order."""

from rich.cells import cell_len

from bouncer.console.render.board import BoardItem, board_rows, in_lasting_order
from bouncer.console.render.lines import plain
from bouncer.core.calls import Mode, Session
from bouncer.core.gate.state import ModeStatus
from bouncer.core.session.status import FADES_AFTER, statuses
from bouncer.core.store.board import SessionFacts, State

NOW = 100_000


def status(name, silent_for=0, **facts):
    facts = SessionFacts(Session("claude", name), NOW - silent_for, state_since=NOW - 240, **facts)
    return statuses([facts], [], [facts.session], NOW)[0]


def in_auto(session):
    return ModeStatus(session, Mode.AUTO, None, False, True, (), ())


def test_columns_give_way_in_order_and_no_line_is_too_wide():
    task = "Mend 漢字 \x1b[2J [/b] and go on for much longer than any pane is wide. " * 3
    one = status(
        "1", project="/src/ledger", branch="trunk", task=task, files_changed=3, state=State.WORKING
    )
    always = {"ledger", "1 missed", "AUTO", "working 4m"}
    optional = {"claude", "trunk", "3 files"}
    for width, height, kept in (
        (100, 2, optional),
        (70, 2, {"claude", "trunk"}),
        (66, 2, {"claude"}),
        (45, 2, set()),
        (60, 3, optional),
        (40, 3, {"claude", "trunk"}),
    ):
        lines = board_rows([one], in_auto, NOW, width, height)[BoardItem(one.session)]
        assert [cell_len(plain(line)) for line in lines] == [width] * (height - 1)
        text = " ".join(map(plain, lines))
        assert {word for word in always | optional if word in text} == always | kept, text
        assert "Mend" in text
        assert "\x1b" not in text


def test_a_new_session_moves_only_faded_rows():
    old, first, second, new = status("old", 2 * FADES_AFTER), *map(status, "12n")
    board = in_lasting_order([old, first, second], [])
    assert board == [first, second, old]
    first = status("1", 2 * FADES_AFTER)
    assert in_lasting_order([old, first, second, new], board) == [first, second, new, old]
