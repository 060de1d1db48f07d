"""A project's turns, newest first. One that is open lists its calls, and what others changed."""

import time
from collections.abc import Callable
from typing import NamedTuple

from textual.content import Content

from bouncer.console.render.change_counts import change_counts
from bouncer.console.render.lines import styled
from bouncer.console.render.text import one_line
from bouncer.console.widgets.long_rows import LongRows
from bouncer.console.widgets.rows import SplitRow
from bouncer.core.undo.rewind.timeline import CallEntry, Entry, Timeline, Turn
from bouncer.core.util.humanize import counted


class Place(NamedTuple):
    """Where a row is. A call may be under two turns: its own, and another session's."""

    turn_id: str
    entry_id: str


class TurnList(LongRows[Place]):
    def __init__(self, lines_changed: Callable[[Entry], tuple[int, int]]) -> None:
        """Build the list. `lines_changed` returns an entry's lines added and removed, if known."""
        super().__init__("Turns", self._row, empty="No turn has been saved yet.", id="turns")
        self._lines_changed = lines_changed
        self._root = ""
        self._turns: dict[str, Turn] = {}
        self._entries: dict[Place, Entry] = {}
        self._is_open: dict[str, bool] = {}

    @property
    def entry(self) -> Entry | None:
        return self._entries.get(self.selected) if self.selected else None

    @property
    def entries_in_window(self) -> list[Entry]:
        return [self._entries[place] for place in self.items]

    def show_timeline(self, timeline: Timeline, start_on: str | None = None) -> None:
        """Show the turns. A new list starts on `start_on`, or on the newest turn with changes."""
        self._root = timeline.root
        self._turns = {turn.id: turn for turn in reversed(timeline.turns)}
        select = None
        if not (self.selected and self.selected.turn_id in self._turns):
            select = _first_place(timeline, start_on)
        if select:
            self._is_open[select.turn_id] = True
        if timeline.turns:
            self._is_open.setdefault(timeline.turns[-1].id, True)
        self._list(select)
        self.border_subtitle = counted(len(self._turns), "turn")

    def toggle_turn(self) -> None:
        """Open or close the turn that the selection is in."""
        if self.selected:
            turn_id = self.selected.turn_id
            self._is_open[turn_id] = not self._is_open.get(turn_id)
            self._list(Place(turn_id, turn_id))

    def _list(self, select: Place | None) -> None:
        self._entries = {}
        for turn in self._turns.values():
            self._entries[Place(turn.id, turn.id)] = turn
            if self._is_open.get(turn.id):
                self._entries |= {Place(turn.id, part.id): part for part in _parts(turn)}
        self.show_all(list(self._entries), select)

    def _row(self, place: Place) -> SplitRow:
        entry, turn = self._entries[place], self._turns[place.turn_id]
        if entry is turn:
            return self._turn_row(turn)
        sign = Content.styled("  ◇ ", "$text-secondary")
        if isinstance(entry, CallEntry) and entry.session == turn.session:
            sign = Content("  · ")
        elif isinstance(entry, CallEntry):
            sign += Content.styled(f"{one_line(entry.session.agent)}: ", "$text-secondary")
        title = one_line(entry.title.replace(f"{self._root}/", ""))
        return SplitRow(sign + Content.styled(title, _title_style(entry)), self._counts(entry))

    def _turn_row(self, turn: Turn) -> SplitRow:
        sign = " "
        if _parts(turn):
            sign = "▾" if self._is_open.get(turn.id) else "▸"
        title = Content.styled(
            one_line(turn.title) or "(no prompt)", _title_style(turn) or "bold $text-primary"
        )
        facts = [Content.styled(f"{_when(turn.time)} {one_line(turn.session.agent)}", "dim")]
        facts.append(self._counts(turn))
        if turn.is_working:
            facts.append(Content.styled("working", "$text-warning"))
        if turn.others:
            facts.append(Content.styled("◇", "$text-secondary"))
        return SplitRow(
            Content(f"{sign} ") + title, below=Content("  ") + Content("  ").join(facts)
        )

    def _counts(self, entry: Entry) -> Content:
        """Return how much the entry changed, behind a word on whether that still stands."""
        if entry.files:
            counts = change_counts(len(entry.files), *self._lines_changed(entry))
            content = Content.assemble(*styled(counts))
        else:
            content = Content.styled("git only" if entry.has_changes else "no changes", "dim")
        if entry.is_rewound:
            return Content.styled("rewound ", "$text-accent") + content
        if entry.is_partly_rewound:
            return Content.styled("partly rewound ", "$text-accent") + content
        return content


def _first_place(timeline: Timeline, wanted: str | None) -> Place | None:
    """Return the place of the wanted turn or call, or else of the newest turn with changes."""
    for turn in timeline.turns:
        if turn.id == wanted or any(c.id == wanted and c.has_changes for c in turn.calls):
            return Place(turn.id, wanted or turn.id)
    newest = timeline.newest_changed()
    return Place(newest.id, newest.id) if newest else None


def _parts(turn: Turn) -> list[Entry]:
    """Return the turn's calls that changed something, newest first, and then others' changes."""
    return [*(call for call in reversed(turn.calls) if call.has_changes), *reversed(turn.others)]


def _title_style(entry: Entry) -> str:
    if entry.is_rewound:
        return "dim strike"
    return "" if entry.has_changes else "dim"


def _when(seconds: float) -> str:
    then = time.localtime(seconds)
    is_today = then[:3] == time.localtime()[:3]
    return time.strftime("%H:%M" if is_today else "%b %d %H:%M", then)
