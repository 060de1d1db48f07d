"""Which guards hold for the session in view, and what `epistemic` has seen and flagged in it."""

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from bouncer.console.render.text import one_line
from bouncer.console.views.base import View
from bouncer.console.widgets.rows import Rows
from bouncer.core.guards.epistemic.check import Flagged
from bouncer.core.settings.guards import NAMES, SWITCH, GuardSettings

_MAX_ROWS = 300
_OUTCOME_STYLES = {"blocked": "$text-error", "observed": "$text-warning", "listed": "$text-warning"}


class GuardsView(View):
    TITLE = "Guards"
    KEY = "G"
    SUMMARY = "See the guards, and what they flagged"

    def __init__(self) -> None:
        super().__init__()
        self._switches = Static(id="switches", classes="pane")
        self._switches.border_title = "Switches"
        self._flagged = Rows[Flagged]("Unverified specifics", empty="Nothing has been flagged.")

    def body(self) -> ComposeResult:
        yield self._switches
        yield self._flagged

    async def load(self) -> None:
        configs, session = self.gate.configs, self.session
        live = self.gate.sessions.get(session)
        policy = configs.user()
        if live:
            agent = live.session.agent
            policy = configs.policy_for(live.cwd, agent=agent, environment=live.environment)
        switched_off = live.guards_off if live else []
        lines = (_switch(name, policy.settings.guards, name in switched_off) for name in NAMES)
        self._switches.update(Content("\n").join(lines))
        flagged = await self.gate.guards.flagged(session) if session else []
        seen = len(await self.gate.guards.seen.of(session)) if session else 0
        self._flagged.border_subtitle = f"{seen:,} literals seen · {len(flagged):,} flagged"
        self._flagged.show({each: _line(each) for each in reversed(flagged[-_MAX_ROWS:])})


def _switch(name: str, settings: GuardSettings, is_switched_off: bool) -> Content:
    if is_switched_off:
        state, remark = ("off", "bold $text-warning"), f"by the agent's {SWITCH}"
    else:
        state = ("on", "bold $text-success") if name in settings.enabled else ("off", "dim")
        remark = GuardSettings.model_fields[name.replace("-", "_")].description or ""
    return Content.assemble((f"{state[0]:<5}", state[1]), f"{name:<19}", (remark, "dim"))


def _line(flagged: Flagged) -> Content:
    return Content.assemble(
        (f"{flagged.outcome:<10}", _OUTCOME_STYLES[flagged.outcome]),
        (f"{one_line(flagged.text):<28} ", "bold"),
        (f"{flagged.kind}, in {one_line(flagged.place)}", "dim"),
    )
