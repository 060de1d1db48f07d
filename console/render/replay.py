"""Replay's reports and the suggestions in words, for the command line and the console."""

from collections.abc import Iterator, Sequence

from bouncer.console.render.spans import Line, Span, Tone, fitted
from bouncer.console.render.text import counted, one_line, short_path, visible
from bouncer.core.agents import AGENTS
from bouncer.core.replay.comparison import Comparison, Shift
from bouncer.core.replay.examples import Example, Tally
from bouncer.core.replay.rulings import Decision
from bouncer.core.replay.suggestions import LEAST_ALLOWS, Suggestion
from bouncer.core.replay.transcripts import Report

NO_SUGGESTION = (
    f"Nothing to suggest. It takes an ask that you allowed {LEAST_ALLOWS} times, and never denied."
)

_LONGEST_BAR = 40
_TONES = {
    Decision.APPROVE: Tone.GOOD,
    Decision.ALLOW: Tone.GOOD,
    Decision.ASK: Tone.CAUTION,
    Decision.DENY: Tone.BAD,
}
_HEADINGS = {Decision.DENY: "Would have been denied", Decision.ASK: "Would have asked you"}


def of_report(report: Report, width: int | None) -> Iterator[Line]:
    """With no `width`, as in a pipe, there are no bars and no line is cut."""
    decisions, total = report.decisions, report.decisions.total()
    files = counted(report.transcripts.total(), "transcript")
    agents = ", ".join(
        f"{AGENTS[name].title} {n:,}" for name, n in report.transcripts.most_common()
    )
    yield [Span(f"{counted(total, 'call')} in {files}", Tone.STRONG), _muted(f"  ({agents})")]
    if total:
        yield []
        yield _share("allowed", report.allowed.calls, total, Tone.GOOD, width)
        yield _share("asked", decisions[Decision.ASK], total, Tone.CAUTION, width)
        yield _share("denied", decisions[Decision.DENY], total, Tone.BAD, width)
    for decision, heading in _HEADINGS.items():
        if decisions[decision]:
            yield from ([], [Span(heading, Tone.STRONG)])
        for (level, rule), tally in report.by_rule():
            if level is decision:
                yield from _group([Span(one_line(rule), _TONES[level])], tally, total, width)
    yield []
    if report.rules:  # the figures at the top may have scrolled away
        asked, denied = decisions[Decision.ASK], decisions[Decision.DENY]
        calls = counted(total, "call")
        yield [Span(f"Of {calls}, it would have asked about {asked:,} and denied {denied:,}.")]
    yield from ([_muted(note)] for note in _notes(report))


def _notes(report: Report) -> Iterator[str]:
    if approved := report.decisions[Decision.APPROVE]:
        yield f"{counted(approved, 'call')} would also have skipped the agent's own prompt."
    if report.own_folders:
        asks = counted(report.own_folders, "ask was", "asks were")
        yield f"{asks} about a folder that the agent seems to have made. Live, those usually pass."
    if report.damaged_lines:
        yield f"{counted(report.damaged_lines, 'damaged line was', 'damaged lines were')} skipped."
    yield "Nothing was run or changed."


def of_comparison(comparison: Comparison, subject: str, width: int | None) -> Iterator[Line]:
    """`subject` names the config that was tried."""
    altered = sum(tally.calls for tally in comparison.shifts.values())
    total = counted(comparison.calls, "logged call")
    yield [
        Span(
            f"{subject} would have altered {f'{altered:,}' if altered else 'none'} of {total}",
            Tone.STRONG,
        )
    ]
    if overturned := comparison.overturned:
        calls = counted(len(overturned), "call")
        yield from ([], [Span(f"WARNING: {calls} that you denied would now pass", Tone.BAD)])
        for _, example in overturned:
            lead = f"  {example.found_in}  "
            yield [
                Span(lead, Tone.BAD),
                *_example(example.command, example, width and width - len(lead)),
            ]
    for loosens, heading in ((True, "Looser"), (False, "Stricter")):
        shifts = [
            (shift, tally) for shift, tally in comparison.by_shift() if shift.loosens == loosens
        ]
        if shifts:
            calls = counted(sum(tally.calls for _, tally in shifts), "call")
            yield from ([], [Span(heading, Tone.STRONG), _muted(f"  {calls}")])
        for shift, tally in shifts:
            yield from _group(_shift(shift), tally, comparison.calls, width)
    if altered and not overturned:
        yield from ([], [_muted("No call that you denied would pass.")])


def saving(suggestion: Suggestion, prompts: int) -> str:
    return f"would have saved {suggestion.saves:,} of {counted(prompts, 'prompt')}"


def of_suggestion(suggestion: Suggestion, width: int | None) -> Iterator[Line]:
    """What it would write, and on what grounds."""
    yield from ([Span(visible(row), Tone.PRIMARY)] for row in suggestion.toml.split("\n"))
    yield []
    yield [_muted("It holds in every project, and eases nothing that was denied. You allowed:")]
    for example in suggestion.examples:
        yield [Span("  "), *_example(example.command, example, width and width - 2)]


def _share(name: str, calls: int, total: int, tone: Tone, width: int | None) -> Line:
    share, digits = calls / total, len(f"{total:,}")
    percent = "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"
    halves = max(round(share * min(_LONGEST_BAR, (width or 0) - digits - 22) * 2), bool(calls))
    bar = "━" * (halves // 2) + "╸" * (halves % 2) if width else ""
    figure = Span(f"{calls:>{digits},}", Tone.STRONG)
    return [Span(f"  {name:<9}"), figure, _muted(f"{percent:>8}  "), Span(bar, tone)]


def _shift(shift: Shift) -> Line:
    before, after = (Span(each, _TONES[each]) for each in (shift.before, shift.after))
    return [before, Span(" → "), after, Span(f"  {one_line(shift.rule)}".rstrip(), Tone.STRONG)]


def _group(title: Sequence[Span], tally: Tally, total: int, width: int | None) -> Iterator[Line]:
    figure = f"  {tally.calls:>{len(f'{total:,}')},}  "
    summary = next((example.summary for example in tally.examples), "")
    room = width and width - len(figure) - sum(len(span.text) for span in title) - 2
    yield [Span(figure, Tone.STRONG), *title, _muted(f"  {_cut(one_line(summary), room)}")]
    indent = " " * (len(figure) + 2)
    for example in tally.examples:
        yield [Span(indent), *_example(example.source, example, width and width - len(indent))]


def _example(text: str, example: Example, width: int | None) -> Line:
    """The folder gives way to the command."""
    text, place = one_line(text), f"  in {short_path(example.cwd)}"
    has_room = width is None or len(text) + len(place) <= width
    return [Span(_cut(text, width)), _muted(place if has_room else "")]


def _cut(text: str, width: int | None) -> str:
    return text if width is None else fitted(text, width).rstrip()


def _muted(text: str) -> Span:
    return Span(text, Tone.MUTED if text.strip() else Tone.PLAIN)
