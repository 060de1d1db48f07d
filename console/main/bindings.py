"""The keys of the main screen, in the order of the key bar and the help."""

from textual.binding import Binding

from bouncer.console.keys.bindings import key, section, yielding
from bouncer.console.screens.answers import ANSWER_KEYS
from bouncer.console.screens.mode_actions import MODE_KEYS
from bouncer.console.screens.undo_actions import STEP_BACK, STEP_FORWARD
from bouncer.console.views.registry import VIEWS
from bouncer.core.agents import AGENTS


def _opening(name: str) -> Binding:
    """Return the binding that opens the view of this name."""
    view = VIEWS[name]
    label = name if view.is_in_key_bar else ""
    binding = key(view.key, f"app.view({name!r})", label, view.summary, name)
    return yielding(binding) if view.yields else binding


ANSWERS = section(
    "Answer the call",
    *ANSWER_KEYS,
    key("escape", "escape", "", "Deny it, unmark, or go back to it"),
    yielding(key("h", "hold", "hold", "Stop its clock, or start it again")),
)
MARKS = section(
    "Answer several",
    yielding(key("space", "mark", "mark", "Mark it, or unmark it")),
    yielding(key("m", "mark_alike", "alike", "Mark all with its tool and rules")),
)
ON_A_ROW = section(
    "In the history",
    key("enter", "open_record", "open", "Open the whole record"),
    key("o", "overrule", "overrule", "Overrule the judge's deny"),
)
STEPS = section("Rewind", STEP_BACK, STEP_FORWARD)
AWAY = section(
    "Leave",
    yielding(key("f", "focus_agent", "focus", "Go to the agent's own tmux pane")),
    yielding(key("z", "away", "away", "Say that you are away")),
    yielding(key("X", "end_session", "", "Mark a dead session as ended")),
)
VIEW_KEYS = section("Views", *(_opening(name) for name in VIEWS))
MOVES = section(
    "Move",
    key("down,j", "move(1)", "", "Next call or row", "down"),
    key("up,k", "move(-1)", "", "Previous call or row", "up"),
    yielding(key("right", "move_on_board(1)", "", "Next session", "next_session")),
    yielding(key("left", "move_on_board(-1)", "", "Previous session", "previous_session")),
    key("pagedown", "page(1)", "", "Scroll down", "page_down"),
    key("pageup", "page(-1)", "", "Scroll up", "page_up"),
    key("tab", "switch_pane", "", "To the history, and back"),
)
SET_UP = section(
    "Set up",
    *(
        key(str(number), f"connect({name!r})", "", f"Connect {agent.title}", f"connect_{name}")
        for number, (name, agent) in enumerate(AGENTS.items(), start=1)
    ),
    key("R", "trust", "", "Review and trust the project's config"),
    key("D", "demo", "", "Run the demo"),
)

KEYS = [*ANSWERS, *MARKS, *ON_A_ROW, *MODE_KEYS, *STEPS, *AWAY, *MOVES, *VIEW_KEYS, *SET_UP]
