"""The checks of `balanced` and `strict`, one function each, and how they are put to the user."""

import re
from collections.abc import Callable

from bouncer.core.prompts import hints, phrases, sizing
from bouncer.core.prompts.context import PromptContext
from bouncer.core.prompts.new_tasks import Novelty, novelty_of
from bouncer.core.prompts.objections import Category, Force, Objection
from bouncer.core.prompts.sizing import Size
from bouncer.core.prompts.words import tokens_in
from bouncer.core.store.stats import VAGUE_TOKENS

_DUMP_LINES, _DUMP_CHARACTERS, _DUMP_SHARE = 60, 6_000, 0.4
_LINES_SAMPLED = 1_000
_PASTE_TOKENS = {"balanced": 8_000, "strict": 3_000}
_REPOSITORY_FILES = {"balanced": 150, "strict": 50}
_FOLDERS_OFFERED = 6
_FULL = 0.75
_SWITCH_BELOW = 50_000
_ROUTINE = {"balanced": [Size.TRIVIAL], "strict": [Size.TRIVIAL, Size.STANDARD]}
_MISSING = ("where (a file or a function)", "what happens now", "what should happen instead")
_LOG_LINE = re.compile(
    r"""^[^"'=(]{0,60}?(?:
        \b\d\d:\d\d:\d\d                                            # a time
        | (?<![\w.])(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERR(?:OR)?|FATAL|PASS(?:ED)?|FAIL(?:ED)?)
          \b(?!\s*[=,])
        | \.\w{1,5}(?::\d+|\(\d+,\d+\))                             # a place in a file
    )
    | ^\s*(?:
        at\ \S+.*[:(] | File\ ".*",\ line\ \d | Traceback\ \( | Caused\ by: | \#\d+\ +(?:0x|\d|\[)
        | [\w.]*(?:Error|Exception): | \[?(?i:error|warn(?:ing)?|info|debug)[]:\[] | npm\ \w+\ [^-]
        | \[\ *\d+[./%] | (?:Compiling|Downloading|Collecting|Installing)\ \S
        | \{.*"(?:level|severity|timestamp|ts)": | (?:time|ts|level)=\S
    )""",
    re.VERBOSE,
)


def log_dump(context: PromptContext) -> Objection | None:
    text = context.prompt.text
    if len(text) < _DUMP_CHARACTERS or len(lines := text.splitlines()) < _DUMP_LINES:
        return None
    sample = [line[:200] for line in lines[:: len(lines) // _LINES_SAMPLED + 1] if line.strip()]
    if sum(bool(_LOG_LINE.search(line)) for line in sample) < max(len(sample) * _DUMP_SHARE, 1):
        return None
    tokens = tokens_in(text)
    return Objection(
        Category.LOG_DUMP,
        f"it is a log dump ({len(lines):,} lines, about {tokens:,} tokens). Paste only the lines"
        " around the error, or save the log to a file and mention that file.",
        tokens,
    )


def large_paste(context: PromptContext) -> Objection | None:
    if (tokens := tokens_in(context.prompt.text)) <= _PASTE_TOKENS[context.settings.mode]:
        return None
    if log_dump(context):  # it got this far because the user has silenced that category
        return None
    return Objection(
        Category.LARGE_PASTE,
        f"it is a large paste (about {tokens:,} tokens), which every later turn would carry."
        " Save it to a file and mention that file, so that the agent reads only what it needs.",
        tokens,
    )


def whole_codebase(context: PromptContext) -> Objection | None:
    files = context.files
    if not files or files.count < _REPOSITORY_FILES[context.settings.mode]:
        return None
    if (rest := phrases.beside_the_whole(context.text)) is None:
        return None
    if hints.names_a_folder(
        context.text, filter(phrases.topic, rest.split()), files, context.prompt.cwd
    ):
        return None
    weight = files.weight()
    offered = [
        f"{context.as_seen_by_agent(name)}/ (about {tokens:,})"
        for name, tokens in weight.folders
        if context.may_name(name) and not name.startswith(".")
    ][:_FOLDERS_OFFERED]
    next_step = f"Name a folder, such as {', '.join(offered)}." if offered else "Name a part of it."
    return Objection(
        Category.WHOLE_CODEBASE,
        f"it asks about the whole codebase: {files.count:,} files, about {weight.tokens:,} tokens. "
        + next_step,
        min(weight.tokens, context.window),
    )


def full_context(context: PromptContext) -> Objection | None:
    if context.context_tokens <= context.window * _FULL:
        return None
    used, window = context.context_tokens, context.window
    reason = f"the context is {used / window:.0%} full ({used:,} of {window:,} tokens)."
    if context.is_strict:
        reason += " Start a new session and paste the handover, which holds this prompt."
        return Objection(Category.CONTEXT, reason, context.context_tokens, needs_handover=True)
    reason += " Compact it, or run `bouncer rescue` for a handover to a new session."
    return Objection(Category.CONTEXT, reason, force=Force.WARN_ONCE)


def vague(context: PromptContext) -> Objection | None:
    if context.is_answered and not context.is_strict:
        return None
    advice, language = context.advice, phrases.vague_in(context.text)
    lacks = advice.lacks if advice else []
    is_cleared = advice and not advice.is_vague
    if is_cleared or not (lacks or language):
        return None
    questions = phrases.languages()[language]["questions"] if language else ":\n".join([*lacks, ""])
    by_model = advice.rewrite_of(context.text) if advice and lacks else None
    rewrite = by_model or f"{context.text}\n{questions}"
    return Objection(
        Category.VAGUE,
        f"it is too vague to start on. Missing: {'; '.join(lacks or _MISSING)}.",
        VAGUE_TOKENS,
        to_copy=("A rewrite to fill in", rewrite) if context.is_strict else None,
    )


def eco(context: PromptContext) -> Objection | None:
    if not context.is_over_budget or (novelty := _novelty(context)) is Novelty.GOES_ON:
        return None
    size = (
        f"{context.context_tokens:,} tokens of context, over your eco budget of"
        f" {context.settings.eco_at:,}"
    )
    if novelty is Novelty.UNSURE:
        reason = (
            f"this session has {size}. If this is a new task, `bouncer rescue` writes a handover"
            " for a new session."
        )
        return Objection(Category.ECO, reason, force=Force.WARN)
    return Objection(
        Category.ECO,
        f"it starts a new task with {size}. Start a new session and paste the handover, which"
        " holds this prompt.",
        context.context_tokens,
        needs_handover=True,
    )


def _novelty(context: PromptContext) -> Novelty:
    if not context.advice:
        return novelty_of(context.text, context.earlier, context.last_answer)
    if context.advice.is_new_task and not sizing.reads_as_follow_up(context.text):
        return Novelty.NEW
    return Novelty.GOES_ON


def top_model(context: PromptContext) -> Objection | None:
    advice, setting = context.advice, context.settings.top_model
    if setting == "off" or "opus" not in context.model.lower():
        return None
    size = advice.certain_size if advice else context.local_size
    is_broken = phrases.has(context.prompt.text, "broken") or (advice and advice.is_broken)
    goes_on = not context.is_first and sizing.reads_as_follow_up(context.text)
    if size not in _ROUTINE[context.settings.mode] or is_broken or goes_on:
        return None
    smaller = "Haiku" if size is Size.TRIVIAL else "Sonnet"
    reason = f"this looks like a {size} task, which {smaller} can do for less than Opus."
    is_context_unknown = context.is_answered and context.usage is None
    if context.context_tokens >= _SWITCH_BELOW or is_context_unknown:
        return Objection(Category.TOP_MODEL, reason, force=Force.COUNT)
    if setting == "warn":
        return Objection(Category.TOP_MODEL, reason, force=Force.WARN)
    reason += f" Switch with /model {smaller.lower()} and send it again."
    return Objection(Category.TOP_MODEL, reason, to_copy=("Your prompt", context.prompt.text))


Check = Callable[[PromptContext], Objection | None]

BY_MEASURE: tuple[Check, ...] = (log_dump, large_paste, whole_codebase, full_context)
BY_MEANING: tuple[Check, ...] = (vague, eco, top_model)
"""These come after the model, if it is asked."""
