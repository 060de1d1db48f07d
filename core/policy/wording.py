"""What the agent is told. Nothing here may mention a mode."""

from collections.abc import Sequence

from bouncer.core.calls import UNKNOWN, Call, Kind, Match

MAX_LISTED = 10
_NO_WORKAROUND = "Do not work around this by another command, script or tool."
_GO_ON = "Go on with other work, and tell the user."
_NO_SEQUEL = "Do not go on with steps that depend on it."
_MAX_QUOTED = 500
_REWRITABLE = ("unparseable", "inline-too-deep", "too-large")
RECIPE = (
    "To clean up without waiting for approval, keep scratch files in the temp folder, or in a new"
    " folder that you make with `mkdir`, `mktemp -d` or `cp -r`. Later, delete it with a plain"
    " `rm -r` of its literal path, alone on the line, while no other call is running."
)


def denied_by_rule(call: Call, matches: Sequence[Match]) -> str:
    """Word a rule's deny.

    A steer rule or a guard wants the call again in another form, and any other deny is final.
    """
    if all(match.mode_proof and match.advice for match in matches):
        return _to_resubmit(call, matches)
    advice = "If it is needed, tell the user, who can do it themselves."
    if matches[0].rule in _REWRITABLE:
        advice = "Correct or simplify the line, and send it again."
    listed = [match for match in matches if not match.steers]
    if call.kind is Kind.SHELL and any(match.mode_proof and match.advice for match in listed):
        advice += " Re-run the rest whole, heredocs included."
    return _refusal("bouncer blocked this call.", call, listed, _and_advice(advice, listed))


def _to_resubmit(call: Call, matches: Sequence[Match]) -> str:
    findings = [f"Rule {m.rule} matched `{m.source}`. {m.summary} {m.advice}" for m in matches]
    closing = "The call did not run. Correct it, and send it again."
    if call.kind is Kind.SHELL:
        closing = "No part of the line ran, heredocs included. Correct it, and re-run it whole."
    return "\n".join(["bouncer blocked this call.", *findings, closing])


def will_ask(matches: Sequence[Match]) -> str:
    """Word the asks that await a corrected call, so that the agent hears all at once."""
    return f"\nAlso, these need the user's approval:\n{_listed(matches)}" if matches else ""


def objection(path: str, reason: str) -> str:
    return f"{path.replace(UNKNOWN, '?')}: {reason}"


def instead_of_deleting(objections: Sequence[str], trash_command: str | None) -> str:
    """Word the ways in which the agent can clean up without an ask."""
    advice = []
    if not any(each.endswith(": disabled") for each in objections):
        advice.append(RECIPE)
    if trash_command:
        advice.append(f"You may move it to the trash instead, with `{trash_command}`.")
    return " ".join(advice)


def _and_advice(advice: str, matches: Sequence[Match]) -> str:
    return "\n".join(dict.fromkeys([advice, *(match.advice for match in matches if match.advice)]))


def denied_by_person(call: Call, matches: Sequence[Match], reason: str, *, stop: bool) -> str:
    opening = "The user denied this call" + (" and stopped the turn." if stop else ".")
    if reason:
        opening += f" Their reason: {reason}"
    advice = "Wait for their next message." if stop else "Ask them if the way on is unclear."
    return _refusal(opening, call, matches, advice)


def unanswered(call: Call, matches: Sequence[Match], seconds: float) -> str:
    opening = f"bouncer blocked this call: nobody approved it within {seconds:g} s."
    return _refusal(opening, call, matches, _and_advice(_GO_ON, matches))


def while_away(call: Call, matches: Sequence[Match]) -> str:
    opening = "bouncer blocked this call: it needs the user's approval, and they are away."
    return _refusal(opening, call, matches, _and_advice(_GO_ON, matches))


def may_retry(calls: Sequence[tuple[str, str]]) -> str:
    """Word the approval of missed calls, each given as its tool and its command."""
    lines = [
        "The user has now approved what follows, which bouncer had blocked when nobody answered."
        " If it is still needed, you may retry each call once, exactly as you first made it."
    ]
    for tool, command in calls:
        ending = " ..." if len(command) > _MAX_QUOTED else ""
        lines.append(f"{tool}: `{command[:_MAX_QUOTED]}`{ending}")
    return "\n".join(lines)


def nobody_to_ask(call: Call, matches: Sequence[Match]) -> str:
    opening = "bouncer blocked this call: it needs the user's approval, and no console is open."
    advice = "Tell the user, who can run `bouncer` in another terminal to be asked."
    return _refusal(opening, call, matches, _and_advice(advice, matches))


def for_dialog(call: Call, matches: Sequence[Match]) -> str:
    """Word an ask for the agent's own dialog. The model sees it too if the person refuses."""
    advice = "Without it, no part of the call runs. Do not work around a refusal."
    return (
        "bouncer has no console open, and this call needs the user's approval.\n"
        f"{_listed(matches)}\n{_and_advice(advice, matches)}"
    )


def fault(cause: str) -> str:
    """Word a fault for the record.

    The clients say the same themselves, as they must when no gate answers.
    """
    return (
        f"bouncer could not check this call, so it did not run: {cause}\n"
        "Do not work around this. Tell the user."
    )


def _refusal(opening: str, call: Call, matches: Sequence[Match], advice: str) -> str:
    nothing_ran = "No part of the line ran." if call.kind is Kind.SHELL else "The call did not run."
    closing = f"{nothing_ran} {_NO_SEQUEL} {_NO_WORKAROUND} {advice}"
    return f"{opening}\n{_listed(matches)}\n{closing}"


def _listed(matches: Sequence[Match]) -> str:
    lines = [f"Rule {m.rule} matched `{m.source}`. {m.summary}" for m in matches[:MAX_LISTED]]
    if len(matches) > MAX_LISTED:
        lines.append(f"There are {len(matches) - MAX_LISTED} more matches.")
    return "\n".join(lines)
