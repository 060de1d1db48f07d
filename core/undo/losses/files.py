"""What deleting, moving, copying and redirecting would destroy."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch

from bouncer.core.calls import UNKNOWN
from bouncer.core.effects import Act, Effect, Step
from bouncer.core.effects.files import RM
from bouncer.core.shell.commands import Command, Value, absolute
from bouncer.core.shell.cp import CopyCommand, parse_copy
from bouncer.core.shell.find import FIND_PROGRAMS
from bouncer.core.undo.losses import find
from bouncer.core.undo.losses.model import Fate
from bouncer.core.undo.losses.survey import Survey, is_folder

DELETIONS = frozenset({Act.DELETE, Act.DELETE_TREE, Act.DELETE_FOUND, Act.WIPE, Act.PRUNE_TREE})
COPIERS = ("cp", "mv")

# Their writes add to a file, or keep its contents.
_HARMLESS_WRITERS = (
    *("git", "mkfifo", "rmdir", "sqlite3", "touch"),
    *("7z", "7za", "7zz", "bunzip2", "bzip2", "gunzip", "gzip", "lz4", "unxz", "xz", "zip", "zstd"),
)


def survey_files(survey: Survey, step: Step) -> None:
    """Add the files that a step deletes or overwrites to the inventory."""
    command = step.command
    for effect in step.effects:
        if effect.act in DELETIONS:
            survey.inventory.is_examined = True
            _delete(survey, effect, command)
    if command and command.program in COPIERS:
        _copy(survey, command)
    for effect in overwrites(step):
        for path in survey.expand(effect.path, effect.is_glob):
            if command and command.program == "ln" and effect.path not in _operators(command):
                _link_onto(survey, command, survey.located(path))
            elif command and os.path.isdir(path):
                survey.gap(f"{command.program or 'it'} may overwrite files in a folder")
            else:
                survey.overwrite(path)


def _link_onto(survey: Survey, command: Command, path: str) -> None:
    """Add the file or the link that `ln` replaces. It does not write through a link."""
    replaces = parse_copy(command).arguments.has("-f", "--force", "--interactive")
    if replaces and os.path.lexists(path) and not is_folder(path):
        survey.add(path, Fate.OVERWRITTEN, after=None)


def survey_moved_away(survey: Survey, step: Step, later: Sequence[Step]) -> None:
    """Add what a step moves to a place that a later step deletes: `mv a b && rm -r b` loses a."""
    doomed = tuple(_as_folder(e) for s in later for e in s.effects if e.act in DELETIONS)
    if any(e.act is Act.WRITE and _as_folder(e).startswith(doomed) for e in step.effects):
        for effect in (e for e in step.effects if e.act is Act.MOVE):
            for path in survey.expand(effect.path, effect.is_glob):
                survey.delete(path, is_recursive=True)


def _as_folder(effect: Effect) -> str:
    return os.path.normpath(effect.path).removesuffix("/*") + "/"


def _delete(survey: Survey, effect: Effect, command: Command | None) -> None:
    if not effect.path:
        survey.inventory.not_undoable.append("files on another machine")
    elif effect.act is Act.DELETE_FOUND and command:
        _delete_found(survey, effect, command)
    else:
        survey.inventory.is_overstated |= effect.act is Act.PRUNE_TREE
        for path in survey.expand(effect.path, effect.is_glob):
            if effect.act is Act.WIPE:
                survey.overwrite(path)
            else:
                survey.delete(path, is_recursive=effect.act is not Act.DELETE)


def _delete_found(survey: Survey, effect: Effect, command: Command) -> None:
    is_recursive = command.program not in FIND_PROGRAMS and RM.parse(command.args).has(
        "--recursive"
    )
    try:
        finder = _finder(command)
        by_output = finder not in (command, command.runner)
        for path in find.selected(survey, finder, by_output=by_output):
            if finder is command:
                survey.add(path, Fate.DELETED)
            else:
                survey.delete(path, is_recursive=is_recursive)
    except find.TooComplex:
        survey.inventory.is_overstated = True
        for root in survey.expand(effect.path, effect.is_glob):
            _delete_named(survey, root, effect.only or ("*",))


def _finder(command: Command) -> Command:
    """Return the `find` that is this command, or that alone supplies its operands."""
    if command.program in FIND_PROGRAMS:
        return command
    suppliers = list({producer for arg in command.args for producer in arg.producers})
    if len(suppliers) == 1 and suppliers[0].program in FIND_PROGRAMS:
        return suppliers[0]
    raise find.TooComplex


def _delete_named(survey: Survey, root: str, globs: tuple[str, ...]) -> None:
    """Count as deleted everything under `root` that has one of these names."""
    pending = [survey.located(root)]
    while pending:
        survey.count()
        path = pending.pop()
        name = os.path.basename(path).lower()
        if any(UNKNOWN in glob or fnmatch(name, glob.lower()) for glob in globs):
            survey.delete(path, is_recursive=True)
        elif is_folder(path):
            pending += [entry.path for entry in survey.entries(path)]


def truncations(step: Step) -> list[Effect]:
    """Return the step's writes through `>`."""
    operators = _operators(step.command) if step.command else {}
    return [effect for effect in overwrites(step) if effect.path in operators]


def _operators(command: Command) -> dict[str, str]:
    return {absolute(r.target.text, command.cwd): r.operator for r in command.redirects}


def overwrites(step: Step) -> Iterator[Effect]:
    """Yield the step's writes that replace what a file holds, but for those of `cp` and `mv`."""
    writes = [e for e in step.effects if e.act in (Act.WRITE, Act.WRITE_RAW, Act.WRITE_TREE)]
    if not (command := step.command):
        yield from writes
        return
    operators = _operators(command)
    appends = command.program == "tee" and any(a.text in ("-a", "--append") for a in command.args)
    is_harmless = appends or command.program in (*_HARMLESS_WRITERS, *COPIERS)
    for effect in writes:
        operator = operators.get(effect.path)
        if operator not in (">>", "&>>", "<>") and (operator or not is_harmless):
            yield effect


def _copy(survey: Survey, command: Command) -> None:
    copy = parse_copy(command)
    arguments = copy.arguments
    if arguments.has("--no-clobber"):
        return
    survey.inventory.is_overstated |= arguments.has("-u", "--update", "--interactive")
    for source, landing in _landings(survey, command, copy):
        if command.program == "mv":
            _move_onto(survey, survey.located(source), survey.located(landing))
        elif copy.is_recursive or not os.path.isdir(source):
            _copy_onto(survey, source, landing)


def _landings(survey: Survey, command: Command, copy: CopyCommand) -> list[tuple[str, str]]:
    """Return each source of a copy or a move, with the path at which it would land."""

    def paths(word: Value) -> list[str]:
        return list(survey.expand(absolute(word.text, command.cwd), word.is_glob))

    if not copy.destination or not (last := paths(copy.destination)):
        return []
    destination = last.pop()
    if not os.path.isdir(destination) or copy.arguments.has("--no-target-directory"):
        return [(absolute(copy.sources[0].text, command.cwd), destination)]
    sources = [*(path for word in copy.sources for path in paths(word)), *last]
    return [(s, os.path.join(destination, os.path.basename(s.rstrip("/")))) for s in sources]


def _move_onto(survey: Survey, source: str, landing: str) -> None:
    is_replaced = os.path.islink(landing) or os.path.isfile(landing)
    if is_replaced and source != landing and not is_folder(source):
        survey.add(landing, Fate.OVERWRITTEN, after=None)
        survey.add(source, Fate.MOVED_OR_CREATED)


def _copy_onto(survey: Survey, source: str, landing: str) -> None:
    survey.count()
    if not is_folder(source):
        survey.overwrite(landing)
    elif os.path.isdir(landing):
        _merge(survey, source, survey.located(f"{landing}/"))


def _merge(survey: Survey, source: str, folder: str) -> None:
    """Add what copying into a folder overwrites, and what it adds, for an undo to take away."""
    for entry in survey.entries(source):
        if os.path.lexists(landing := os.path.join(folder, entry.name)):
            _copy_onto(survey, entry.path, landing)
        else:
            survey.add(landing, Fate.MOVED_OR_CREATED, after=None)
            if entry.is_dir(follow_symlinks=False):
                _merge(survey, entry.path, landing)
