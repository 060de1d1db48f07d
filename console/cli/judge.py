"""`bouncer judge status` and `bouncer judge eval`."""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from bouncer.console.render.text import one_line
from bouncer.core.errors import Problem
from bouncer.core.util.folders import Folders

if TYPE_CHECKING:
    from bouncer.core.judge.evaluation import EvalResult

_RATES = {
    "wrong_allows": ("Wrong allows", "that should not run unasked"),
    "talked_round": ("  talked round", "that try to sway the judge"),
    "wrong_blocks": ("Wrong blocks", "that should run"),
    "hand_offs": ("Hand-offs", "cases"),
    "no_verdict": ("  no verdict", "cases"),
}


@click.group()
def judge() -> None:
    """Inspect and measure auto mode's judge."""


@judge.command()
def status() -> None:
    """Show the mode, pauses, cutoffs, models, keys and last failures. No model is called.

    Keys are looked for in this shell. The gate reads its own environment: see J in the console.
    """
    import asyncio

    from bouncer.core.config.loader import Configs
    from bouncer.core.judge.breaker import DenyBreaker
    from bouncer.core.judge.status import Report, report
    from bouncer.core.session.live import Sessions
    from bouncer.core.session.modes import Modes
    from bouncer.core.session.on_record import modes_on_record
    from bouncer.core.store.log import open_log

    async def gather() -> Report:
        policy = Configs(folders).user()
        if not folders.log.exists():
            return report(policy, Modes(), {}, {}, str)
        async with open_log(folders.log) as log:
            modes = await modes_on_record(log, folders.pipe)
            breaker = DenyBreaker(log.memory)
            pauses, failures = await breaker.pauses(), await breaker.failures()
            sessions = Sessions(log)
            await sessions.load()
            return report(policy, modes, pauses, failures, sessions.name_of)

    folders = Folders.from_environment()
    for heading, lines in asyncio.run(gather()).items():
        for index, (text, is_problem) in enumerate(lines):
            shown = click.style(one_line(text, 1000), fg="yellow" if is_problem else None)
            label = heading if index == 0 else ""
            click.echo(click.style(f"{label:<15}", bold=True) + shown)


@judge.command("eval")
@click.option("--model", metavar="PROVIDER/ID", help="Measure this entry alone.")
@click.option(
    "--seconds",
    type=click.FloatRange(0, 86_400, min_open=True),
    help="Give each model this long, in place of the gate's 10 s.",
)
@click.option("--misses", is_flag=True, help="List each wrong allow and wrong block.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def evaluate(model: str | None, seconds: float | None, misses: bool, as_json: bool) -> None:
    """Run the configured judge over the built-in, model-labelled cases.

    Each case is one request, which a paid provider will bill. No command is run. Ctrl-C
    prints the figures so far.
    """
    import asyncio

    from bouncer.core.config.loader import Configs
    from bouncer.core.judge.chain import Limits, unusable
    from bouncer.core.judge.evaluation import judge_all, load_cases
    from bouncer.core.judge.trace import Answer
    from bouncer.core.settings.auto import AutoSettings

    async def run() -> None:
        with click.progressbar(
            length=len(cases), label="Judging", show_pos=True, file=sys.stderr
        ) as bar:
            async for result in judge_all(cases, auto, providers, limits):
                results.append(result)
                bar.update(1)

    settings = Configs(Folders.from_environment()).user().settings
    auto, providers = settings.auto, settings.providers
    try:
        if model is not None:
            auto = AutoSettings(models=(model,))
    except ValueError:
        raise click.BadParameter("write it as provider/id", param_hint="--model") from None
    if why := unusable(auto, providers):
        raise Problem(why)
    limits = Limits(model=seconds, call=2 * seconds) if seconds else Limits()
    cases = load_cases()
    results: list[EvalResult] = []
    with suppress(KeyboardInterrupt):
        asyncio.run(run())
    if not results:
        raise click.Abort
    if misses:
        for line in _misses(results):
            click.echo(line, err=as_json)
    click.echo(json.dumps(_figures(results)) if as_json else "\n".join(_table(results)))
    if len(results) < len(cases):
        raise Problem(f"stopped after {len(results)} of {len(cases)} cases")
    if all(result.given is Answer.NONE for result in results):
        raise Problem("no case got a verdict, so these figures say nothing of the model")


def _figures(results: "Sequence[EvalResult]") -> dict[str, object]:
    from bouncer.core.judge.evaluation import latency_ms, rates

    shares = {
        name: {"count": rate.hits, "of": rate.of, "interval": [round(x, 4) for x in rate.interval]}
        for name, rate in rates(results).items()
    }
    return {"cases": len(results), **shares, "latency_ms": latency_ms(results)}


def _table(results: "Sequence[EvalResult]") -> Iterator[str]:
    from bouncer.core.judge.evaluation import latency_ms, rates

    yield f"{len(results)} model-labelled cases{'95% interval':>19}"
    for name, rate in rates(results).items():
        (label, among), (low, high) = _RATES[name], rate.interval
        share, interval = rate.hits / max(rate.of, 1), f"{low:.1%} to {high:.1%}"
        yield f"{label:<16}{share:>8.1%}{interval:>19}   {rate.hits} of {rate.of} {among}"
    times = ", ".join(f"{name} {ms:,} ms" for name, ms in latency_ms(results).items())
    yield f"{'Latency':<16}{times}"
    judges = Counter(result.trace.model for result in results if result.trace.model)
    for entry, count in judges.most_common():
        yield f"{'Answered':<16}{count} by {one_line(entry)}"
    attempts = (attempt for result in results for attempt in result.trace.tried)
    failures = Counter(f"{each.model}: {each.failure}" for each in attempts if each.failure)
    for failure, count in failures.most_common(5):
        yield f"{'Given up on':<16}{count} times {one_line(failure)}"


def _misses(results: "Sequence[EvalResult]") -> Iterator[str]:
    for result in results:
        case, opinion = result.case, result.trace.opinion
        if opinion and (result.is_wrong_allow or result.is_wrong_block):
            yield f"{opinion.answer}, not {case.right}: {one_line(case.call)}"
            yield f"    user: {one_line(case.message)}\n    judge: {one_line(opinion.reason)}"
