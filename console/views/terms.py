"""The confidential terms: answer the agent's proposals, and keep the stores."""

import asyncio
import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

from textual.app import ComposeResult
from textual.content import Content

from bouncer.console.keys.bindings import key
from bouncer.console.render.text import one_line, short_path
from bouncer.console.screens.dialogs.base import LineDialog
from bouncer.console.views.base import View
from bouncer.console.widgets.rows import Rows
from bouncer.core.errors import Problem
from bouncer.core.redaction.term_store import Store, stores_for
from bouncer.core.redaction.terms import TermStatus

_LOOKS = {
    TermStatus.PROPOSED: ("? proposed", "bold $text-warning"),
    TermStatus.BLOCKED: ("✗ blocked", "$text-error"),
    TermStatus.ALLOWED: ("✓ allowed", "$text-success"),
}
_ON_A_TERM = ("block", "allow", "block_everywhere", "forget")


class _Row(NamedTuple):
    term: str
    store: Store


class TermsView(View):
    TITLE = "Terms"
    KEY = "T"
    SUMMARY = "Block and allow confidential terms"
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
        self._rows = Rows[_Row]("Confidential terms", empty="None yet. Press n to block one.")

    def body(self) -> ComposeResult:
        yield self._rows

    @property
    def tick(self) -> float:
        return 1  # the command line changes the stores too

    async def load(self) -> None:
        folders = [os.getcwd(), *(live.cwd for live in self.gate.sessions.live)]
        folders += self.gate.proposals.made_in
        try:
            self._rows.show(await asyncio.to_thread(self._read, folders))
            self.sub_title = ""
        except Problem as problem:
            self.sub_title = one_line(str(problem))
        self.refresh_bindings()

    def _read(self, folders: Iterable[str]) -> dict[_Row, Content]:
        stores = {s.path: s for folder in folders for s in stores_for(folder, self.gate.folders)}
        found = [(entry, store) for store in stores.values() for entry in store.entries().values()]
        found.sort(key=lambda pair: (list(_LOOKS).index(pair[0].status), pair[0].term.casefold()))
        return {_Row(e.term, store): _line(e.term, e.status, store) for e, store in found}

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action not in _ON_A_TERM or self._rows.selected is not None

    def action_block(self) -> None:
        self._change(lambda term, store: store.put(term, TermStatus.BLOCKED))

    def action_allow(self) -> None:
        self.approve(lambda: self._change(lambda term, store: store.put(term, TermStatus.ALLOWED)))

    def action_forget(self) -> None:
        self.approve(lambda: self._change(lambda term, store: store.remove(term)))

    def action_block_everywhere(self) -> None:
        def move(term: str, store: Store) -> None:
            Store.for_all(self.gate.folders).put(term, TermStatus.BLOCKED)
            if store.repository:
                store.remove(term)

        self._change(move)

    def _change(self, change: Callable[[str, Store], object]) -> None:
        if row := self._rows.selected:
            self.attempt(asyncio.to_thread(change, *row))

    async def action_new(self) -> None:
        live = self.gate.sessions.get(self.session)
        store = stores_for(live.cwd if live else os.getcwd(), self.gate.folders)[-1]

        def block(term: str) -> None:
            if term:
                self.attempt(asyncio.to_thread(store.put, term, TermStatus.BLOCKED))

        dialog = LineDialog("Block a term", f"In {_place(store)}", "The term", block)
        await self.app.push_screen(dialog)


def _place(store: Store) -> str:
    return short_path(store.repository) if store.repository else "every repository with a remote"


def _line(term: str, standing: TermStatus, store: Store) -> Content:
    label, style = _LOOKS[standing]
    return Content.assemble(
        (f"{label:<12}", style), f"{one_line(term):<28} ", (_place(store), "dim")
    )
