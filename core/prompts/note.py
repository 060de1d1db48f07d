"""The note that goes to the agent beside an allowed prompt."""

from bouncer.core.agent_profiles import AGENT_PROFILES
from bouncer.core.prompts import hints, sizing
from bouncer.core.prompts.context import PromptContext
from bouncer.core.prompts.sizing import Size

_MAX_MODIFIED = 10
_MAX_CHECKED = 200
_HAVE_SUBAGENTS = [agent.name for agent in AGENT_PROFILES.values() if agent.has_subagents]
_HEADING = "A note from bouncer, not from the user:"
_SIZES = {
    Size.TRIVIAL: "Size: trivial. Suggested model: Haiku, effort: low."
    " Aim for about 3 exploring calls, and an answer of a line or two.",
    Size.STANDARD: "Size: standard. Suggested model: Sonnet, effort: medium."
    " Aim for about 10 exploring calls, and a brief answer.",
    Size.COMPLEX: "Size: complex. Suggested model: Opus, effort: high.",
}
_WAY_OUT = "Ignore these limits if the task is bigger than labelled."


def note_for(context: PromptContext) -> str:
    """Return the note for the agent, or "" if there is nothing to say."""
    size, lines = _size(context), _changes(context)
    if hinted := _hints(context):
        has_subagents = context.prompt.session.agent in _HAVE_SUBAGENTS
        search = "use a search subagent" if has_subagents else "search the repository"
        lines.append(f"Start with: {_listed(context, hinted)}. If that misses, {search}.")
    if size:
        lines.append(_SIZES[size])
        if size is not Size.COMPLEX:
            lines.append(_WAY_OUT)
    return "\n".join([_HEADING, *lines]) if lines else ""


def _size(context: PromptContext) -> Size | None:
    advice = context.advice
    is_follow_up = not (context.is_first or (advice and advice.is_new_task))
    if is_follow_up and not sizing.names_something(context.text):
        return None
    return advice.likely_size if advice else context.local_size


def _changes(context: PromptContext) -> list[str]:
    if not (files := context.files):
        return []
    lines = []
    for label, paths in (("Modified in git", files.modified), ("Untracked", files.untracked)):
        checked = context.showable(paths[:_MAX_CHECKED])
        if shown := checked[:_MAX_MODIFIED]:
            more = len(checked) - len(shown) + len(paths[_MAX_CHECKED:])
            rest = f" and {more:,} more" if more else ""
            lines.append(f"{label}: {_listed(context, shown)}{rest}.")
    return lines


def _hints(context: PromptContext) -> list[str]:
    if not (files := context.files):
        return []
    if context.advice:
        guessed = list(
            filter(files.has, context.advice.hints_for(context.text, context.settings.tier))
        )
    else:
        guessed = [] if context.named.files else hints.spelled_out(context.text, context.related)
    return context.showable(list(dict.fromkeys([*context.named.files, *guessed])))[
        : hints.MAX_HINTS
    ]


def _listed(context: PromptContext, paths: list[str]) -> str:
    return ", ".join(f"`{context.as_seen_by_agent(path)}`" for path in paths)
