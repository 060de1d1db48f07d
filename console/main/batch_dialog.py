"""The preview that stands between the marked calls and their one answer."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from bouncer.console.keys.bindings import key
from bouncer.console.main.batch_text import Previewed, lines_of_batch
from bouncer.console.render.listing import ListingLine
from bouncer.console.screens import previews
from bouncer.console.screens.dialogs.base import Dialog
from bouncer.console.widgets.key_bar import Hint
from bouncer.console.widgets.listing import TrackedListing
from bouncer.core.session.asks import Ask
from bouncer.core.undo.preview import Preview
from bouncer.core.util.humanize import counted

_LEAST_WIDTH = 20


def left_the_batch(count: int) -> str:
    """Return the sentence that says how many marked calls were dropped."""
    return f"Dropped {counted(count, 'marked call')} that had stopped waiting."


class BatchDialog(Dialog):
    """Lists the calls whole, and passes those that still wait to `then` if the person confirms.

    An answer that `allows` them works only once every row has been in view.
    """

    BINDINGS = [key("y", "confirm", "yes", "Confirm"), key("n", "back", "", "Go back", "decline")]
    APPROVING = ("confirm",)

    def __init__(
        self,
        heading: str,
        asks: Sequence[Ask],
        then: Callable[[Sequence[Ask]], Awaitable[object]],
        *,
        allows: bool,
    ) -> None:
        """Build the dialog. `heading` has a `{}` for the number of calls."""
        super().__init__(heading.format(counted(len(asks), "call")), classes="-large")
        self._heading_form = heading
        self._asks = list(asks)
        self._then = then
        self._allows = allows
        self._previews: dict[Ask, Preview | Exception] = {}
        self._is_reading = True
        self._listing = TrackedListing()

    def body(self) -> ComposeResult:
        yield self._listing

    def on_mount(self) -> None:
        self.set_focus(self._listing)
        self.state.watch(self._follow_soon)
        self._start_reading()
        self._follow_queue()

    def on_unmount(self) -> None:
        self.state.unwatch(self._follow_soon)

    # Following the gate

    def _follow_soon(self) -> None:
        self.call_later(self._follow_queue)

    def _follow_queue(self) -> None:
        """Drop the calls that have left, say so, and preview the rest afresh."""
        waiting = self.state.waiting
        remaining = [ask for ask in self._asks if ask in waiting]
        dropped = len(self._asks) - len(remaining)
        if not (dropped and self.is_active):
            return
        self._asks = remaining
        if remaining:
            self._start_reading()
            self.refuse(left_the_batch(dropped))
        else:
            self.dismiss()

    def _start_reading(self) -> None:
        self._is_reading = True
        heading = self._heading_form.format(counted(len(self._asks), "call"))
        self.query_one(".dialog").border_title = Content(heading)
        self._listing.show([ListingLine("Reading…", style="dim")])
        self.run_worker(self._read(self._asks), group="preview", exclusive=True)

    async def _read(self, asks: Sequence[Ask]) -> None:
        """Preview the calls one by one, which leaves the gate its threads, and show them."""
        for ask in asks:
            if ask not in self._previews:
                try:
                    self._previews[ask] = await self.state.preview(ask)
                except Exception as error:  # the preview then says what is unknown
                    self._previews[ask] = error
        name_of = self.state.name_of
        batch = [Previewed(ask, self._previews[ask], name_of(ask.call.session)) for ask in asks]
        self._listing.show(await asyncio.to_thread(lines_of_batch, batch))
        self._is_reading = False

    # What has been seen

    def on_tracked_listing_revealed(self) -> None:
        unseen = self._listing.rows_unseen
        more = f"{counted(unseen, 'more row')}, PgDn" if unseen else ""
        self.query_one(".dialog").border_subtitle = Content.styled(more, "$text-warning")
        self.start_wait()

    def _why_not_yet(self) -> str | None:
        """Return why the calls cannot be allowed yet. A deny needs no reading."""
        listing = self._listing
        if not self._allows:
            return None
        if self._is_reading or listing.is_wrapping:
            return "The calls are still being read."
        if listing.size.height + self.key_bar.note_rows < 2 or listing.size.width < _LEAST_WIDTH:
            return "This pane is too small to show the calls."
        if listing.rows_unseen:
            return "Nothing is allowed until you have seen every row."
        return None

    def would_work(self, binding: Binding) -> bool:
        if self.approves(binding) and self._why_not_yet():
            return False
        return super().would_work(binding)

    def hints(self) -> list[Hint]:
        verb = f"{'allow' if self._allows else 'deny'} {len(self._asks)}"
        return [
            hint.labelled(verb) if self.approves(hint.binding) else hint for hint in super().hints()
        ]

    # Answering

    def action_confirm(self) -> None:
        if why := self._why_not_yet():
            self.refuse(why)
            self._listing.scroll_to_unseen()
        else:
            self.approve(lambda: self.finish(self._answer))

    def _answer(self) -> Awaitable[object]:
        """Hold the gate to what was said of undoing each call, and return the answer's work."""
        for ask in self._asks:
            preview = self._previews.get(ask)
            if self._allows and isinstance(preview, Preview) and previews.can_promise(ask):
                self.controls.promise_undo(ask, preview)
        return self._then(self._asks)
