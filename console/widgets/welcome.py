"""What stands in the call's place while nothing waits: the agents, and what to try."""

import asyncio
import time
from collections.abc import Mapping, Sequence

from textual.app import ComposeResult
from textual.containers import Center, Vertical
from textual.content import Content
from textual.widgets import Static

from bouncer.console.render.text import ago, one_line
from bouncer.console.widgets.key_links import KeyLinks, key_link
from bouncer.core.agents.presence import Presence, survey
from bouncer.core.util.folders import Folders

_LOGO = """\
╻
┣━┓ ┏━┓ ╻ ╻ ┏━┓ ┏━╸ ┏━┓ ┏━╸
┃ ┃ ┃ ┃ ┃ ┃ ┃ ┃ ┃   ┣━┛ ┃
┗━┛ ┗━┛ ┗━┛ ╹ ╹ ┗━╸ ┗━╸ ╹"""
_OFFERS = {
    "demo": "Watch a demo, which runs nothing",
    "settings": "Choose autopilot, a stance, guards",
}
_SURVEY_SECONDS = 10


class Welcome(Vertical):
    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.agents: Sequence[Presence] = ()
        self._surveyed_at: float | None = None
        self._parts = {name: KeyLinks(id=name) for name in ("state", "agents", "offers")}

    def compose(self) -> ComposeResult:
        yield Center(Static(_LOGO, id="logo"))
        yield self._parts["state"]
        yield Center(Vertical(self._parts["agents"], self._parts["offers"], id="lists"))

    def forget_agents(self) -> None:
        """Have the next `show` look for the installed agents again."""
        self._surveyed_at = None

    async def show(
        self,
        heard_at: Mapping[str, float],
        keys: Mapping[str, str],
        *,
        has_session: bool,
        invitation: Content | None,
    ) -> None:
        """Show the agents and the offers. `keys` gives the key of each binding, by its name.

        An `invitation` stands in for the advice on what to do next.
        """
        if self._surveyed_at is None or time.monotonic() - self._surveyed_at > _SURVEY_SECONDS:
            self._surveyed_at = time.monotonic()
            self.agents = await asyncio.to_thread(survey, Folders.from_environment())
        agents = [
            _offer(keys[f"connect_{each.agent.name}"], _agent_status(each, heard_at))
            for each in self.agents
        ]
        offers = [_offer(keys[name], Content(text)) for name, text in _OFFERS.items()]
        texts = {
            "state": invitation or self._state(heard_at, has_session=has_session),
            "agents": Content("\n").join(agents),
            "offers": Content("\n").join(offers),
        }
        for name, text in texts.items():
            if self._parts[name].content != text:
                self._parts[name].update(text)

    def _state(self, heard_at: Mapping[str, float], *, has_session: bool) -> Content:
        steps, is_any_connected = [], False
        for each in self.agents:
            last_heard = heard_at.get(each.agent.name)
            steps += [
                obstacle.fix for obstacle in each.remaining(last_heard) if obstacle.is_announced
            ]
            is_any_connected |= each.is_connected(last_heard)
        if steps:
            advice = one_line(steps[0]), "$text-warning"
        elif has_session:
            advice = "A call that needs you appears here.", "dim"
        elif is_any_connected:
            advice = "Start a connected agent. Its risky calls appear here.", "dim"
        else:
            advice = "Connect an agent: press its number.", "dim"
        return Content.assemble(("Nothing is waiting.\n", "bold"), advice)


def _offer(key: str, text: Content) -> Content:
    line = Content.assemble((key, "bold $text-accent"), "  ", text)
    return key_link(line, key)


def _agent_status(presence: Presence, heard_at: Mapping[str, float]) -> Content:
    title = f"{presence.agent.title:<13}"
    last_heard = heard_at.get(presence.agent.name)
    heard = f"heard {ago(time.time() - last_heard)}" if last_heard else ""
    if presence.is_connected(last_heard):
        return Content.assemble(title, (f"● {heard or 'connected'}", "$text-success"))
    if obstacles := presence.remaining(last_heard):
        if all(each.is_announced for each in obstacles):
            return Content.assemble(title, ("○ installed, awaits your trust", "$text-warning"))
        return Content.assemble(title, ("✗ installed, but does not fire", "$text-error"))
    if heard:  # perhaps through a project's own hook, or from a container
        return Content(f"{title}○ {heard}")
    if presence.is_found:
        return Content.assemble(title, ("○ found, not connected", "$text-warning"))
    return Content.styled(f"{title}· not found", "dim")
