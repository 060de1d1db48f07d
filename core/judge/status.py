"""How auto mode stands, found without calling a model."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from bouncer.core.calls import Mode, Session
from bouncer.core.judge import chain, jev
from bouncer.core.judge.breaker import Failure
from bouncer.core.llm.client import obstacle
from bouncer.core.policy.model import Policy
from bouncer.core.session.modes import Modes
from bouncer.core.settings.auto import AutoSettings, Providers, provider_of


class StatusLine(NamedTuple):
    text: str
    is_problem: bool = False


Report = dict[str, list[StatusLine]]
"""Lines under headings."""
_NONE = [StatusLine("none")]


def report(
    policy: Policy,
    modes: Modes,
    pauses: Mapping[Session, str],
    failures: Mapping[str, Failure],
    name_of: Callable[[Session], str],
) -> Report:
    auto, providers = policy.settings.auto, policy.settings.providers
    mode = [StatusLine(_mode(modes, name_of))]
    if why_not := chain.unusable(auto, providers):
        mode.append(StatusLine(why_not, is_problem=True))
    faults = [str(problem) for problem in policy.problems if _is_ours(problem.key)]
    lines = {
        "Mode": mode,
        "Pause": [
            StatusLine(f"{name_of(each)}: paused after {why}", is_problem=True)
            for each, why in pauses.items()
        ],
        "First stage": list(_first_stage(auto, providers)),
        "Models": [_entry(entry, providers) for entry in auto.models],
        "First for": [
            StatusLine(f"{name}: {entry}") for name, entry in auto.first_by_provider.items()
        ],
        "Last failures": [
            StatusLine(
                f"{time.strftime('%Y-%m-%d %H:%M', time.localtime(when))} {entry}: {cause}",
                is_problem=True,
            )
            for entry, (when, cause) in failures.items()
        ],
        "Always ask": [StatusLine(prefix) for prefix in auto.always_ask],
        "Problems": [StatusLine(fault, is_problem=True) for fault in faults],
    }
    return {heading: each or _NONE for heading, each in lines.items()}


def _is_ours(key: str) -> bool:
    """Return whether a config problem may concern the judge. One with no key may concern all."""
    return not key or key.partition(".")[0] in ("auto", "providers")


def _mode(modes: Modes, name_of: Callable[[Session], str]) -> str:
    on = [name_of(session) for session, mode in modes.by_session.items() if mode is Mode.AUTO]
    if modes.for_all is not Mode.AUTO:
        return f"auto is on for {', '.join(on)}" if on else "auto is off"
    off = ", ".join(map(name_of, modes.by_session))
    return f"auto is on for all sessions but {off}" if off else "auto is on for all sessions"


def _first_stage(auto: AutoSettings, providers: Providers) -> Iterator[StatusLine]:
    if not (stage := auto.jev):
        return
    yield _entry(stage.model, providers, is_classifier=True)
    denies = f"deny_at {stage.deny_at:g}" if stage.deny_at else "never denies"
    yield StatusLine(f"commands: allow_at {stage.allow_at:g} (from {stage.allow_from}), {denies}")
    denies = f"denies at {jev.FILE_CUTOFF:g}" if stage.deny_at else "never denies"
    yield StatusLine(f"files: allows at {jev.FILE_CUTOFF:g}, {denies}")


def _entry(entry: str, providers: Providers, *, is_classifier: bool = False) -> StatusLine:
    if why := obstacle(entry, providers, is_classifier=is_classifier):
        return StatusLine(f"{entry}: {why}", is_problem=True)
    provider = provider_of(entry, providers, is_classifier=is_classifier)
    key = f"key found in {provider.key_env}" if provider.key_env else "needs no key"
    return StatusLine(f"{entry}: {key}")
