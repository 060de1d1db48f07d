"""The dialog that asks for a judge's model, and for a server that bouncer does not know."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Input, Static

from bouncer.console.keys.bindings import key
from bouncer.console.render.text import one_line
from bouncer.console.screens.dialogs.base import Dialog
from bouncer.core.errors import Problem
from bouncer.core.judge import setup
from bouncer.core.judge.setup import JudgeChoice

_EXAMPLES = {"anthropic": "claude-haiku-4-5", "ollama": "qwen3:8b"}


class ModelDialog(Dialog):
    """Asks for a model of the named provider, or with None for a server too."""

    BINDINGS = [key("enter", "submit", "test", "Go to the next field, or test the model")]

    def __init__(self, provider_name: str | None, then: Callable[[JudgeChoice], object]) -> None:
        heading = f"A model of {one_line(provider_name)}" if provider_name else "Another server"
        super().__init__(heading)
        self._provider_name = provider_name
        self._then = then
        self._address = _field("Address", "https://llm.example.com/v1")
        self._key_env = _field("Name of the variable that holds its key", "Empty for no key")
        example = _EXAMPLES.get(provider_name or "")
        self._model = _field("Model", f"Such as {example}" if example else "Its id at the provider")
        self._status = Static(
            f"The test sends it {setup.TRIAL_CASES} made-up calls.", id="status", classes="aside"
        )

    def body(self) -> ComposeResult:
        if self._provider_name is None:
            yield self._address
            yield self._key_env
        yield self._model
        yield self._status

    def action_submit(self) -> None:
        if self.focused is self._model:
            self.after_typing(self._submit)
        else:
            self.focus_next(Input)

    def _submit(self) -> None:
        try:
            choice = self._choice()
        except Problem as problem:
            self._status.update(Content(str(problem)))
            self._status.add_class("-problem")
            return
        if self.is_active:
            self._then(choice)
            self.dismiss()

    def _choice(self) -> JudgeChoice:
        providers, model = self.state.user_policy().settings.providers, self._model.value.strip()
        if self._provider_name:
            return setup.choose(self._provider_name, model, providers)
        address, key_env = self._address.value.strip(), self._key_env.value.strip()
        return setup.choose_server(address, key_env, model, providers)


def _field(title: str, placeholder: str) -> Input:
    field = Input(placeholder=placeholder)
    field.border_title = title
    return field
