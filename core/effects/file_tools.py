"""The effects of the tools whose calls name their paths outright."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace

from bouncer.core.calls import Call, FileChange, Kind, Operation, Span, Verb
from bouncer.core.effects import Act, Effect, Step
from bouncer.core.effects.limits import check_paths

_ON_A_PATH = {
    Verb.READ: (Act.READ,),
    Verb.SEARCH: (Act.READ_TREE,),
    Verb.WRITE: (Act.WRITE,),
    Verb.MAKE_FOLDER: (Act.MAKE_FOLDER,),
    Verb.USE: (Act.READ, Act.WRITE),
    Verb.MOVE: (Act.MOVE,),
    Verb.DELETE: (Act.DELETE, Act.EMPTY_TREE),
    Verb.SEND: (Act.READ_TREE, Act.SEND_SECRET),
}
_ON_A_SERVICE = {Verb.SEND_SECRET: Act.SEND_SECRET, Verb.DELETE_REMOTE: Act.DELETE_IN_CLOUD}


def steps_of_file_tool(call: Call) -> list[Step]:
    """Return one step for each path that the call reads or changes."""
    effects = [effect for change in call.changes for effect in _of_change(change)]
    if call.kind is Kind.READ:
        effects = [Effect(Act.READ, path) for path in call.searched or [call.command]]
    elif call.kind is Kind.SEARCH:
        effects = [_of_search(path) for path in call.searched]
        if call.shows_names_only:
            effects = [replace(effect, shows_text=False) for effect in effects]
    elif call.kind in (Kind.WRITE, Kind.EDIT) and not effects:
        effects = [Effect(Act.WRITE, call.command)]
    check_paths(effects)
    return [Step(effect.path, _span(effect.path, call.command), (effect,)) for effect in effects]


def steps_of_operations(call: Call) -> list[Step]:
    """Return one step for each of the call's operations, but for those that run something."""
    steps = [
        Step(operation.text, _span(operation.text, call.command), effects)
        for operation in call.operations
        if (effects := _of_operation(operation))
    ]
    check_paths([effect for step in steps for effect in step.effects])
    return steps


def _of_operation(operation: Operation) -> tuple[Effect, ...]:
    verb, text = operation.verb, operation.text
    if verb in _ON_A_SERVICE:
        return (Effect(_ON_A_SERVICE[verb], target=text),)
    is_glob = "*" in text
    acts = _ON_A_PATH.get(verb, ())
    return tuple(Effect(act, text, is_glob, is_guess=operation.is_guess) for act in acts)


def _of_change(change: FileChange) -> Iterator[Effect]:
    if change.moved_to:
        yield from (Effect(Act.MOVE, change.path), Effect(Act.WRITE, change.moved_to))
    else:
        yield Effect(Act.DELETE if change.is_deletion else Act.WRITE, change.path)


def _of_search(path: str) -> Effect:
    """Return the read that a search makes. `~/**/*.txt` reads the `*.txt` files of home."""
    folder, glob, _ = path.partition("/**")
    if glob:
        return Effect(Act.READ_TREE, folder or "/", only=(posixpath.basename(path),))
    return Effect(Act.READ_TREE, path, is_glob=any(mark in path for mark in "*?["))


def _span(path: str, text: str) -> Span:
    start = text.find(path, 0, 100_000)
    return Span(start, start + len(path)) if start >= 0 else Span(0, 0)
