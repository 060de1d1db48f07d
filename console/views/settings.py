"""The settings that people change most. Each change is written to the user's config."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from textual.app import ComposeResult
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from bouncer.console import themes
from bouncer.console.keys.bindings import key
from bouncer.console.render.text import one_line, short_path, short_problem, visible
from bouncer.console.render.tones import Tone, level_tone
from bouncer.console.screens.dialogs.autopilot import AutopilotDialog
from bouncer.console.screens.dialogs.base import Picker, radio
from bouncer.console.views.base import View
from bouncer.console.widgets.rows import Rows, SplitRow
from bouncer.core.config import autopilot, project_limits
from bouncer.core.policy.model import Policy
from bouncer.core.policy.rules import RULES
from bouncer.core.settings.guards import NAMES, GuardSettings
from bouncer.core.settings.root import Settings

_STANCES = {
    "balanced": "The built-in rules. Unknown commands pass.",
    "autopilot": "As balanced, with autopilot on.",
    "careful": "Also asks on force flags, and denies more.",
    "allowlist": "Whatever is not known to be safe asks.",
    "paranoid": "As allowlist, and writes ask or are denied.",
    "ci": "Never asks: what would have asked is denied.",
}
_PROMPT_MODES = {
    "secrets": "Stops only a prompt that holds a secret.",
    "balanced": "Also stops prompts that would waste a turn.",
    "strict": "Stops more of them.",
    "off": "Lets every prompt through.",
}
_BELLS = {
    "off": "Never rings.",
    "ask": "Rings when a call needs you.",
    "turn": "Also when an agent finishes its turn.",
    "all": "Also for every command.",
}
_LEVELS = {"ask": "It waits for you.", "deny": "It is refused.", "off": "It passes."}
_SWITCH = {"on": "", "off": ""}
_AUTOPILOT = ("autopilot",)
"""It stands for the stance or the two keys that `AutopilotChoice` writes."""


@dataclass(frozen=True)
class Setting:
    """One row. Two are equal if their keys are, so that a row stays selected as it changes."""

    key: tuple[str, ...]
    group: str = field(compare=False)
    value: str = field(compare=False)
    choices: Mapping[str, str] = field(compare=False)
    about: str = field(compare=False)

    @property
    def name(self) -> str:
        return "prompt gate" if self.key[0] == "prompts" else self.key[-1]


class SettingsView(View):
    TITLE = "Settings"
    KEY = "comma"
    SUMMARY = "Autopilot, stance, guards, rule levels"
    IS_IN_KEY_BAR = True
    BINDINGS = [key("enter,space", "change", "change", "Change the selected setting")]
    APPROVING = ("change",)

    def __init__(self) -> None:
        super().__init__()
        self._rows = Rows[Setting]("Settings")
        self._about = Static()
        self._settings: dict[Setting, Setting] = {}
        """The latest of each setting. The list may hold an equal one with an older value."""
        self._problems: list[str] = []

    def body(self) -> ComposeResult:
        about = VerticalScroll(self._about, classes="pane", id="about", can_focus=False)
        about.border_title = "About"
        yield Container(self._rows, about, classes="columns")

    async def load(self) -> None:
        policy = self.state.user_policy()
        self._settings = {each: each for each in self._listed(policy)}
        rows, group = {}, ""
        for setting in self._settings:
            rows[setting] = _row(setting, is_first=setting.group != group)
            group = setting.group
        self._rows.show(rows)
        problems = (*policy.problems, *self.host.policy_in_view.problems)
        self._problems = [*map(str, dict.fromkeys(problems)), *self.host.preferences.problems]
        self._describe()

    def _listed(self, policy: Policy) -> Iterator[Setting]:
        settings = policy.settings
        yield _general("stance", settings.stance, _STANCES)
        about = f"{autopilot.BENEFIT} {autopilot.RISK}"
        yield Setting(_AUTOPILOT, "General", _autopilot_value(settings), _SWITCH, about)
        about = "Which of your prompts are stopped before they reach the model."
        yield Setting(("prompts", "mode"), "General", settings.prompts.mode, _PROMPT_MODES, about)
        yield _general("approve_safe", _on_or_off(settings.approve_safe), _SWITCH)
        yield _general("bell", settings.bell, _BELLS)
        offered = dict.fromkeys(
            (themes.DARK.name, themes.LIGHT.name, *self.app.available_themes), ""
        )
        yield _general("theme", self.app.theme, offered)
        for name, guard in zip(NAMES, GuardSettings.model_fields.values(), strict=True):
            value = _on_or_off(name in settings.guards.enabled)
            yield Setting(("guards", name), "Guards", value, _SWITCH, guard.description or "")
        for name, rule in RULES.items():
            if not rule.is_fixed:
                choices = dict(_LEVELS)
                if rule.mode_proof:
                    del choices["off"]
                level = project_limits.level_of(name, settings) or rule.level
                yield Setting(("levels", name), "Rules", level, choices, rule.summary)

    @property
    def _chosen(self) -> Setting | None:
        return self._settings.get(selected) if (selected := self._rows.selected) else None

    def on_option_list_option_highlighted(self) -> None:
        self._describe()

    def on_option_list_option_selected(self) -> None:
        self.press("change")

    def _describe(self) -> None:
        """Fill the About pane with the config's problems and the selected setting."""
        if not (setting := self._chosen):
            return
        lines = [
            Content.styled(f"! {short_problem(each)}", "$text-warning") for each in self._problems
        ]
        lines += [Content.styled(".".join(setting.key), "bold"), Content(visible(setting.about))]
        if any(setting.choices.values()):
            lines.append(Content())
            for value, meaning in setting.choices.items():
                lines += [radio(value, value == setting.value), Content(f"  {meaning}")]
        where = f"\nSaved in {short_path(str(self.state.folders.config_file))}"
        self._about.update(Content("\n").join([*lines, Content.styled(where, "dim")]))

    async def action_change(self) -> None:
        if not (setting := self._chosen):
            return
        if (setting.key, setting.value) == (_AUTOPILOT, "off"):
            await self.app.push_screen(AutopilotDialog())
        else:
            save = partial(self._save, setting)
            await self.app.push_screen(Picker(setting.name, setting.choices, setting.value, save))

    async def _save(self, setting: Setting, choice: str) -> None:
        """Write the choice. One that switches autopilot on is first confirmed, with its risk."""
        if (setting.key, choice) == (("stance",), "autopilot"):
            await self.app.push_screen(AutopilotDialog(replaces_stance=True))
        elif (setting.key, choice) == (_AUTOPILOT, "on"):
            await self.app.push_screen(AutopilotDialog())
        elif setting.key == _AUTOPILOT:
            await self.controls.add_to_config(autopilot.AutopilotChoice(is_on=False))
        elif setting.choices is _SWITCH:
            await self.controls.change_setting(setting.key, choice == "on")
        else:
            await self.controls.change_setting(setting.key, choice)
        self.host.preferences.apply()


def _general(name: str, value: str, choices: Mapping[str, str]) -> Setting:
    return Setting(
        (name,), "General", value, choices, Settings.model_fields[name].description or ""
    )


def _autopilot_value(settings: Settings) -> str:
    if settings.approve_unmatched != settings.pass_recoverable:
        return "partly"
    return _on_or_off(settings.approve_unmatched)


def _on_or_off(is_on: bool) -> str:
    return "on" if is_on else "off"


def _row(setting: Setting, *, is_first: bool) -> SplitRow:
    group = setting.group if is_first else ""
    left = Content.assemble((f"{group:<9}", "bold $text-primary"), one_line(setting.name))
    return SplitRow(left, Content.styled(setting.value, _tone_of(setting.value).style))


def _tone_of(value: str) -> Tone:
    if value in _LEVELS:
        return level_tone(value)
    return Tone.GOOD if value == "on" else Tone.PRIMARY
