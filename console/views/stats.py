"""The log's statistics, a pane to a section."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from bouncer.console.render.lines import Line, styled
from bouncer.console.render.stats import SECTIONS, ChartSize
from bouncer.console.views.base import View
from bouncer.core.store.stats import Stats, gather


class StatsPane(Widget):
    def __init__(self, title: str) -> None:
        super().__init__(classes="pane")
        self.border_title = title
        self._draw = SECTIONS[title]
        self._stats: Stats | None = None

    def show(self, stats: Stats) -> None:
        if stats != self._stats:
            self._stats = stats
            self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def render(self) -> Content:
        lines = self._lines(self.size.width)
        return Content("\n").join(Content.assemble(*styled(line)) for line in lines)

    def _lines(self, width: int) -> list[Line]:
        chart_rows = max(self.screen.size.height // 5, 3)
        return self._draw(self._stats, ChartSize(width, chart_rows)) if self._stats else [[]]


class StatsView(View):
    TITLE = "Statistics"
    AUTO_FOCUS = "#sections"
    REDRAW_PAUSE = 1.0

    @property
    def redraw_interval(self) -> float:
        return 60

    def body(self) -> ComposeResult:
        yield VerticalScroll(*map(StatsPane, SECTIONS), id="sections")

    async def load(self) -> None:
        stats = await gather(self.state.folders.log)
        self.sub_title = f"calls: {stats.calls:,} · asked: {stats.asked:,}"
        for section in self.query(StatsPane):
            section.show(stats)
