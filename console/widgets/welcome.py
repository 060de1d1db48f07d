"""What stands in the call's place while nothing waits: the agents, and what to try."""

import asyncio
import time
from collections.abc import Mapping, Sequence

from textual.app import ComposeResult
from textual.containers import Center, Vertical
from textual.content import Content
from textual.widgets import Static

from bouncer.console.render.text import ago
from bouncer.core.agents.installing import Presence, survey
from bouncer.core.session.live import Sessions

_LOGO = """\
╻
┣━┓ ┏━┓ ╻ ╻ ┏━┓ ┏━╸ ┏━┓ ┏━╸
┃ ┃ ┃ ┃ ┃ ┃ ┃ ┃ ┃   ┣━┛ ┃
┗━┛ ┗━┛ ┗━┛ ╹ ╹ ┗━╸ ┗━╸ ╹"""
_OFFERS = {
    "demo": "Watch a demo, which runs nothing",
    "settings": "Choose a stance, guards, prompt gate",
}
_SURVEY_SECONDS = 10


class Welcome(Vertical):
    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.agents: Sequence[Presence] = ()
        self._surveyed_at: float | None = None
        self._parts = {name: Static(id=name) for name in ("state", "agents", "offers")}
        for part in self._parts.values():
            part.auto_links = False

    def compose(self) -> ComposeResult:
        yield Center(Static(_LOGO, id="logo"))
        yield self._parts["state"]
        yield Center(Vertical(self._parts["agents"], self._parts["offers"], id="lists"))

    def forget_agents(self) -> None:
        self._surveyed_at = None

    async def show(self, sessions: Sessions, keys: Mapping[str, str]) -> None:
        """`keys` gives the key of each action, by its name."""
        if self._surveyed_at is None or time.monotonic() - self._surveyed_at > _SURVEY_SECONDS:
            self._surveyed_at = time.monotonic()
            self.agents = await asyncio.to_thread(survey)
        agents = [
            _offer(keys[f"connect_{each.agent.name}"], _standing(each, sessions.heard_at))
            for each in self.agents
        ]
        offers = [_offer(keys[name], Content(text)) for name, text in _OFFERS.items()]
        texts = {
            "state": self._state(is_heard=bool(sessions.latest)),
            "agents": Content("\n").join(agents),
            "offers": Content("\n").join(offers),
        }
        for name, text in texts.items():
            if self._parts[name].content != text:
                self._parts[name].update(text)

    def _state(self, *, is_heard: bool) -> Content:
        if is_heard:
            advice = "A call that needs you appears here."
        elif any(each.is_connected for each in self.agents):
            advice = "Start a connected agent. Its risky calls appear here."
        else:
            advice = "Connect an agent: press its number."
        return Content.assemble(("Nothing is waiting.\n", "bold"), (advice, "dim"))


def _offer(key: str, text: Content) -> Content:
    line = Content.assemble((key, "bold $text-accent"), "  ", text)
    return line.stylize(f"@click=app.press({key!r})")


def _standing(presence: Presence, heard_at: Mapping[str, float]) -> Content:
    title = f"{presence.agent.title:<13}"
    heard = f"heard {ago(time.time() - at)}" if (at := heard_at.get(presence.agent.name)) else ""
    if presence.is_connected:
        return Content.assemble(title, (f"● {heard or 'connected'}", "$text-success"))
    if heard:  # perhaps through a project's own hook, or from a container
        return Content(f"{title}○ {heard}")
    if presence.is_found:
        return Content.assemble(title, ("○ found, not connected", "$text-warning"))
    return Content.styled(f"{title}· not found", "dim")
