"""The console's own part of the config: theme, keys and bell, kept in step with the file."""

from dataclasses import replace
from typing import TYPE_CHECKING

from textual.binding import Binding

from bouncer.console import themes
from bouncer.console.keys import bindings as keys
from bouncer.console.main.screen import MainScreen
from bouncer.console.render.text import short_path
from bouncer.console.screens.dialogs.approval_scope import ScopeDialog
from bouncer.console.screens.dialogs.base import Confirmation, LineDialog
from bouncer.console.screens.dialogs.yolo import YoloDialog
from bouncer.console.views import views
from bouncer.console.widgets.banner import briefly

if TYPE_CHECKING:
    from bouncer.console.app import Console


class Preferences:
    def __init__(self, app: "Console") -> None:
        self._app = app
        self.keymap: dict[str, str] = {}
        self.bell = "ask"
        self.problems: list[str] = []

    def placed(self, binding: Binding) -> Binding:
        """With the key that the config gives it."""
        moved = self.keymap.get(binding.id or "")
        return replace(binding, key=moved) if moved else binding

    def apply(self) -> None:
        app = self._app
        settings = app.gate.configs.user().settings
        keymap, problems = keys.keymap(settings.keys, _screens() if settings.keys else ())
        theme = settings.theme or themes.DARK.name
        if theme not in app.available_themes:
            problems.append(f"`theme` is not one of {', '.join(app.available_themes)}")
            theme = themes.DARK.name
        app.theme, self.bell = theme, settings.bell
        self.problems = [f"{app.gate.configs.user_file}: {problem}" for problem in problems]
        if keymap != self.keymap:
            self.keymap = keymap
            if app.is_running:
                app.set_keymap(keymap)

    async def follow(self) -> None:
        """Announce each change to a config file, or what is wrong with it. It never ends."""
        from bouncer.core.config.watching import changes  # not needed for the first paint

        async for paths in changes(self._app.gate.configs):
            self.apply()
            for path in sorted(paths):
                self._announce(path)

    def _announce(self, path: str) -> None:
        configs, notices = self._app.gate.configs, self._app.gate.notices
        if path == configs.trust_file:
            notices.announce("The trusted project configs have changed.")
            return
        if path == configs.user_file:
            problems = [*map(str, configs.user().problems), *self.problems]
        else:
            policy = configs.policy_for(path.rpartition("/")[0] or "/")
            problems = [str(problem) for problem in policy.problems if problem.file == path]
        if problems:
            notices.announce(briefly(problems[0]), is_problem=True)
        else:
            notices.announce(f"Reloaded {short_path(path)}")


def _screens() -> list[list[Binding]]:
    from bouncer.console.screens.dialogs.edit import EditDialog

    dialogs: list[type] = [Confirmation, EditDialog, LineDialog, ScopeDialog, YoloDialog]
    pages: list[type] = [MainScreen, *views().values()]
    return [keys.bindings_of(screen) + keys.EVERYWHERE for screen in pages + dialogs]
