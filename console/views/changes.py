"""What each turn changed in a project, file by file, and the keys that rewind it."""

import asyncio
from collections.abc import Iterator, Sequence

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content
from textual.widget import Widget

from bouncer.console.keys.bindings import key, yielding
from bouncer.console.render.listing import ListingLine
from bouncer.console.render.text import file_name, one_line, short_path
from bouncer.console.screens.dialogs.base import Picker
from bouncer.console.screens.undo_actions import STEP_BACK, STEP_FORWARD, UndoActions
from bouncer.console.views.base import View
from bouncer.console.views.line_counts import LineCounts
from bouncer.console.widgets.call_text.diffs import lines_of_patch
from bouncer.console.widgets.file_list import FileList
from bouncer.console.widgets.gaps import Gaps
from bouncer.console.widgets.key_bar import Hint
from bouncer.console.widgets.listing import ScrollingListing
from bouncer.console.widgets.turn_list import TurnList
from bouncer.core.errors import describe
from bouncer.core.undo.rewind.timeline import CallEntry, Difference, Entry, Timeline, Turn
from bouncer.core.undo.snapshot import snapshot_id

_POLL_SECONDS = 1
"""`bouncer rewind` is another process, of which the gate hears nothing."""
_UNFINISHED = (
    "The last rewind has not finished. Stepping back finishes it, and forward takes it back."
)


class ChangesView(View):
    TITLE = "Changes"
    AUTO_FOCUS = "TurnList"
    BINDINGS = [
        yielding(binding)
        for binding in (
            key("r", "rewind", "rewind", "Rewind the selected turn, call or file"),
            key("enter", "deeper", "files", "To the files, then to the diff", "open_changes"),
            key("space", "fold", "calls", "List the turn's calls, or hide them"),
            STEP_BACK,
            STEP_FORWARD,
            key("p", "project", "project", "Choose another project", "choose_project"),
            key("tab", "switch_pane", "", "To the next pane"),
        )
    ]

    def __init__(self) -> None:
        super().__init__()
        self._counts = LineCounts(self.state)
        self._gaps = Gaps()
        self._turns = TurnList(self._counts.of_entry)
        self._files = FileList(self._counts.of_file)
        self._diff = ScrollingListing(id="diff")
        self._folder: str | None = None
        self._root: str | None = None
        self._roots: Sequence[str] = ()
        self._is_unfinished = False
        self._is_project_chosen = False
        self._loaded: object = None
        self._entry: Entry | None = None
        self._compared: object = None
        self._needs_diff = asyncio.Event()
        self._needs_counts = asyncio.Event()
        call = self.host.call_in_view
        self._start_on = snapshot_id(call) if call else None
        self._session = self.session
        """The session that was in view on opening. Another that speaks up must not move it."""

    def body(self) -> ComposeResult:
        self._diff.add_class("pane")
        yield self._gaps
        yield Container(
            self._turns, Vertical(self._files, self._diff, id="detail"), classes="columns"
        )

    def on_mount(self) -> None:
        self.run_worker(self._keep_diff_shown(), group="diff")
        self.run_worker(self._keep_counted(), group="counts")

    # Following the checkpoints

    @property
    def redraw_interval(self) -> float:
        return _POLL_SECONDS

    async def load(self) -> None:
        if self._folder is None:
            self._session = self._session or self.session
            self._folder = await self.state.folder_of(self._session)
        wanted = (self._folder, await self.state.checkpoint_revision())
        if wanted != self._loaded:
            await self._load_timeline()
            self._loaded = wanted
        self._gaps.show(await self._what_is_unprotected())

    async def _what_is_unprotected(self) -> list[str]:
        sentences = []
        if self._is_unfinished and not self.host.undo_lock.locked():
            sentences.append(_UNFINISHED)
        if not self._is_project_chosen:
            sentences += self.state.session_gaps(self._session)
        if self._root:
            sentences += await self.state.project_gaps(self._root)
        return sentences

    async def _load_timeline(self) -> None:
        self._roots = await self.state.checkpoint_roots()
        root = await self.state.checkpoint_root(self._folder) if self._folder else None
        timeline = await self.state.timeline(root) if root else Timeline("", [])
        self._is_unfinished = bool(timeline.unfinished)
        self._root = root
        self.sub_title = short_path(root or self._folder or "")
        self._turns.show_timeline(timeline, self._start_on)
        self._start_on = None

    def _follow_selection(self) -> None:
        if (entry := self._turns.entry) is not self._entry:
            self._entry = entry
            self._files.show_files(entry.id if entry else "", entry.files if entry else ())

    def on_long_rows_moved(self) -> None:
        self._follow_selection()
        self._needs_diff.set()
        self._needs_counts.set()
        self.draw_keys()

    async def _keep_diff_shown(self) -> None:
        """Show the selected file's diff, for ever. Skip those that the cursor only passed."""
        while await self._needs_diff.wait():
            self._needs_diff.clear()
            file, remarks = self._files.file, list(_remarks(self._entry))
            if (file, remarks) == self._compared:
                continue
            self._compared = file, remarks
            lines = await self._diff_of(file) if file else []
            if file == self._files.file:
                self._diff.border_title = Content(file_name(file.name) if file else "Diff")
                self._diff.show([*remarks, *lines])
            else:
                self._compared = None

    async def _diff_of(self, file: Difference) -> list[ListingLine]:
        try:
            patch = await self.state.patch(file)
        except Exception as error:  # in a worker, it would end the console
            why = one_line(f"There is no diff: {describe(error)}")
            return [ListingLine(why, style="$text-error")]
        return await asyncio.to_thread(list, lines_of_patch(patch))

    async def _keep_counted(self) -> None:
        """Count the lines of the rows that may come into view, a batch at a time, for ever."""
        while await self._needs_counts.wait():
            self._needs_counts.clear()
            files, entries = self._files.files_in_window, self._turns.entries_in_window
            if await self._counts.count_more(files, entries):
                self._turns.redraw()
                self._files.redraw()
                self._needs_counts.set()

    # Keys

    def admits(self, event: events.Key) -> bool:
        self._follow_selection()  # the message about the last key's move may still be on its way
        return super().admits(event)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        match action:
            case "rewind":
                return self._entry is not None and (self._can_rewind or None)
            case "deeper":
                return self._entry is not None and self.focused is not self._diff
            case "fold":
                return self._entry is not None and self.focused is self._turns
            case "project":
                return any(root != self._root for root in self._roots)
        return super().check_action(action, parameters)

    @property
    def _chosen_file(self) -> Difference | None:
        """The selected file, once the person has gone from the turns to the files."""
        return None if self.focused is self._turns else self._files.file

    @property
    def _can_rewind(self) -> bool:
        if file := self._chosen_file:
            return not file.is_rewound
        return self._entry is not None and self._entry.has_changes and not self._entry.is_rewound

    def hints(self) -> list[Hint]:
        labels = {"rewind": f"rewind {self._name_of_selection()}"}
        if self.focused is self._files:
            labels["open_changes"] = "diff"
        return [
            hint.labelled(labels.get(hint.binding.id or "", hint.binding.description))
            for hint in super().hints()
        ]

    def _name_of_selection(self) -> str:
        if self._chosen_file:
            return "file"
        if isinstance(self._entry, Turn):
            return "turn"
        return "call" if isinstance(self._entry, CallEntry) else "these"

    def action_rewind(self) -> None:
        entry, file = self._entry, self._chosen_file
        if self._root and entry:
            paths = [file.path] if file else []
            alone = bool(file) or not isinstance(entry, Turn)
            self.in_background(UndoActions(self).rewind(self._root, entry.id, paths, alone=alone))

    def action_undo(self) -> None:
        self.in_background(UndoActions(self).step_back(self._folder))

    def action_redo(self) -> None:
        self.in_background(UndoActions(self).step_forward(self._folder))

    def action_fold(self) -> None:
        self._turns.toggle_turn()

    def action_deeper(self) -> None:
        self._move_focus_by(1)

    def action_switch_pane(self) -> None:
        self._move_focus_by(1)

    async def action_back(self) -> None:
        if self.focused in (self._files, self._diff):
            self._move_focus_by(-1)
        else:
            await super().action_back()

    def _move_focus_by(self, steps: int) -> None:
        panes: list[Widget] = [self._turns, self._files, self._diff]
        at = panes.index(self.focused) if self.focused in panes else 0
        pane = panes[(at + steps) % len(panes)]
        self.set_class(pane is not self._turns, "-in-detail")  # first: a hidden pane takes no focus
        self.set_focus(pane)

    def on_descendant_focus(self) -> None:
        self.set_class(self.focused is not self._turns, "-in-detail")
        self.draw_keys()

    async def action_project(self) -> None:
        roots = {short_path(root, None): root for root in self._roots}

        async def choose(name: str) -> None:
            self._folder = roots[name]
            self._is_project_chosen = True

        choices = {name: name for name in roots}
        current = short_path(self._root or "", None)
        await self.app.push_screen(Picker("Project", choices, current, choose))


def _remarks(entry: Entry | None) -> Iterator[ListingLine]:
    """Yield what there is to say of an entry besides its files."""
    if entry:
        yield from (ListingLine(one_line(each), style="$text-warning") for each in entry.warnings)
        yield from (ListingLine(one_line(each), style="$text-secondary") for each in entry.git)
