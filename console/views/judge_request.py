"""What was sent to each model about one call."""

import json
from collections.abc import Iterator

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from bouncer.console.keys.bindings import key
from bouncer.console.render.text import one_line, visible
from bouncer.console.views.base import View

# Laying out more would hold up the loop that the gate shares.
MAX_CHARACTERS = 30_000
MAX_LINES = 800
_NOTHING = "No request to show. Only those of the latest judged calls are kept, and in memory."


class JudgeRequestView(View):
    TITLE = "Judge request"
    BINDINGS = [
        key("tab", "next_request", "next model", "Show the request to the next model tried"),
        key("c", "copy_request", "copy", "Copy the request's body, exactly as it was sent"),
    ]

    def __init__(self) -> None:
        super().__init__()
        case = self.host.judged_in_view
        self._requests = case.trace.requests if case else []
        self._index = max(0, len(self._requests) - 1)
        self._shown: tuple[int, int] | None = None

    def body(self) -> ComposeResult:
        with VerticalScroll(id="request-scroll", classes="pane"):
            yield Static(_NOTHING, id="request")

    async def load(self) -> None:
        count = len(self._requests)
        if count and self._shown != (self._index, count):
            self._shown = self._index, count
            entry, body = self._requests[self._index]
            title = (
                f"To {one_line(entry)} · {self._index + 1} of {count} · {len(body):,} characters"
            )
            self.query_one("#request-scroll").border_title = Content(title)
            self.query_one("#request", Static).update(_readable(body))
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        needed = {"next_request": 2, "copy_request": 1}.get(action, 0)
        return len(self._requests) >= needed and super().check_action(action, parameters)

    def action_next_request(self) -> None:
        self._index = (self._index + 1) % len(self._requests)
        self.reload()

    def action_copy_request(self) -> None:
        # Not through `Controls.copy`, which may save to a file: requests stay in memory.
        self.app.copy_to_clipboard(self._requests[self._index][1])
        self.say("Copied the request.")


def _readable(body: str) -> Content:
    """Return each of a request's fields under its name, with the call before the instructions."""
    request = json.loads(body)
    fields = {message["role"]: message["content"] for message in request.pop("messages", [])}
    fields |= request
    parts = []
    characters_left, lines_left = MAX_CHARACTERS, MAX_LINES
    for name in sorted(fields, key=lambda name: name not in ("user", "state")):
        whole = "\n".join(_texts(fields[name]))
        text = "\n".join(whole[: max(characters_left, 0)].split("\n")[: max(lines_left, 0)])
        characters_left -= len(text)
        lines_left -= text.count("\n")
        parts += [Content.styled(name, "bold $text-primary"), Content(visible(text))]
        if hidden := len(whole) - len(text):
            parts.append(Content.styled(f"{hidden:,} more characters: c copies all", "$text-error"))
        parts.append(Content(""))
    return Content("\n").join(parts)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield f"{name}: {json.dumps(each, ensure_ascii=False)}"
    else:
        yield str(value)
