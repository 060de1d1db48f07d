"""What a message says of a call, and whether that is all of the call. Nothing here does I/O."""

from collections.abc import Iterator
from dataclasses import dataclass

from bouncer.core.calls import Call, Kind
from bouncer.core.policy.rules import RULES
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.session.asks import Ask
from bouncer.core.undo.preview import Preview
from bouncer.core.util.humanize import counted, first_few
from bouncer.core.util.paths import relative
from bouncer.core.util.text import visible

MAX_CALL = 4096
"""Characters. No more of a call can fit, so no more of it is worked on."""

ALWAYS_DENIED = "its rule is in the always-deny set"
RULE_ONLY = "the call is not sent"
TOO_LONG = "it is too long to show whole"

_MAX_LINE = 200
_MAX_RULES = 4
_CHANGES_FILES = (Kind.WRITE, Kind.EDIT, Kind.PATCH)


@dataclass(frozen=True, repr=False)
class CallText:
    """An ask in words that may leave the machine."""

    remarks: tuple[str, ...]
    """bouncer's own lines. They come first, so that no line of the call can pass for one."""
    call: str = ""
    why_no_allow: str = ""
    """Why the phone may not allow it, or "" if it may."""


def line(text: str, redactor: Redactor) -> str:
    """Return outside text as one short line, without secrets, terms or hidden characters."""
    shown = " ".join(visible(redactor.redact_start(text, 2 * _MAX_LINE)).split())
    return shown if len(shown) <= _MAX_LINE else f"{shown[:_MAX_LINE]}…"


def rules_alone(ask: Ask, redactor: Redactor) -> CallText:
    rules = list(dict.fromkeys(line(match.rule, redactor) for match in ask.matches))
    return CallText((first_few(rules, _MAX_RULES),), why_no_allow=RULE_ONLY)


def in_full(ask: Ask, preview: Preview | None, root: str, redactor: Redactor) -> CallText:
    """Return the words for an ask in the project at `root`."""
    remarks = [*_rules(ask), *_circumstances(ask)]
    if preview and preview.headline:
        remarks.append(f"{preview.headline}.")
    if preview and preview.promise and ask.is_saved_first:
        remarks.append(f"{preview.promise.partition(':')[0]}.")
    whole = "\n".join(_call_lines(ask.call, root))
    shown = visible(redactor.redact_start(whole, MAX_CALL))
    why = _why_no_allow(ask, whole, redactor)
    return CallText(tuple(line(remark, redactor) for remark in remarks), shown, why)


def _rules(ask: Ask) -> Iterator[str]:
    summaries: dict[str, str] = {}
    for match in ask.matches:
        summaries.setdefault(match.rule, match.summary)
    for rule, summary in list(summaries.items())[:_MAX_RULES]:
        yield f"{rule}: {summary}".removesuffix(": ")
    if others := list(summaries)[_MAX_RULES:]:
        yield f"Also {', '.join(others)}."


def _circumstances(ask: Ask) -> Iterator[str]:
    call = ask.call
    if call.leaves_sandbox:
        yield "It may leave the agent's sandbox."
    if call.is_remote:
        yield "It runs in a container."
    if ask.may_be_answered:
        yield "The agent asks in its own window too, and may have been answered there."
    if call.kind is Kind.SHELL and (breaks := call.command.strip().count("\n")):
        yield f"The command has {counted(breaks + 1, 'line')}."  # a notification shows only some


def _call_lines(call: Call, root: str) -> Iterator[str]:
    if call.kind is Kind.SHELL:
        folder = "" if call.cwd == root else f"{relative(call.cwd, root)} "
        yield f"{folder}$ {call.command}"
    else:
        yield f"{call.tool} {call.command}"
        yield from (f"in {path}" for path in call.searched if path != call.command)


def _why_no_allow(ask: Ask, whole: str, redactor: Redactor) -> str:
    if any(match.rule in RULES and RULES[match.rule].mode_proof for match in ask.matches):
        return ALWAYS_DENIED
    if ask.call.changes or ask.call.kind in _CHANGES_FILES:
        return "what it writes is not sent"
    if len(whole) > MAX_CALL:
        return TOO_LONG
    if redactor.redact(whole) != whole:
        return "part of it is masked"
    if visible(whole) != whole.replace("\t", visible("\t")):
        return "it holds characters that cannot be shown"
    return ""
