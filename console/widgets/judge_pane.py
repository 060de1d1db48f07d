"""The judge's pane: which model is thinking, then its verdict and how that was reached."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

from textual.content import Content
from textual.timer import Timer
from textual.widgets import Static

from bouncer.console.render.text import one_line
from bouncer.console.widgets.queue import subject
from bouncer.core.judge.service import JudgedAsk
from bouncer.core.judge.trace import JudgeTrace

_TICK = 0.2
_BADGES = {"allow": "$text-success", "deny": "$text-error"}


class JudgePane(Static):
    def __init__(self) -> None:
        super().__init__(classes="pane")
        self._case: JudgedAsk | None = None
        self._shown: tuple[str, Content] | None = None
        self._tick: Timer | None = None
        self.display = False

    def show(self, case: JudgedAsk | None) -> None:
        """Show the judge's work on a call, or with None, hide the pane."""
        self._case = case
        self._draw()

    def _draw(self) -> None:
        """Draw the case, and go on doing so while the judge is thinking."""
        if self._tick:
            self._tick.stop()
        case = self._case
        self.display = case is not None
        if case is None:
            return
        if not case.trace.opinion:
            self._tick = self.set_timer(_TICK, self._draw)
        content = Content("\n").join(_lines(case.trace))
        if self._shown != (case.ask.id, content):
            self._shown = case.ask.id, content
            self.border_title = Content(f"Judge · {subject(case.ask.call)}")
            self.border_subtitle = "i: the exact request" if case.trace.requests else ""
            self.update(content)


def _lines(trace: JudgeTrace) -> Iterator[Content]:
    lines = describe(trace.as_json())
    headline = next(lines)
    if not trace.opinion:
        headline = Content.assemble(
            (" THINKING ", "bold reverse $text-primary"),
            f" {one_line(trace.model or 'gathering the facts')}",
            (f" · {time.monotonic() - trace.model_since:.1f} s", "dim"),
        )
    yield headline
    yield from lines


def describe(judged: Mapping[str, Any]) -> Iterator[Content]:
    """Yield the lines for a record's `judge` details, the headline first."""
    verdict = judged["verdict"]
    badge = judged.get("label", "no verdict") if verdict == "none" else verdict
    yield Content.assemble(
        (
            f" {badge.replace('-', ' ').upper()} ",
            f"bold reverse {_BADGES.get(verdict, '$text-warning')}",
        ),
        f" {one_line(judged['model'])}" if "model" in judged else "",
        (f" · {judged['ms'] / 1000:.1f} s" if judged["tried"] else "", "dim"),
        (" · the provider refused" if judged.get("label") == "refusal" else "", "dim"),
        (" · overruled" if judged.get("overruled") else "", "$text-warning"),
    )
    if "discarded" in judged:
        yield Content.styled(f"Discarded: {judged['discarded']}.", "$text-warning")
    if judged["reason"]:
        yield Content(one_line(judged["reason"]))
    if "allow_score" in (stage := judged.get("first_stage", {})):
        scores = f"allow {stage['allow_score']:.2f}, deny {stage['deny_score']:.2f}"
        yield Content.styled(f"First stage: {scores}", "dim")
    for attempt in judged["tried"]:
        if "failure" in attempt:
            why = f"Gave up on {attempt['model']}: {attempt['failure']}"
            yield Content.styled(one_line(why), "dim")
