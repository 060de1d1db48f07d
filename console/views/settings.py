"""The settings that people change most. Each change is written to the user's config."""

from dataclasses import replace
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.widgets import Input, Static

from bouncer.console import themes
from bouncer.console.keys.bindings import key, yielding
from bouncer.console.render.text import one_line, short_path, short_problem, visible
from bouncer.console.render.tones import Tone, level_tone
from bouncer.console.screens.dialogs.autopilot import AutopilotDialog
from bouncer.console.screens.dialogs.base import LineDialog, Picker, radio
from bouncer.console.views.base import View
from bouncer.console.views.setting_entries import (
    ANOTHER_TIME,
    AUTOPILOT,
    JUDGE,
    LEVELS,
    SWITCH,
    TIME_OUT,
    Setting,
    entries,
    seconds_in,
)
from bouncer.console.widgets.rows import Rows, SplitRow
from bouncer.core.config import autopilot
from bouncer.core.policy.model import ConfigProblem

_SENTENCES_FROM = 110
"""The narrowest screen on which each row has its sentence."""
_NAME_WIDTH = 24
_MAX_VALUE = 24


class SettingsView(View):
    TITLE = "Settings"
    AUTO_FOCUS = "Rows"
    BINDINGS = [
        key("enter,space", "change", "change", "Change the selected setting"),
        yielding(key("slash", "search", "search", "Search the settings, as you type")),
    ]
    APPROVING = ("change",)

    def __init__(self) -> None:
        super().__init__()
        self._search = Input(placeholder="Any words", classes="pane", select_on_focus=False)
        self._rows = Rows[Setting]("Settings", empty="No setting matches.")
        self._about = Static()
        self._settings: dict[Setting, Setting] = {}
        """The latest of each setting. The list may hold an equal one with an older value."""
        self._problems: list[str] = []

    def body(self) -> ComposeResult:
        self._search.border_title = "Search"
        self._search.display = False
        yield self._search
        about = VerticalScroll(self._about, classes="pane", id="about")
        about.border_title = "About"
        yield Container(self._rows, about, classes="columns")

    async def load(self) -> None:
        policy = self.state.user_policy()
        offered = (themes.DARK.name, themes.LIGHT.name, *self.app.available_themes)
        self._settings = {each: each for each in entries(policy.settings, self.app.theme, offered)}
        problems = map(_without_secrets, (*policy.problems, *self.host.policy_in_view.problems))
        self._problems = [*map(str, dict.fromkeys(problems)), *self.host.preferences.problems]
        self._list()

    def on_resize(self) -> None:
        self.reload()

    def _list(self) -> None:
        """List the settings that the search finds."""
        rows, group = {}, ""
        with_sentence = self.size.width >= _SENTENCES_FROM
        for setting in self._settings:
            if setting.has_words(self._search.value):
                is_first = setting.group != group
                rows[setting] = _row(setting, is_first=is_first, with_sentence=with_sentence)
                group = setting.group
        self._rows.show(rows)
        self._describe()

    @property
    def _chosen(self) -> Setting | None:
        return self._settings.get(selected) if (selected := self._rows.selected) else None

    def on_option_list_option_highlighted(self) -> None:
        self._describe()

    def on_option_list_option_selected(self) -> None:
        self.press("change")

    def _describe(self) -> None:
        """Fill the About pane with the config's problems and the selected setting."""
        lines = [
            Content.styled(f"! {short_problem(each)}", "$text-warning") for each in self._problems
        ]
        if lines:
            lines.append(Content())
        where = short_path(str(self.state.folders.config_file))
        if setting := self._chosen:
            lines += [Content(visible(setting.about)), Content()]
            if any(setting.choices.values()):
                for value, meaning in setting.choices.items():
                    lines.append(radio(f"{value}: ", value == setting.value) + meaning)
                lines.append(Content())
            name = "" if setting.key == AUTOPILOT else f" as {'.'.join(setting.key)}"
            lines.append(Content.styled(f"Saved{name} in {where}", "dim"))
        else:
            lines.append(Content(f"The other settings are in {where}. See `bouncer config show`."))
        self._about.update(Content("\n").join(lines))

    # Searching

    @property
    def is_typing(self) -> bool:
        return self.focused is self._search

    def approves(self, binding: Binding) -> bool:
        return super().approves(binding) and not self.is_typing  # there Enter only leaves the field

    def action_search(self) -> None:
        self._search.display = True
        self.set_focus(self._search)

    def on_input_changed(self) -> None:
        self._list()
        if self._search.value:
            self._rows.action_first()

    def key_down(self) -> None:
        self._leave_search()

    def _leave_search(self) -> None:
        self.set_focus(self._rows)
        self._search.display = bool(self._search.value)

    async def action_back(self) -> None:
        if self._search.display:
            self._search.value = ""
            self._leave_search()
        else:
            await super().action_back()

    # Changing

    async def action_change(self) -> None:
        setting = self._chosen
        if self.is_typing:
            self._search.call_later(self._leave_search)  # after the letters still on their way
        elif setting is None:
            return
        elif setting.key == JUDGE:
            self.host.set_up_judge()
        elif (setting.key, setting.value) == (AUTOPILOT, "off"):
            await self.app.push_screen(AutopilotDialog())
        else:
            save = partial(self._save, setting)
            await self.app.push_screen(Picker(setting.name, setting.choices, setting.value, save))

    async def _save(self, setting: Setting, choice: str) -> None:
        """Write the choice. One that switches autopilot on is first confirmed, with its risk."""
        if (setting.key, choice) == (("stance",), "autopilot"):
            await self.app.push_screen(AutopilotDialog(replaces_stance=True))
        elif (setting.key, choice) == (AUTOPILOT, "on"):
            await self.app.push_screen(AutopilotDialog())
        elif setting.key == AUTOPILOT:
            await self.controls.add_to_config(autopilot.AutopilotChoice(is_on=False))
        elif choice == ANOTHER_TIME:
            await self.app.push_screen(
                LineDialog(
                    setting.name,
                    setting.about,
                    "Such as 90 s, 20 min or 2 h",
                    lambda typed: self.in_background(self._save_time_out(typed)),
                )
            )
        elif setting.key == TIME_OUT:
            await self._save_time_out(choice)
        elif setting.choices is SWITCH:
            await self.controls.change_setting(setting.key, choice == "on")
        else:
            await self.controls.change_setting(setting.key, choice)
        self.host.preferences.apply()

    async def _save_time_out(self, words: str) -> None:
        await self.controls.change_setting(TIME_OUT, seconds_in(words))


def _without_secrets(problem: ConfigProblem) -> ConfigProblem:
    """Return a problem with `[phone]` without its message, which could quote a topic or a token."""
    if problem.key.lower().partition(".")[0] != "phone":
        return problem
    return replace(problem, key="phone", message="has a fault, which `bouncer doctor` explains")


def _row(setting: Setting, *, is_first: bool, with_sentence: bool) -> SplitRow:
    group = setting.group if is_first else ""
    left = Content.assemble((f"{group:<9}", "bold $text-primary"), f"{setting.name:<{_NAME_WIDTH}}")
    value = one_line(setting.value, _MAX_VALUE)
    if not with_sentence:
        return SplitRow(left.rstrip(), Content.styled(value, _tone_of(setting.value).style))
    left += Content.styled(f"{value:<11} ", _tone_of(setting.value).style)
    return SplitRow(left + Content.styled(one_line(setting.about), "dim"))


def _tone_of(value: str) -> Tone:
    if value in LEVELS:
        return level_tone(value)
    return Tone.GOOD if value == "on" else Tone.PRIMARY
