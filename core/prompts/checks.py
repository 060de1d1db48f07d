"""The checks of `balanced` and `strict`, one function each, and how they are put to the user."""

import re
from collections.abc import Callable

from bouncer.core.prompts import hints, phrases, sizing
from bouncer.core.prompts.context import Case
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
_RECENT_PROMPTS = 5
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


def log_dump(case: Case) -> Objection | None:
    text = case.prompt.text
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


def large_paste(case: Case) -> Objection | None:
    if (tokens := tokens_in(case.prompt.text)) <= _PASTE_TOKENS[case.settings.mode]:
        return None
    if log_dump(case):  # it got this far because the user has silenced that category
        return None
    return Objection(
        Category.LARGE_PASTE,
        f"it is a large paste (about {tokens:,} tokens), which every later turn would carry."
        " Save it to a file and mention that file, so that the agent reads only what it needs.",
        tokens,
    )


def whole_codebase(case: Case) -> Objection | None:
    files = case.files
    if not files or files.count < _REPOSITORY_FILES[case.settings.mode]:
        return None
    if (rest := phrases.beside_the_whole(case.text)) is None:
        return None
    if hints.names_a_folder(case.text, filter(phrases.topic, rest.split()), files, case.prompt.cwd):
        return None
    weight = files.weight()
    offered = [
        f"{case.as_seen_by_agent(name)}/ (about {tokens:,})"
        for name, tokens in weight.folders
        if case.may_name(name) and not name.startswith(".")
    ][:_FOLDERS_OFFERED]
    next_step = f"Name a folder, such as {', '.join(offered)}." if offered else "Name a part of it."
    return Objection(
        Category.WHOLE_CODEBASE,
        f"it asks about the whole codebase: {files.count:,} files, about {weight.tokens:,} tokens. "
        + next_step,
        min(weight.tokens, case.window),
    )


def full_context(case: Case) -> Objection | None:
    if case.context <= case.window * _FULL:
        return None
    share = case.context / case.window
    reason = f"the context is {share:.0%} full ({case.context:,} of {case.window:,} tokens)."
    if case.is_strict:
        reason += " Start a new session and paste the handover, which holds this prompt."
        return Objection(Category.CONTEXT, reason, case.context, needs_handover=True)
    reason += " Compact it, or run `bouncer rescue` for a handover to a new session."
    return Objection(Category.CONTEXT, reason, force=Force.WARN_ONCE)


def vague(case: Case) -> Objection | None:
    if case.is_answered and not case.is_strict:
        return None
    advice, language = case.advice, phrases.vague_in(case.text)
    lacks = advice.lacks if advice else []
    is_cleared = advice and not advice.is_vague
    if is_cleared or not (lacks or language):
        return None
    questions = phrases.languages()[language]["questions"] if language else ":\n".join([*lacks, ""])
    by_model = advice.rewrite_of(case.text) if advice and lacks else None
    rewrite = by_model or f"{case.text}\n{questions}"
    return Objection(
        Category.VAGUE,
        f"it is too vague to start on. Missing: {'; '.join(lacks or _MISSING)}.",
        VAGUE_TOKENS,
        to_copy=("A rewrite to fill in", rewrite) if case.is_strict else None,
    )


def eco(case: Case) -> Objection | None:
    if not case.is_over_budget or sizing.reads_as_follow_up(case.text):
        return None
    recent = set(phrases.topic(" ".join(case.earlier[-_RECENT_PROMPTS:])))
    shares_no_word = bool(recent) and recent.isdisjoint(phrases.topic(case.text))
    is_new_task = case.advice.is_new_task if case.advice else shares_no_word
    if not is_new_task:
        return None
    return Objection(
        Category.ECO,
        f"it starts a new task with {case.context:,} tokens of context, over your eco budget of"
        f" {case.settings.eco_at:,}. Start a new session and paste the handover, which holds"
        " this prompt.",
        case.context,
        needs_handover=True,
    )


def top_model(case: Case) -> Objection | None:
    advice, setting = case.advice, case.settings.top_model
    if setting == "off" or "opus" not in case.model.lower():
        return None
    size = advice.certain_size if advice else case.local_size
    is_broken = phrases.has(case.prompt.text, "broken") or (advice and advice.is_broken)
    goes_on = not case.is_first and sizing.reads_as_follow_up(case.text)
    if size not in _ROUTINE[case.settings.mode] or is_broken or goes_on:
        return None
    smaller = "Haiku" if size is Size.TRIVIAL else "Sonnet"
    reason = f"this looks like a {size} task, which {smaller} can do for less than Opus."
    is_context_unknown = case.is_answered and case.usage is None
    if case.context >= _SWITCH_BELOW or is_context_unknown:
        return Objection(Category.TOP_MODEL, reason, force=Force.COUNT)
    if setting == "warn":
        return Objection(Category.TOP_MODEL, reason, force=Force.WARN)
    reason += f" Switch with /model {smaller.lower()} and send it again."
    return Objection(Category.TOP_MODEL, reason, to_copy=("Your prompt", case.prompt.text))


Check = Callable[[Case], Objection | None]

BY_MEASURE: tuple[Check, ...] = (log_dump, large_paste, whole_codebase, full_context)
BY_MEANING: tuple[Check, ...] = (vague, eco, top_model)
"""These come after the model, if it is asked."""
