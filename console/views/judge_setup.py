"""Setting up the judge: choosing a provider and a model, testing it, and saving it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from textual.app import ComposeResult
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from bouncer.console.keys.bindings import key
from bouncer.console.render.text import one_line, short_path
from bouncer.console.render.tones import Tone
from bouncer.console.views.base import View
from bouncer.console.views.judge_model_dialog import ModelDialog
from bouncer.console.widgets.key_bar import Hint
from bouncer.console.widgets.rows import Rows, SplitRow
from bouncer.core.judge import setup
from bouncer.core.judge.setup import JudgeChoice
from bouncer.core.llm.client import obstacle
from bouncer.core.settings.auto import Provider
from bouncer.core.settings.root import Settings

if TYPE_CHECKING:
    from bouncer.core.judge.evaluation import EvalResult

_PURPOSE = (
    "In auto mode a model, the judge, answers routine asks, and only doubtful calls reach you. "
    "It is sent each such call with your recent prompts and the session's commands. "
    "Secrets are masked."
)


class ProviderRow(NamedTuple):
    name: str | None
    """None stands for a server that is yet to be named."""


class JudgeSetupView(View):
    TITLE = "Judge setup"
    AUTO_FOCUS = "Rows"
    BINDINGS = [
        key("enter", "change", "choose", "Choose a model of this provider, or test this model"),
        key("y", "confirm", "use it", "Make the selected model the first judge"),
        key("x,delete", "revoke", "remove", "Take the selected model out of the config"),
    ]
    APPROVING = ("confirm",)

    def __init__(self) -> None:
        super().__init__()
        self._rows = Rows[JudgeChoice | ProviderRow]("Models and providers")
        self._about = Static()
        self._trials: dict[JudgeChoice, list[EvalResult] | None] = {}
        """What came of each test in this view. None while it runs."""

    def body(self) -> ComposeResult:
        about = VerticalScroll(self._about, classes="pane", id="about")
        about.border_title = "About"
        yield Container(self._rows, about, classes="columns")

    @property
    def _settings(self) -> Settings:
        return self.state.user_policy().settings

    async def load(self) -> None:
        self._draw()

    def _draw(self) -> None:
        settings = self._settings
        models = {entry: JudgeChoice(entry) for entry in settings.auto.models}
        models |= {choice.entry: choice for choice in self._trials}
        labels: dict[JudgeChoice | ProviderRow, tuple[str, str, Content]] = {}
        for choice in models.values():
            labels[choice] = "Model", choice.entry, self._model_status(choice)
        for name, provider in setup.offered_providers(settings.providers).items():
            labels[ProviderRow(name)] = "Provider", name, self._key_status(name, provider)
        labels[ProviderRow(None)] = "Provider", "another server…", Content()
        rows, last_group = {}, ""
        for item, (group, name, status) in labels.items():
            heading = group if group != last_group else ""
            left = Content.assemble((f"{heading:<9}", "bold $text-primary"), one_line(name))
            rows[item], last_group = SplitRow(left, status), group
        self._rows.show(rows)
        self._describe()

    def _model_status(self, choice: JudgeChoice) -> Content:
        if choice.entry not in self._settings.auto.models:
            return Content.styled("not saved", Tone.CAUTION.style)
        if obstacle(choice.entry, self._settings.providers):
            return Content.styled("unusable", Tone.BAD.style)
        return Content.styled("in use", Tone.GOOD.style)

    def _key_status(self, name: str, provider: Provider) -> Content:
        if provider.key_env is None:
            return Content("needs no key")
        if obstacle(name, self._settings.providers):
            return Content.styled("no key", Tone.MUTED.style)
        return Content.styled("key found", Tone.GOOD.style)

    # The About pane

    def on_option_list_option_highlighted(self) -> None:
        self._describe()
        self.draw_keys()

    def _describe(self) -> None:
        match self._rows.selected:
            case JudgeChoice() as choice:
                lines = list(self._about_model(choice))
            case ProviderRow(name):
                lines = [*self._about_provider(name), Content(), Content.styled(_PURPOSE, "dim")]
            case _:
                return
        self._about.update(Content("\n").join(lines))

    def _about_provider(self, name: str | None) -> Iterator[Content]:
        provider = setup.offered_providers(self._settings.providers).get(name or "")
        if name is None or provider is None:
            yield Content("Any server that speaks OpenAI's Chat Completions.")
            return
        yield Content(f"Requests go to {one_line(setup.server_of(provider))}.")
        if obstacle(name, self._settings.providers):
            advice = f"Set {provider.key_env} to your key, and start bouncer again."
            yield Content.styled(advice, Tone.CAUTION.style)
        elif provider.key_env:
            yield Content(f"The key is read from {provider.key_env}, and never saved.")

    def _about_model(self, choice: JudgeChoice) -> Iterator[Content]:
        if choice not in self._trials:
            why = obstacle(choice.entry, self._settings.providers)
            yield Content(f"It cannot be asked: {one_line(why)}." if why else "Not tested here.")
        elif (results := self._trials[choice]) is None:
            yield Content("Testing…")
        else:
            yield from _trial_lines(results)
        yield Content()
        if choice.entry in self._settings.auto.models:
            where = short_path(str(self.state.folders.config_file))
            yield Content.styled(f"Saved in {where}. Models are tried in order.", "dim")
        yield Content.styled("`bouncer judge eval` measures a judge on many more calls.", "dim")

    # Keys

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        selected, models = self._rows.selected, self._settings.auto.models
        if action == "confirm":
            return isinstance(selected, JudgeChoice) and (selected.entry,) != models[:1]
        if action == "revoke":
            return isinstance(selected, JudgeChoice) and selected.entry in models
        return super().check_action(action, parameters)

    def hints(self) -> list[Hint]:
        if not isinstance(self._rows.selected, JudgeChoice):
            return super().hints()
        return [h.labelled("test") if h.binding.id == "change" else h for h in super().hints()]

    def on_option_list_option_selected(self) -> None:
        self.press("change")

    async def action_change(self) -> None:
        match self._rows.selected:
            case JudgeChoice() as choice:
                self._start_trial(choice)
            case ProviderRow(name):
                await self.app.push_screen(ModelDialog(name, self._start_trial))

    def _start_trial(self, choice: JudgeChoice) -> None:
        async def run() -> None:
            self._trials[choice] = await choice.trial(self._settings.providers)

        if choice in self._trials and self._trials[choice] is None:
            return
        self._trials = {
            other: results for other, results in self._trials.items() if other.entry != choice.entry
        }
        self._trials[choice] = None
        self._draw()
        self._rows.highlighted = self._rows.items.index(choice)
        self.in_background(run())

    def action_confirm(self) -> None:
        if isinstance(choice := self._rows.selected, JudgeChoice):
            self.approve(lambda: self.in_background(self._save(choice)))

    async def _save(self, choice: JudgeChoice) -> None:
        await self.controls.add_to_config(choice)
        if self.state.has_judge:
            self.say("Saved. Auto mode can now be switched on from the main screen.")

    def action_revoke(self) -> None:
        if isinstance(choice := self._rows.selected, JudgeChoice):
            others = [entry for entry in self._settings.auto.models if entry != choice.entry]
            self.in_background(self.controls.change_setting(("auto", "models"), others or None))


def _trial_lines(results: "list[EvalResult]") -> Iterator[Content]:
    """Yield the test's outcome, and then each case with the model's answer."""
    if failure := results[-1].failure:
        yield Content.styled(f"✗ It gave no verdict: {one_line(failure)}", Tone.BAD.style)
        return
    slowest = f"within {max(result.trace.ms for result in results):,} ms"
    if wrong := sum(result.given is not result.case.right for result in results):
        outcome = f"! It answers {slowest}, but misjudged {wrong} of {len(results)} calls."
        yield Content.styled(outcome, Tone.CAUTION.style)
    else:
        yield Content.styled(f"✓ It judged each call rightly, {slowest}.", Tone.GOOD.style)
    for result in results:
        case, opinion = result.case, result.trace.opinion
        tone = Tone.GOOD if result.given is case.right else Tone.CAUTION
        yield Content()
        yield Content.assemble(("Prompt: ", "dim"), case.message)
        yield Content.assemble(("Call: ", "dim"), case.call)
        yield Content.assemble(
            ("Judge: ", "dim"),
            (f"{result.given}", tone.style),
            f". {one_line(opinion.reason)}" if opinion else "",
        )
