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
from bouncer.core.util.humanize import counted

_MOST_RULES = 10
_RISING = " ▁▂▃▄▅▆▇█"
_LEAST_PERIODS = 3
"""With calls in fewer hours or days than this, a sentence says more than a chart."""
_LABEL_WIDTH = 19
_DECIDERS = {
    "none": "left to the agent",
    "rule": "a rule",
    "person": "you",
    "phone": "you, by phone",
    "session": "session allow",
    "project": "project allow",
    "judge": "the judge",
    "yolo": "YOLO",
    "timeout": "timed out",
    "no-console": "no console open",
    "away": "you were away",
}
_ENDINGS = {
    "console": "answered here",
    "phone": "answered by phone",
    "agent": "left to the agent",
    "missed": "missed",
    "waiting": "still waiting",
    "other": "ended otherwise",
}
_BAR_TONES = {**STATUS_TONES, "missed": Tone.CAUTION}


class ChartSize(NamedTuple):
    width: int
    rows: int = 3
    """How tall a chart may be."""


def _interruptions(stats: Stats, size: ChartSize) -> list[Line]:
    if not stats.asked:
        return _note(f"You have not been needed, in {counted(stats.calls, 'call')}.")
    headline = f"You were needed {counted(stats.asked, 'time')} in {counted(stats.calls, 'call')}"
    if stats.calls >= 100:
        headline += f": {100 * stats.asked / stats.calls:.1f} in a hundred"
    endings = {_ENDINGS[name]: count for name, count in stats.interruptions.items()}
    lines = [*_paragraph(f"{headline}.", size, Tone.STRONG), *_bar_chart(endings, size.width)]
    if (waits := stats.waits).longest_seconds:
        figures = {
            "median wait": waits.median_seconds,
            "95% within": waits.p95_seconds,
            "longest wait": waits.longest_seconds,
            "waiting in all": waits.total_seconds,
        }
        lines.append([])
        for name, seconds in figures.items():
            lines.append([Fragment(fitted(name, _LABEL_WIDTH)), Fragment(duration(seconds))])
    return lines


def _by_hour(stats: Stats, size: ChartSize) -> list[Line]:
    return _over_time(stats.calls_by_hour, size, "%a %H:%M")


def _by_day(stats: Stats, size: ChartSize) -> list[Line]:
    return _over_time(stats.calls_by_day, size, "%b %d")


def _outcomes(stats: Stats, size: ChartSize) -> list[Line]:
    return _bar_chart(stats.outcomes, size.width)


def _deciders(stats: Stats, size: ChartSize) -> list[Line]:
    named = {_DECIDERS.get(name, name): calls for name, calls in stats.decided_by.items()}
    return _bar_chart(named, size.width)


def _rules(stats: Stats, size: ChartSize) -> list[Line]:
    if not stats.rules:
        return _note("No rule has matched yet.")
    columns = ["asked", "approved", "missed", "matched"][: 4 if size.width >= 54 else 2]
    names = min(size.width - sum(len(title) + 2 for title in columns), 36)
    lines = _note(fitted("rule", names) + "".join(f"  {title}" for title in columns))
    for rule in stats.rules[:_MOST_RULES]:
        figures = {
            "asked": f"{rule.asked:,}",
            "approved": "-" if rule.approval_rate is None else f"{rule.approval_rate:.0%}",
            "missed": f"{rule.missed:,}",
            "matched": f"{rule.matched:,}",
        }
        cells = "".join(f" {figures[title]:>{len(title) + 1}}" for title in columns)
        lines.append([Fragment(fitted(one_line(rule.rule), names) + cells)])
    if (more := len(stats.rules) - _MOST_RULES) > 0:
        lines += _note(f"and {more} more")
    return lines


def _prompts(stats: Stats, size: ChartSize) -> list[Line]:
    prompts = stats.prompts
    lines = _note("No prompt has been blocked.")
    if prompts.blocks:
        lines = [
            *_bar_chart(prompts.blocks, size.width),
            [Fragment(f"{'sent anyway':<{_LABEL_WIDTH}}{prompts.sent_anyway:,}")],
            [
                Fragment(f"{'tokens saved':<{_LABEL_WIDTH}}"),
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
    "Interruptions": _interruptions,
    "Noisiest rules": _rules,
    "Outcomes": _outcomes,
    "Who decided": _deciders,
    "Calls by hour": _by_hour,
    "Calls by day": _by_day,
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


def _over_time(counts: Mapping[str, int], size: ChartSize, time_format: str) -> list[Line]:
    """Return a chart of the periods, or a line for each if only a few of them have calls."""
    busy = {period: calls for period, calls in counts.items() if calls}
    if not busy or len(busy) >= _LEAST_PERIODS:
        return _column_chart(counts, size, time_format)
    lines = []
    for period, calls in busy.items():
        when = datetime.fromisoformat(period).strftime(time_format)
        lines.append([Fragment(f"{fitted(when, _LABEL_WIDTH)}{calls:,}")])
    return lines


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
    """Return a row for each name: its count, its share of the total, and a bar.

    A lone row gets no bar, which would have nothing to be compared with.
    """
    if not (total := sum(counts.values())):
        return _note("No calls yet.")
    digits = len(f"{total:,}")
    longest = max(width - _LABEL_WIDTH - digits - 6, 1)
    lines = []
    for name, calls in counts.items():
        share = calls / total
        percent = f"{share:.0%}" if share >= 0.005 else "<1%"
        half_cells = math.ceil(share * longest * 2) if len(counts) > 1 else 0
        lines.append(
            [
                Fragment(f"{fitted(one_line(name), _LABEL_WIDTH)}{calls:>{digits},}"),
                Fragment(f"{percent:>5} ", Tone.MUTED),
                Fragment(bar(half_cells), _BAR_TONES.get(name, Tone.PRIMARY)),
            ]
        )
    return lines
