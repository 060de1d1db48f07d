"""The preview of a waiting call: what it would destroy, and whether that could be undone."""

from textual.content import Content

from bouncer.console.render.text import one_line
from bouncer.core.errors import describe
from bouncer.core.policy.rules import SNAPSHOT_FAILED
from bouncer.core.session.asks import Ask
from bouncer.core.undo.plan import Coverage
from bouncer.core.undo.preview import Preview

_PROMISE_STYLES = {
    Coverage.FULL: "$text-success",
    Coverage.PARTLY: "$text-warning",
    Coverage.NONE: "$text-error",
}


def can_promise(ask: Ask) -> bool:
    """Return whether a snapshot would be taken before this call runs.

    None is taken for the agent's own prompt, or for a call whose snapshot has just failed.
    """
    return not (ask.is_mirror or any(match.rule == SNAPSHOT_FAILED for match in ask.matches))


def preview_lines(
    preview: Preview, *, with_promise: bool, with_details: bool = True
) -> list[Content]:
    """Return the preview's lines, which are none for most calls.

    Whether the call can be undone comes second, so that a short pane never cuts it off.
    """
    lines = []
    if preview.headline:
        style = "bold $text-error" if preview.is_grave else "bold"
        lines.append(Content.styled(one_line(preview.headline), style))
    if with_promise and preview.promise:
        style = _PROMISE_STYLES[preview.plan.coverage]
        lines.append(Content.styled(one_line(preview.promise), style))
    if with_details:
        lines += [Content.styled(one_line(line), "dim") for line in preview.details]
    return lines


def no_preview(error: Exception) -> list[Content]:
    """Return the line that stands in for a preview which could not be made."""
    return [Content.styled(one_line(f"What it would destroy is unknown: {describe(error)}"), "dim")]
