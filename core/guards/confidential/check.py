"""`confidential`: blocked terms stay out of repositories. They hold even while it is off."""

import posixpath
from collections.abc import Callable, Iterator

from bouncer.core.calls import Level, Match
from bouncer.core.guards.context import GuardContext, GuardResult, PendingCommit, block, listed
from bouncer.core.guards.drafts import Draft
from bouncer.core.guards.git_messages import gh_words
from bouncer.core.guards.places import is_in_git_folder
from bouncer.core.redaction.redactor import Redactor
from bouncer.core.shell.git import parse_git

NAME = "confidential"

_ASK = (
    "If a name may be confidential, run `bouncer terms ask 'NAME'`, and write a placeholder such"
    " as CLIENT_A until the user answers. The same command tells you their answer."
)
BRIEFING = (
    "bouncer: the user keeps the names of clients, people and internal projects out of"
    " repositories that have a remote. Vet each draft for such names before you write it to a"
    f" file, a commit, a pull request or an issue. {_ASK}"
)
_PROSE_REMINDER = (
    "bouncer: this repository has a remote. Check the prose that you write here for names of"
    f" clients, people and projects. {_ASK}"
)
_FIRST_MESSAGE = "Commits, pull requests and issues here reach a remote, so the first is held back."
_MESSAGE_REMINDER = (
    "Check its text and its changes for names of clients, people and projects. If there are none,"
    f" send it again as it is. {_ASK}"
)
_ADVICE = (
    "The user has blocked what stands at [REDACTED]. Put a neutral placeholder there, not another"
    " spelling of it, and resubmit."
)
_FOR_COMMIT = " Where it is in a file, take it out in a call of its own before you commit."
_GH_WRITES = ("edit", "comment", "review", "merge", "close", "reopen")
_SNIPPETS_PER_TEXT = 5
_SCRUB_OPTIONS = ("--replace-text", "--replace-message", "--mailmap", "--paths-from-file")


def check(context: GuardContext) -> GuardResult:
    scrubbing = _scrub_inputs(context) if context.drafts else set()
    drafts = [d for d in context.drafts if d.message or posixpath.basename(d.path) not in scrubbing]
    found = [(d.command, context.label(d), hit) for d in drafts for hit in _in_draft(d, context)]
    in_commits = [(c.command, "commit", hit) for c in context.commits for hit in _in_commit(c)]
    matches = []
    if hits := found + in_commits:
        source = listed((label for _, label, _ in hits), ", ")
        summary = f"It holds a confidential term: {listed(hit for _, _, hit in hits)}."
        advice = _ADVICE + _FOR_COMMIT if in_commits else _ADVICE
        matches.append(block(NAME, source, hits[0][0], summary, advice))
    matches += [_unchecked(commit) for commit in context.commits if commit.problem]
    # A note arrives only once the call has run, which is too late for `git commit && git push`.
    if messages := _reminders_due(context, "message", _is_sent):
        held = list(messages.values())
        matches.append(context.block(NAME, held, _FIRST_MESSAGE, _MESSAGE_REMINDER))
    prose = _reminders_due(context, "prose", lambda draft: _is_other_prose(draft, context))
    return GuardResult(
        matches,
        note=_PROSE_REMINDER if prose else "",
        if_blocked=dict.fromkeys(messages, True),
        if_allowed=dict.fromkeys(prose, True),
    )


def _unchecked(commit: PendingCommit) -> Match:
    """Return a deny if the agent can make the commit checkable, and otherwise ask a person."""
    summary = f"It cannot be checked for confidential terms: {commit.problem}."
    if commit.can_stage_first:
        advice = "Stage the files in one call, and commit from a named folder in the next."
        return block(NAME, "commit", commit.command, summary, advice)
    span = commit.command.span
    return Match(NAME, Level.ASK, summary, "commit", span, mode_proof=True, origin="guard")


def _in_draft(draft: Draft, context: GuardContext) -> Iterator[str]:
    root, terms, _ = context.destinations[draft]
    if not terms or is_in_git_folder(draft.path):
        return
    redactor = Redactor(terms)
    if root and not draft.old and terms.spans(name := draft.path.removeprefix(root)):
        yield f"the path `{redactor.redact(name.lstrip('/'))}`"
    for start, end in list(draft.added(terms.spans(draft.text)))[:_SNIPPETS_PER_TEXT]:
        yield f"`{redactor.snippet(draft.text, start, end)}`"


def _scrub_inputs(context: GuardContext) -> set[str]:
    """Return the names of the files from which `git filter-repo` takes the terms to replace."""
    scrubs = (g for c in context.commands if (g := parse_git(c)) and g.subcommand == "filter-repo")
    values = (scrub.arguments.values(option) for scrub in scrubs for option in _SCRUB_OPTIONS)
    return {posixpath.basename(value.text) for each in values for value in each}


def _in_commit(commit: PendingCommit) -> Iterator[str]:
    terms = commit.destination.terms
    redactor = Redactor(terms)
    yield from (f"the path `{redactor.redact(p)}`" for p in commit.new_paths if terms.spans(p))
    for path, text in commit.additions.items():
        for start, end in terms.spans(text)[:_SNIPPETS_PER_TEXT]:
            yield f"`{redactor.snippet(text, start, end)}` in {redactor.redact(path)}"


def _reminders_due(
    context: GuardContext, occasion: str, applies_to: Callable[[Draft], bool]
) -> dict[str, Draft]:
    """Return the first draft for each repository that has not had this reminder, by memory key."""
    due: dict[str, Draft] = {}
    if NAME not in context.active:
        return due
    if subagent := context.call.subagent_id:  # it has not read what its parent was told
        occasion = f"{occasion} {subagent}"
    for draft in filter(applies_to, context.drafts):
        root, _, has_remote = context.destinations[draft]
        if has_remote and (key := f"{occasion} {root}") not in context.recall(NAME):
            due.setdefault(key, draft)
    return due


def _is_sent(draft: Draft) -> bool:
    """Return whether a draft makes a commit, or puts text in a merge, tag, note or on GitHub."""
    if not (draft.message and draft.command):
        return False
    has_text = bool(draft.message.texts or draft.message.files)
    if git := parse_git(draft.command):
        return (git.subcommand == "commit" or has_text) and not git.arguments.has("-h", "--help")
    words = gh_words(draft.command)
    action = words[1] if words[1:] else ""
    if action in ("create", "new"):  # `--fill` and the editor give it text that the line lacks
        return True
    return has_text and (words[0] == "api" or action in _GH_WRITES)


def _is_other_prose(draft: Draft, context: GuardContext) -> bool:
    return bool(draft.text) and context.is_prose(draft) and not _is_sent(draft)
