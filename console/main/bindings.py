"""The keys of the main screen, in the order of the key bar and the help."""

from bouncer.console.keys.bindings import key, section
from bouncer.console.screens.mode_actions import MODE_KEYS
from bouncer.console.views import views
from bouncer.console.views.base import View
from bouncer.core.agents import AGENTS

ANSWERS = section(
    "Answer the call",
    key("a", "allow", "allow", "Allow it, once"),
    key("s", "allow_for_session", "session", "Allow it here, for this session"),
    key("p", "allow_for_project", "project", "Allow it for this project"),
    key("e", "edit", "edit", "Edit the command, and add a note"),
    key("n", "allow_with_note", "note", "Allow it, with a note"),
    key("d", "deny", "deny", "Deny it"),
    key("escape", "escape", "", "Deny it, or leave the history"),
    key("r", "deny_with_reason", "reason", "Deny it, and say why"),
    key("x", "stop", "stop", "Deny it, and stop the turn"),
)
ON_A_ROW = section(
    "In the history",
    key("enter", "open_record", "open", "Open the whole record"),
    key("u", "undo", "undo", "Undo that call, or else the latest"),
    key("o", "overrule", "overrule", "Overrule the judge's deny"),
)
VIEWS = section(
    "Views",
    *(
        key(
            view.KEY,
            f"app.view({name!r})",
            name if view.RANK < View.RANK else "",
            view.SUMMARY,
            name,
        )
        for name, view in sorted(views().items(), key=lambda item: item[1].RANK)
    ),
)
MOVES = section(
    "Move",
    key("down,j", "move(1)", "", "Next call or row", "down"),
    key("up,k", "move(-1)", "", "Previous call or row", "up"),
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

KEYS = [*ANSWERS, *ON_A_ROW, *MODE_KEYS, *MOVES, *VIEWS, *SET_UP]
