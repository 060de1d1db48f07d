"""`ascii-punctuation`: long dashes, curly quotes and the ellipsis character."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bouncer.core.calls import Ability, Call, FileChange, Kind
from bouncer.core.errors import Unreadable
from bouncer.core.guards import markup
from bouncer.core.guards.context import NOTHING, GuardContext, GuardResult
from bouncer.core.guards.drafts import Draft, drafts_of
from bouncer.core.guards.places import is_document
from bouncer.core.shell.commands import Command
from bouncer.core.util import lazy_regex

NAME = "ascii-punctuation"

_CHARACTERS = {
    "\u2014": ("em dash", "--"),
    "\u2013": ("en dash", "-"),
    "\u2018": ("left single curly quote", "'"),
    "\u2019": ("right single curly quote", "'"),
    "\u201c": ("left double curly quote", '"'),
    "\u201d": ("right double curly quote", '"'),
    "\u2026": ("ellipsis", "..."),
}
_ANY = lazy_regex.pattern(f"[{''.join(_CHARACTERS)}]")
# Front matter, tags and indented blocks are read by programs, as code spans and fences are.
_MACHINE_READ = lazy_regex.pattern(
    r"\A(---|\+\+\+)\r?\n(?s:.*?)\n\1|<[A-Za-z][^<>]{0,500}>|\]\([^()\n]{0,500}\)|://\S+"
    r"|(?:\A|\n\r?\n)(?:(?: {4}|\t).*\n?)+"
)


def check(context: GuardContext) -> GuardResult:
    found = {draft: characters for draft in _in_scope(context) if (characters := _added(draft))}
    if not found:
        return NOTHING
    present = set().union(*found.values())
    entries = [(c, name, plain) for c, (name, plain) in _CHARACTERS.items() if c in present]
    names = ", ".join(f"{name} {c} (U+{ord(c):04X})" for c, name, _ in entries)
    swaps = ", ".join(f"`{plain}` for {c}" for c, _, plain in entries)
    summary = f"It has punctuation that is not ASCII: {names}."
    return GuardResult([context.block(NAME, list(found), summary, f"Write {swaps}, and resubmit.")])


def _in_scope(context: GuardContext) -> list[Draft]:
    everywhere = context.settings.ascii_punctuation.scope == "all"
    drafts = (draft for draft in context.drafts if everywhere or context.is_prose(draft))
    return [draft for draft in drafts if any(each in draft.text for each in _CHARACTERS)]


def _added(draft: Draft) -> set[str]:
    if not draft.old:
        return {character for character in _CHARACTERS if character in draft.text}
    spans = (found.span() for found in _ANY.finditer(draft.text))
    return {draft.text[start] for start, _ in draft.added(spans)}


def fixed(context: GuardContext) -> Call | None:
    """Return the call with the characters swapped, if that is wanted and changes nothing else."""
    call = context.call
    if not (context.settings.ascii_punctuation.fix and Ability.REWRITE in call.abilities):
        return None
    drafts = [draft for draft in _in_scope(context) if _swapped(draft) != draft.text]
    if not drafts or not all(map(_is_only_prose, drafts)):
        return None
    if call.kind is Kind.SHELL:
        return _fixed_line(context, drafts)
    return replace(call, changes=tuple(_fixed_change(change, drafts) for change in call.changes))


def _swap(text: str) -> str:
    for character, (_, plain) in _CHARACTERS.items():
        text = text.replace(character, plain)
    return text


def _swapped(draft: Draft) -> str:
    """Return the draft's text with the characters swapped, except in lines that were there."""
    if not draft.old:
        return _swap(draft.text)
    lines = draft.text.split("\n")
    return "\n".join(
        line if line.isascii() or draft.keeps_line(line) else _swap(line) for line in lines
    )


def _is_only_prose(draft: Draft) -> bool:
    if not (draft.message or is_document(draft.path)):
        return False
    prose = markup.without(_MACHINE_READ, markup.without_code(draft.text))
    spans = (found.span() for found in _ANY.finditer(draft.text))
    return all(prose[start] != "\0" for start, _ in draft.added(spans))


def _fixed_change(change: FileChange, drafts: Sequence[Draft]) -> FileChange:
    def fix(text: str) -> str:
        own = (d for d in drafts if d.text == text and d.path == (change.moved_to or change.path))
        return next(map(_swapped, own), text)

    edits = tuple(edit._replace(new=fix(edit.new)) for edit in change.edits)
    content = None if change.content is None else fix(change.content)
    return replace(change, content=content, edits=edits)


def _fixed_line(context: GuardContext, drafts: Sequence[Draft]) -> Call | None:
    """Swap the characters in a shell line, or return None if that changes more than its drafts."""
    from bouncer.core.shell.reader import read  # a gate must start even if its reader is damaged

    call = context.call
    if len(_ANY.findall(call.command)) != sum(len(_ANY.findall(d.text)) for d in drafts):
        return None  # some are a pattern or a path, or stand in a file that the line only names
    swapped = replace(call, command=_swap(call.command))
    try:
        before, after = (read(c.command, c.cwd, c.environment).commands for c in (call, swapped))
    except Unreadable:
        return None
    if any(_ANY.search(value.text) for each in before for value in each.assignments.values()):
        return None
    texts = [[draft.text for draft in drafts_of(call, x)] for x in (before, after)]
    is_same = [_swap(word) for word in _words(before)] == list(_words(after))
    return swapped if is_same and list(map(_swap, texts[0])) == texts[1] else None


def _words(commands: Sequence[Command]) -> Iterator[str]:
    for command in commands:
        yield from (word.text for word in command.words)
        yield from (redirect.operator + redirect.target.text for redirect in command.redirects)
        yield "\0"
