"""An explanation, as lines for a terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

from click import style

from bouncer.console.render.text import one_line
from bouncer.console.render.tones import level_tone
from bouncer.core.explain import Explanation
from bouncer.core.policy.disposable import notes_in_words

_LONGEST = 2000
_NO_LOSS = "No part of it is known to destroy anything"
_SITUATIONS = {
    "console": "With a console",
    "no_console": "With no console",
    "yolo": "In YOLO",
    "auto": "In auto mode",
}
_TRUST = {
    "no-file": "the project has no .bouncer.toml",
    "untrusted": "untrusted, so the project's file can only tighten",
    "changed": "untrusted, since the project's file has changed after you trusted it",
    "trusted": "trusted",
}


def explanation_lines(
    explanation: Explanation, then: Mapping[str, Any] | None = None
) -> Iterator[str]:
    """Yield the explanation. `then` is the record of the call, if it comes from the log."""
    decision, meaning, _ = explanation.outcomes["console"]
    headline = f"{style(decision, level_tone(decision).colour, bold=True)}: {meaning}"
    if then:
        yield from _past(then)
        yield _row("Now", "") + headline
    else:
        yield headline
    for match in explanation.matches:
        yield "\n  " + one_line(f"{match.rule} ({match.level})  {match.summary}", _LONGEST)
        yield f"    {one_line(match.source)}"
        notes = notes_in_words(match.notes)
        for note in filter(None, (*notes, match.advice, f"Level from {match.origin}")):
            yield style(f"    {one_line(note, _LONGEST)}", dim=True)
    if explanation.preview is not None:
        headline, *details = explanation.preview["lines"] or [_NO_LOSS]
        yield "\n" + style(one_line(headline, _LONGEST), bold=True)
        yield from (f"  {one_line(detail, _LONGEST)}" for detail in details)
    yield ""
    for situation, (decision, meaning, _) in explanation.outcomes.items():
        shown = style(f"{decision:<5}", level_tone(decision).colour)
        yield f"{_SITUATIONS[situation]:<16} {shown}  {meaning}"
    yield ""
    yield from _config(explanation)


def _past(then: Mapping[str, Any]) -> Iterator[str]:
    yield _row("Call", then.get("command", ""))
    yield _row("", f"by {then.get('agent')} in {then.get('cwd')}, at {then['time']}")
    mode = f", in {then['mode']} mode" if then.get("mode", "normal") != "normal" else ""
    yield _row("Then", f"{then.get('outcome')}, decided by {then.get('decided_by')}{mode}")
    for match in then.get("matches", ()):
        origin = match.get("origin", "built-in")
        yield _row("", f"{match['rule']} ({match['level']}, from {origin})  {match['source']}")
    if config := then.get("config"):
        yield _row("", f"under the stance {_stance(config['stance'], config.get('profile'))}")


def _config(explanation: Explanation) -> Iterator[str]:
    policy, source = explanation.policy, explanation.trust_source
    yield _row("Stance", _stance(policy.settings.stance, policy.profile))
    for file in policy.files or ["no file, so the built-ins hold"]:
        yield _row("Config", file)
    yield _row("Trust", _TRUST[policy.trust] + (f" (source: {source})" if source else ""))
    for problem in policy.problems:
        yield _row("Problem", str(problem))


def _stance(stance: str, profile: str | None) -> str:
    return f"{stance}, with the profile {profile}" if profile else stance


def _row(label: str, text: str) -> str:
    return f"{style(f'{label:<8}', bold=True)} {one_line(text, _LONGEST)}"
