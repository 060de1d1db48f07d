"""The preview of a waiting call: what it would destroy, and whether that could be undone."""

from textual.content import Content

from bouncer.console.render.text import one_line
from bouncer.console.screens.base import BaseScreen
from bouncer.console.widgets.call_text.matches import Losses
from bouncer.core.errors import describe
from bouncer.core.session.asks import Ask
from bouncer.core.undo.plan import Coverage
from bouncer.core.undo.preview import Preview

_PROMISE_STYLES = {
    Coverage.FULL: "$text-success",
    Coverage.PARTLY: "$text-warning",
    Coverage.NONE: "$text-error",
}


async def promised_preview(screen: BaseScreen, ask: Ask) -> Losses:
    """Return what the call would destroy, and hold the gate to what that says of undoing it."""
    try:
        preview = await screen.state.preview(ask)
    except Exception as error:  # the call can still be answered without a preview
        return no_preview(error)
    if can_promise(ask):
        screen.controls.promise_undo(ask, preview)
    return losses_of(preview, with_promise=can_promise(ask))


def can_promise(ask: Ask) -> bool:
    """Return whether a snapshot would be taken before this call runs.

    None is taken for the agent's own prompt, or for a call whose snapshot has just failed.
    """
    return ask.is_saved_first


def losses_of(preview: Preview, *, with_promise: bool) -> Losses:
    style = "bold $text-error" if preview.is_grave else "bold"
    headline = Content.styled(one_line(preview.headline), style)
    undo, _, why = (preview.promise if with_promise else "").partition(": ")
    coloured = Content.styled(undo, _PROMISE_STYLES[preview.plan.coverage])
    # What keeps a preview from being whole is often what keeps the undo from being so.
    said = {f"This preview is partial: {reason}" for reason in why.split("; ")}
    details = [Content.styled(one_line(d), "dim") for d in preview.details if d not in said]
    return Losses(headline, coloured, one_line(why), details, preview.stakes)


def no_preview(error: Exception) -> Losses:
    """Return what stands in for a preview which could not be made."""
    text = one_line(f"What it would destroy is unknown: {describe(error)}")
    return Losses(Content.styled(text, "dim"))
