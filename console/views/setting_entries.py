"""The entries of the settings view. Each takes its sentence from the config's own model."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from bouncer.core.config import autopilot, project_limits
from bouncer.core.errors import Problem
from bouncer.core.pipe.hook import ASK_DEADLINE
from bouncer.core.policy.rules import RULES
from bouncer.core.settings.auto import AutoSettings
from bouncer.core.settings.base import Section
from bouncer.core.settings.guards import NAMES, GuardSettings
from bouncer.core.settings.prompts import PromptSettings
from bouncer.core.settings.root import Settings

AUTOPILOT = ("autopilot",)
"""It stands for the stance or the two keys that `AutopilotChoice` writes."""
JUDGE = ("auto", "models")
TIME_OUT = ("ask_timeout",)
ANOTHER_TIME = "another…"
LEVELS = {"ask": "It waits for you.", "deny": "It is refused.", "off": "It passes."}
SWITCH = {"on": "", "off": ""}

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
_NO_CONSOLE = {
    "agent": "The agent's own dialog asks, if it has one.",
    "deny": "The call is denied.",
}
_MINUTES = (1, 2, 5, 10, 30, 60)
_SECONDS_IN = {"h": 3600, "min": 60, "m": 60, "s": 1, "": 1}


@dataclass(frozen=True)
class Setting:
    """One row. Two are equal if their keys are, so that a row stays selected as it changes."""

    key: tuple[str, ...]
    group: str = field(compare=False)
    name: str = field(compare=False)
    value: str = field(compare=False)
    choices: Mapping[str, str] = field(compare=False)
    about: str = field(compare=False)

    def has_words(self, search: str) -> bool:
        """Return whether every word of the search is in its name, key, sentence or value."""
        text = _folded(" ".join([self.group, self.name, *self.key, self.about, self.value]))
        return all(word in text for word in _folded(search).split())


def _folded(text: str) -> str:
    """Return the text so that `timeout`, `time-out` and `Time_out` are alike."""
    return text.lower().replace("-", "").replace("_", "")


def entries(settings: Settings, theme: str, themes: Iterable[str]) -> Iterator[Setting]:
    yield from _asking(settings)
    yield _entry("Console", "bell", ("bell",), settings.bell, _BELLS)
    yield _entry("Console", "theme", ("theme",), theme, dict.fromkeys(themes, ""))
    for name in NAMES:
        value = _on_or_off(name in settings.guards.enabled)
        yield _entry("Guards", name, ("guards", name), value, SWITCH, GuardSettings)
    for name, rule in RULES.items():
        if not rule.is_fixed:
            choices = dict(LEVELS)
            if rule.mode_proof:
                del choices["off"]
            level = project_limits.level_of(name, settings) or rule.level
            yield Setting(("levels", name), "Rules", name, level, choices, rule.summary)


def _asking(settings: Settings) -> Iterator[Setting]:
    """Yield the settings that decide when, and how, the person is asked."""
    group = "Asking"
    yield _entry(group, "stance", ("stance",), settings.stance, _STANCES)
    about = f"{autopilot.BENEFIT} {autopilot.RISK}"
    yield Setting(AUTOPILOT, group, "autopilot", _autopilot_value(settings), SWITCH, about)
    yield _entry(group, "judge", JUDGE, _judge_value(settings.auto), {}, AutoSettings)
    times = sorted({settings.ask_timeout, *(60 * minutes for minutes in _MINUTES)})
    choices = dict.fromkeys([*map(time_in_words, times), ANOTHER_TIME], "")
    yield _entry(group, "time-out", TIME_OUT, time_in_words(settings.ask_timeout), choices)
    mirroring = _on_or_off(settings.mirror_prompts)
    yield _entry(group, "mirroring", ("mirror_prompts",), mirroring, SWITCH)
    yield _entry(group, "no console", ("no_console",), settings.no_console, _NO_CONSOLE)
    approves = _on_or_off(settings.approve_safe)
    yield _entry(group, "approve safe", ("approve_safe",), approves, SWITCH)
    mode = settings.prompts.mode
    yield _entry(group, "prompt gate", ("prompts", "mode"), mode, _PROMPT_MODES, PromptSettings)


def _entry(
    group: str,
    name: str,
    key: tuple[str, ...],
    value: str,
    choices: Mapping[str, str],
    section: type[Section] = Settings,
) -> Setting:
    about = section.model_fields[key[-1].replace("-", "_")].description or ""
    return Setting(key, group, name, value, choices, about)


def time_in_words(seconds: float) -> str:
    return f"{seconds / 60:g} min" if seconds % 60 == 0 else f"{seconds:g} s"


def seconds_in(words: str) -> int:
    """Return the seconds in a time such as `90`, `20 min` or `2h`, or raise `Problem`."""
    found = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) *(h|min|m|s|)", words.strip().lower())
    seconds = round(float(found[1]) * _SECONDS_IN[found[2]]) if found else 0
    if not 0 < seconds < ASK_DEADLINE:
        raise Problem("Nothing was changed. Give a time under a day, such as 90 s, 20 min or 2 h.")
    return seconds


def _judge_value(auto: AutoSettings) -> str:
    if auto.models:
        return auto.models[0]
    return auto.jev.model if auto.jev else "not set up"


def _autopilot_value(settings: Settings) -> str:
    if settings.approve_unmatched != settings.pass_recoverable:
        return "partly"
    return _on_or_off(settings.approve_unmatched)


def _on_or_off(is_on: bool) -> str:
    return "on" if is_on else "off"
