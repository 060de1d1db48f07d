"""Which guards are on for the session in view, and what `epistemic` has seen and flagged in it."""

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from bouncer.console.render.text import one_line
from bouncer.console.views.base import View
from bouncer.console.widgets.rows import Rows
from bouncer.core.guards.epistemic.check import Flagged
from bouncer.core.session.live import guards_off
from bouncer.core.settings.guards import NAMES, SWITCH, GuardSettings

_MAX_ROWS = 300
_OUTCOME_STYLES = {"blocked": "$text-error", "observed": "$text-warning", "listed": "$text-warning"}


class GuardsView(View):
    TITLE = "Guards"

    def __init__(self) -> None:
        super().__init__()
        self._switches = Static(id="switches", classes="pane")
        self._switches.border_title = "Switches"
        self._flagged = Rows[Flagged]("Unverified specifics", empty="Nothing has been flagged.")

    def body(self) -> ComposeResult:
        yield self._switches
        yield self._flagged

    async def load(self) -> None:
        session = self.session
        live = self.state.live_session(session)
        policy = self.state.policy_of(session)
        switched_off = guards_off(live) if live else []
        lines = (_switch(name, policy.settings.guards, name in switched_off) for name in NAMES)
        self._switches.update(Content("\n").join(lines))
        flagged = await self.state.flagged(session) if session else []
        seen = await self.state.count_literals_seen(session) if session else 0
        self._flagged.border_subtitle = f"{seen:,} literals seen · {len(flagged):,} flagged"
        self._flagged.show({each: _line(each) for each in reversed(flagged[-_MAX_ROWS:])})


def _switch(name: str, settings: GuardSettings, is_switched_off: bool) -> Content:
    remark = GuardSettings.model_fields[name.replace("-", "_")].description or ""
    if is_switched_off:
        word, style = "off", "bold $text-warning"
        remark = f"by the agent's {SWITCH}"
    elif name in settings.enabled:
        word, style = "on", "bold $text-success"
    else:
        word, style = "off", "dim"
    return Content.assemble((f"{word:<5}", style), f"{name:<19}", (remark, "dim"))


def _line(flagged: Flagged) -> Content:
    return Content.assemble(
        (f"{flagged.outcome:<10}", _OUTCOME_STYLES[flagged.outcome]),
        (f"{one_line(flagged.text):<28} ", "bold"),
        (f"{flagged.kind}, in {one_line(flagged.place)}", "dim"),
    )
