"""Which keys the main screen's key bar offers, and in which order."""

from collections.abc import Sequence

from bouncer.console.main.selection import Selection
from bouncer.console.terminal.tmux import pane_of
from bouncer.console.widgets.key_bar import Hint
from bouncer.core.gate.state import GateState


def useful_hints(
    hints: Sequence[Hint], state: GateState, selection: Selection, *, has_marks: bool
) -> list[Hint]:
    """Leave out the keys that work but are of little use now, and lead with what is pressing."""
    status = selection.status
    left_out, pressing = ["redo"], []
    if len(state.waiting) < 2 and not has_marks:
        left_out += ["mark", "mark_alike"]
    if not selection.board:
        left_out += ["undo", "away", "missed"]
    if status and status.facts.waits:
        pressing.append("focus_agent")
    elif selection.ask or not (status and pane_of(status.facts.environment)):
        left_out.append("focus_agent")
    if state.missed:
        pressing.append("missed")
    elif selection.ask:
        left_out.append("missed")
    kept = [hint for hint in hints if hint.binding.id not in left_out]
    if selection.ask:
        return kept
    return sorted(kept, key=lambda hint: hint.binding.id not in pressing)
