"""A window of a few pages that slides over the log as its cursor moves."""

from bouncer.core.store.filters import LogFilter
from bouncer.core.store.records import Record
from bouncer.core.store.search import END, LogSearch

PAGE = 100


class Pager:
    """The records around a cursor. Moving is instant, and `fill` then reads what it needs."""

    def __init__(self, search: LogSearch) -> None:
        self.search = search
        self.records: list[Record] = []
        """Newest first."""
        self.cursor = self.top = 0
        self.height = 1
        self.is_following = True
        self.unseen = 0
        """How many records have come since it stopped following, counted up to a page."""
        self._held_at = 0
        self._has_older = self._has_newer = self._wants_oldest = False

    @property
    def selected(self) -> Record | None:
        return self.records[self.cursor] if self.records else None

    @property
    def in_view(self) -> list[Record]:
        return self.records[self.top : self.top + self.height]

    def move(self, rows: int, *, with_view: bool = False) -> None:
        """Move the cursor down by `rows`, within the window. `with_view` scrolls as far too."""
        self._hold()
        self.cursor = max(min(self.cursor + rows, len(self.records) - 1), 0)
        if with_view:
            self.top += rows
        self.is_following = self.cursor == 0 and not self._has_newer
        self.fit(self.height)

    def follow(self) -> None:
        self.is_following, self._wants_oldest = True, False

    def pause(self) -> None:
        """Stop following, so that the selected record stays selected."""
        self._hold()
        self.is_following = False

    def go_to_oldest(self) -> None:
        self._hold()
        self._wants_oldest = bool(self.records)
        self.is_following = not self.records

    def fit(self, height: int) -> None:
        """Keep the cursor in view, and the view full."""
        self.height = max(height, 1)
        lowest = max(self.cursor - self.height + 1, 0)
        self.top = max(min(self.top, self.cursor, len(self.records) - self.height), lowest)

    async def fill(self) -> None:
        """Read the records that the cursor needs now."""
        if self.is_following:
            await self._show_newest()
        elif self._wants_oldest:
            await self._show_oldest()
        else:
            await self._slide()
            await self._renew_rows_in_view()
            self.unseen = len(await self.search.after(self._held_at, PAGE))
        self.fit(self.height)

    def _hold(self) -> None:
        """Remember the newest record seen, if the pager is about to stop following the log."""
        if self.is_following and self.records:
            self._held_at, self.unseen = self.records[0].seq or 0, 0

    async def _show_newest(self) -> None:
        size = max(PAGE, self.height)
        page = await self.search.before(END, size)
        if self.is_following:  # or else the person has moved meanwhile
            self.records, self.cursor = page, 0
            self._has_newer, self._has_older = False, len(page) == size

    async def _show_oldest(self) -> None:
        page = await self.search.after(0, PAGE)
        self.records, self.cursor = page[::-1], max(len(page) - 1, 0)
        self._has_newer = len(page) == PAGE
        self._has_older = self._wants_oldest = False
        if not page:
            self.is_following = True

    async def _slide(self) -> None:
        """Read a page at either end that the cursor is near, and drop pages far from it."""
        if self._has_older and len(self.records) - self.cursor < PAGE:
            older = await self.search.before(self.records[-1].seq or 0, PAGE)
            self.records += older
            self._has_older = len(older) == PAGE
        if self.cursor < PAGE:
            newer = await self.search.after(self.records[0].seq or 0, PAGE)
            self._has_newer = len(newer) == PAGE
            self._replace(newer[::-1] + self.records, shift=len(newer))
        if (surplus := self.cursor - 2 * PAGE) > 0:
            self._has_newer = True
            self._replace(self.records[surplus:], shift=-surplus)
        if len(self.records) > self.cursor + 3 * PAGE:
            self._has_older = True
            del self.records[self.cursor + 3 * PAGE :]

    def _replace(self, records: list[Record], *, shift: int) -> None:
        self.records = records
        self.cursor += shift
        self.top += shift

    async def _renew_rows_in_view(self) -> None:
        """Read the visible rows again, unfiltered, so that a row stays when its outcome changes."""
        seqs = [record.seq or 0 for record in self.in_view]
        renewed = {
            each.seq: each for each in await LogSearch(self.search.path, LogFilter()).among(seqs)
        }
        self.records = [renewed.get(record.seq, record) for record in self.records]
