"""The confidential terms: answer the agent's proposals, and block or allow terms."""

import os
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from textual.app import ComposeResult
from textual.content import Content

from bouncer.console.keys.bindings import key
from bouncer.console.render.text import one_line, short_path
from bouncer.console.screens.dialogs.base import LineDialog
from bouncer.console.views.base import View
from bouncer.console.widgets.rows import Rows
from bouncer.core.errors import Problem
from bouncer.core.redaction.term_store import TermEntry, TermStore, stores_for
from bouncer.core.redaction.terms import TermStatus

_LOOKS = {
    TermStatus.PROPOSED: ("? proposed", "bold $text-warning"),
    TermStatus.BLOCKED: ("✗ blocked", "$text-error"),
    TermStatus.ALLOWED: ("✓ allowed", "$text-success"),
}
_ON_A_TERM = ("block", "allow", "block_everywhere", "forget")


class _StoredTerm(NamedTuple):
    term: str
    store: TermStore


class TermsView(View):
    TITLE = "Terms"
    BINDINGS = [
        key("b", "block", "block", "Block the term where it is recorded", "block_term"),
        key("a", "allow", "allow", "Allow the term", "allow_term"),
        key("B", "block_everywhere", "block everywhere", "Block it wherever there is a remote"),
        key("x", "forget", "remove", "Forget the term", "forget_term"),
        key("n", "new", "new", "Type a term to block", "new_term"),
    ]
    APPROVING = ("allow_term", "forget_term")

    def __init__(self) -> None:
        super().__init__()
        self._rows = Rows[_StoredTerm](
            "Confidential terms", empty="None yet. Press n to block one."
        )

    def body(self) -> ComposeResult:
        yield self._rows

    @property
    def redraw_interval(self) -> float:
        return 1  # the command line changes the stores too

    async def load(self) -> None:
        folders = [os.getcwd(), *(live.cwd for live in self.state.live_sessions)]
        try:
            terms = await self.state.terms(folders + self.state.folders_with_proposals)
        except Problem as problem:
            self.sub_title = one_line(str(problem))
        else:
            terms.sort(key=lambda found: _sort_key(found[0]))
            self._rows.show(
                {_StoredTerm(entry.term, store): _line(entry, store) for entry, store in terms}
            )
            self.sub_title = ""
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action not in _ON_A_TERM or self._rows.selected is not None

    def action_block(self) -> None:
        self._change_selected(partial(self.controls.set_term, status=TermStatus.BLOCKED))

    def action_allow(self) -> None:
        allow = partial(self.controls.set_term, status=TermStatus.ALLOWED)
        self.approve(lambda: self._change_selected(allow))

    def action_forget(self) -> None:
        self.approve(lambda: self._change_selected(self.controls.forget_term))

    def action_block_everywhere(self) -> None:
        self._change_selected(self.controls.block_term_everywhere)

    def _change_selected(self, change: Callable[[str, TermStore], Awaitable[object]]) -> None:
        if row := self._rows.selected:
            self.in_background(change(row.term, row.store))

    async def action_new(self) -> None:
        live = self.state.live_session(self.session)
        store = stores_for(live.cwd if live else os.getcwd(), self.state.folders)[-1]

        def block(term: str) -> None:
            if term:
                self.in_background(self.controls.set_term(term, store, TermStatus.BLOCKED))

        dialog = LineDialog("Block a term", f"In {_place(store)}", "The term", block)
        await self.app.push_screen(dialog)


def _sort_key(entry: TermEntry) -> tuple[int, str]:
    """Sort proposals first, then blocked terms, then allowed ones, each by the alphabet."""
    return list(_LOOKS).index(entry.status), entry.term.casefold()


def _place(store: TermStore) -> str:
    return short_path(store.repository) if store.repository else "every repository with a remote"


def _line(entry: TermEntry, store: TermStore) -> Content:
    label, style = _LOOKS[entry.status]
    return Content.assemble(
        (f"{label:<12}", style), f"{one_line(entry.term):<28} ", (_place(store), "dim")
    )
