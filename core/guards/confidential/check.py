"""`confidential`: blocked terms stay out of repositories. They hold even while it is off."""

import posixpath
from collections.abc import Iterator

from bouncer.core.guards.context import GuardContext, GuardResult, PendingCommit, block, listed
from bouncer.core.guards.drafts import Draft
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
_NUDGES = {
    "prose": "bouncer: this repository has a remote. Check the prose that you write here",
    "message": "bouncer: commits, pull requests and issues here reach a remote. Check their text",
}
_ADVICE = (
    "The user has blocked what stands at [REDACTED]. Put a neutral placeholder there, not another"
    " spelling of it, and resubmit."
)
_FOR_COMMIT = " Where it is in a file, take it out in a call of its own before you commit."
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
    for commit in context.commits:
        if commit.problem:
            summary = f"It cannot be checked for confidential terms: {commit.problem}."
            advice = "Stage the files in one call, and commit from a named folder in the next."
            matches.append(block(NAME, "commit", commit.command, summary, advice))
    due = _nudges_due(context) if NAME in context.active else {}
    nudges = [f"{text} for names of clients, people and projects." for text in {*due.values()}]
    note = " ".join([*sorted(nudges), _ASK]) if nudges else ""
    return GuardResult(matches, note, if_allowed=dict.fromkeys(due, True))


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


def _nudges_due(context: GuardContext) -> dict[str, str]:
    """Return the reminders that this session has not had yet, by their key in its memory."""
    due = {}
    for draft in filter(context.is_prose, context.drafts):
        root, _, has_remote = context.destinations[draft]
        occasion = "message" if draft.message else "prose"
        if has_remote and (key := f"{occasion} {root}") not in context.recall(NAME):
            due[key] = _NUDGES[occasion]
    return due
