"""The console's own part of the config: theme, keys and bell, kept in step with the file."""

from collections.abc import Callable, Sequence
from typing import Any

from textual.app import App
from textual.binding import Binding
from textual.theme import BUILTIN_THEMES

from bouncer.console import themes
from bouncer.console.keys.bindings import resolve_keymap
from bouncer.console.render.text import short_path, short_problem
from bouncer.core.gate.state import GateState
from bouncer.core.policy.model import ConfigProblem
from bouncer.core.session.notices import Notice
from bouncer.core.settings.root import Settings

_THEMES = (*BUILTIN_THEMES, themes.DARK.name, themes.LIGHT.name)


def resolve(
    settings: Settings, file: str, bindings_by_screen: Callable[[], Sequence[Sequence[Binding]]]
) -> tuple[str, dict[str, str], list[ConfigProblem]]:
    """Return the theme and the keymap that hold, and what is wrong with those in `file`."""
    screens = bindings_by_screen() if settings.keys else ()
    keymap, unusable = resolve_keymap(settings.keys, screens)
    problems = [ConfigProblem(file, f"keys.{name}", why) for name, why in unusable.items()]
    theme = settings.theme or themes.DARK.name
    if theme not in _THEMES:
        problems.append(ConfigProblem(file, "theme", f"is not one of {', '.join(_THEMES)}"))
        theme = themes.DARK.name
    return theme, keymap, problems


class Preferences:
    def __init__(
        self,
        app: App[Any],
        state: GateState,
        bindings_by_screen: Callable[[], Sequence[Sequence[Binding]]],
    ) -> None:
        """Start with the defaults. `bindings_by_screen` is slow, so only `[keys]` calls for it."""
        self._app = app
        self._state = state
        self._bindings_by_screen = bindings_by_screen
        self._user_file = str(state.folders.config_file)
        self.keymap: dict[str, str] = {}
        self.bell = "ask"
        self.problems: list[str] = []
        """What is wrong with the config's theme and keys."""

    def apply(self) -> None:
        """Read the config, and set the app's theme and keys from it."""
        app = self._app
        settings = self._state.user_policy().settings
        theme, keymap, problems = resolve(settings, self._user_file, self._bindings_by_screen)
        app.theme = theme
        self.bell = settings.bell
        self.problems = [str(problem) for problem in problems]
        if keymap != self.keymap:
            self.keymap = keymap
            if app.is_running:
                app.set_keymap(keymap)

    def describe_change(self, path: str) -> Notice:
        """Return what to tell the person about a changed config file: its first problem, if any."""
        if path == self._state.trust_file:
            return Notice("The trusted project configs have changed.", is_problem=False)
        if path == self._user_file:
            problems = [*map(str, self._state.user_policy().problems), *self.problems]
        else:
            policy = self._state.policy_in(path.rpartition("/")[0] or "/")
            problems = [str(problem) for problem in policy.problems if problem.file == path]
        if problems:
            return Notice(short_problem(problems[0]), is_problem=True)
        return Notice(f"Reloaded {short_path(path)}", is_problem=False)
