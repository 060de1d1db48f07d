"""The statistics in words and charts, for the console and `bouncer stats` alike."""

import math
import textwrap
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import NamedTuple

from bouncer.console.render.lines import Fragment, Line, bar, fitted
from bouncer.console.render.text import one_line
from bouncer.console.render.tones import STATUS_TONES, Tone
from bouncer.core.store.stats import Stats

_MOST_RULES = 10
_RISING = " ▁▂▃▄▅▆▇█"
_DECIDERS = {"none": "left to agent", "session": "session allow", "project": "project allow"}


class ChartSize(NamedTuple):
    width: int
    rows: int = 5
    """How tall a chart may be."""


def _by_hour(stats: Stats, size: ChartSize) -> list[Line]:
    return _column_chart(stats.calls_by_hour, size, "%a %H:%M")


def _by_day(stats: Stats, size: ChartSize) -> list[Line]:
    return _column_chart(stats.calls_by_day, size, "%b %d")


def _outcomes(stats: Stats, size: ChartSize) -> list[Line]:
    return _bar_chart(stats.outcomes, size.width)


def _deciders(stats: Stats, size: ChartSize) -> list[Line]:
    named = {_DECIDERS.get(name, name): calls for name, calls in stats.decided_by.items()}
    return _bar_chart(named, size.width)


def _rules(stats: Stats, size: ChartSize) -> list[Line]:
    if not stats.rules:
        return _note("No rule has matched yet.")
    names = min(size.width - 28, 36)
    lines = _note(f"{fitted('rule', names)}{'matched':>9}{'asked':>8}{'approved':>11}")
    for rule in stats.rules[:_MOST_RULES]:
        rate = "-" if rule.approval_rate is None else f"{rule.approval_rate:.0%}"
        figures = f"{rule.matched:>9,}{rule.asked:>8,}"
        lines.append(
            [
                Fragment(fitted(one_line(rule.rule), names) + figures),
                Fragment(f"{rate:>11}", Tone.STRONG),
            ]
        )
    if (more := len(stats.rules) - _MOST_RULES) > 0:
        lines += _note(f"and {more} more")
    return lines


def _waits(stats: Stats, size: ChartSize) -> list[Line]:
    waits = stats.waits
    if not stats.asked:
        return _note("No agent has had to wait for you.")
    figures = {"asks": f"{stats.asked:,}"}
    if waits.count != stats.asked:
        figures["in the console"] = f"{waits.count:,}"
    if waits.longest_seconds:
        figures |= {
            "median wait": duration(waits.median_seconds),
            "95% within": duration(waits.p95_seconds),
            "longest": duration(waits.longest_seconds),
            "in all": duration(waits.total_seconds),
        }
    return [
        [Fragment(f"{name:<16}"), Fragment(text, Tone.STRONG)] for name, text in figures.items()
    ]


def _prompts(stats: Stats, size: ChartSize) -> list[Line]:
    prompts = stats.prompts
    lines = _note("No prompt has been blocked.")
    if prompts.blocks:
        lines = [
            *_bar_chart(prompts.blocks, size.width),
            [Fragment(f"{'sent anyway':<17}{prompts.sent_anyway:,}")],
            [
                Fragment(f"{'tokens saved':<17}"),
                Fragment(f"about {prompts.estimated_tokens_saved:,} (estimate)", Tone.STRONG),
            ],
            *_paragraph(prompts.method, size),
        ]
    if routine := prompts.routine_on_top_model:
        advice = f"Routine prompts that went to Opus: {routine:,}. In a long session, switching"
        advice += " costs more than it saves, so start such work on Sonnet or Haiku."
        lines += _paragraph(advice, size, Tone.CAUTION)
    return lines


SECTIONS: dict[str, Callable[[Stats, ChartSize], list[Line]]] = {
    "Calls by hour": _by_hour,
    "Calls by day": _by_day,
    "Outcomes": _outcomes,
    "Who decided": _deciders,
    "Noisiest rules": _rules,
    "Waiting for you": _waits,
    "Blocked prompts": _prompts,
}
"""What draws each part of `Stats`. A new section is a field there, and a row here."""


def duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes} min {rest} s"
    return f"{minutes // 60:,} h {minutes % 60} min"


def _note(text: str) -> list[Line]:
    return [[Fragment(text, Tone.MUTED)]]


def _paragraph(text: str, size: ChartSize, tone: Tone = Tone.MUTED) -> list[Line]:
    return [[Fragment(line, tone)] for line in textwrap.wrap(text, max(size.width, 20))]


def _column_chart(counts: Mapping[str, int], size: ChartSize, time_format: str) -> list[Line]:
    """Return a chart of the latest periods that fit. A period with even one call is visible."""
    margin = len(f"{max(counts.values(), default=0):,}") + 2
    width = max(size.width - margin, 1)
    step = max(1, round(width / max(len(counts), 1)))
    shown = list(counts.items())[-max(width // step, 1) :]
    if not (peak := max((calls for _, calls in shown), default=0)):
        return _note("No calls in this time.")
    eighths = [math.ceil(calls / peak * size.rows * 8) for _, calls in shown]
    lines = []
    for row in reversed(range(size.rows)):
        axis = {size.rows - 1: f"{peak:,} ┤", 0: "0 ┤"}.get(row, "│")
        blocks = (_RISING[min(max(height - row * 8, 0), 8)] for height in eighths)
        bars = "".join((block * max(step - 1, 1)).ljust(step) for block in blocks)
        lines.append([Fragment(axis.rjust(margin), Tone.MUTED), Fragment(bars, Tone.PRIMARY)])
    first, last = (datetime.fromisoformat(shown[end][0]).strftime(time_format) for end in (0, -1))
    return lines + _note(" " * margin + first + last.rjust(len(shown) * step - len(first)))


def _bar_chart(counts: Mapping[str, int], width: int) -> list[Line]:
    """Return a row for each name: its count, its share of the total, and a bar."""
    if not (total := sum(counts.values())):
        return _note("No calls yet.")
    digits = len(f"{total:,}")
    longest = max(width - 17 - digits - 6, 1)
    lines = []
    for name, calls in counts.items():
        share = calls / total
        percent = f"{share:.0%}" if share >= 0.005 else "<1%"
        half_cells = math.ceil(share * longest * 2)
        lines.append(
            [
                Fragment(f"{fitted(one_line(name), 17)}{calls:>{digits},}"),
                Fragment(f"{percent:>5} ", Tone.MUTED),
                Fragment(bar(half_cells), STATUS_TONES.get(name, Tone.PRIMARY)),
            ]
        )
    return lines
