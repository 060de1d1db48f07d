"""The dialog that offers autopilot, with what it risks."""

from textual import events
from textual.content import Content

from bouncer.console.screens.dialogs.base import Confirmation
from bouncer.console.widgets.key_bar import Hint
from bouncer.core.config import autopilot


class AutopilotDialog(Confirmation):
    def __init__(self, *, replaces_stance: bool = False) -> None:
        text = Content.assemble(f"{autopilot.BENEFIT}\n\n", (autopilot.RISK, "$text-warning"))
        super().__init__(autopilot.QUESTION, text, "switch on", self._switch_on)
        self._choice = autopilot.AutopilotChoice(is_on=True, replaces_stance=replaces_stance)

    def hints(self) -> list[Hint]:
        return [
            hint.labelled("leave it off") if hint.binding.id == "back" else hint
            for hint in super().hints()
        ]

    def admits(self, event: events.Key) -> bool:
        if event.key == "enter" and event.key not in self.active_bindings:
            self.action_back()  # the default is no, as at the command line
            return False
        return super().admits(event)

    async def _switch_on(self) -> None:
        await self.controls.add_to_config(self._choice)
