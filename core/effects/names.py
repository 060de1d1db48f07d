"""The names by which a command says what it does: those of its task, script and subcommands.

Its other arguments are patterns, paths and text, and may hold any word.
"""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import islice

from bouncer.core.effects.verbs import word_set
from bouncer.core.shell.commands import Command, Value, without_version
from bouncer.core.shell.evaluation.inline import SHELLS
from bouncer.core.shell.options import Options
from bouncer.core.util import lazy_regex

_MAX_ARGUMENTS = 40
_MAX_DEPTH = 4
_SUBCOMMAND = lazy_regex.pattern(r":?[A-Za-z][\w:-]{0,60}(?:\.[a-z]{5,30}|\.drop|\.wipe)?")
_SWITCH = lazy_regex.pattern(
    r"-[fqvy]+|--(?:no-[\w-]+|confirm|debug|force|json|local|prod|production|quiet|silent|verbose|yes)"
    r"|--|[^=]*=.*"
)
"""An option after which the next word is not its value."""
_TEXT_OPTION = lazy_regex.pattern(
    r"-[gkmt]|--(?:filter|grep|label|match|message|name|only|pattern|query|search|tags?|title)"
)

_NODE_MANAGERS = word_set("bun npm pnpm yarn")
_NODE_BUILT_INS = word_set(
    """
    add audit cache ci config create dedupe dlx exec i import info init install link list ls node
    outdated pack patch pkg plugin pm prune publish rebuild remove rm set store uninstall unlink up
    update upgrade version view why x
    """
)
_NODE = Options("--prefix= --cwd= -C|--dir= -F|--filter= --workspace= --loglevel=", in_order=True)
_MAKE = Options(
    "-C|--directory= -f|--file|--makefile|--justfile= -I= -o= -W= -x= -P= -D= --tests="
    " -n|-T|--just-print|--list|--show|--summary|--tasks|--dry-run"
)
_TAKES_MANY_TASKS = word_set("gmake gradle gradlew make rake")
_INTERPRETER = Options(
    "-c|-e|-m|-p|--eval|--print|--test|--check|--code -jar -W= -X= -I= -r|--require= --import="
    " --loader= --env-file= -cp= -o=",
    in_order=True,
)
_INTERPRETERS = word_set("deno java node perl php pypy python ruby rscript ts-node tsx") | SHELLS
_RUN_A_PROJECT = word_set("cargo dotnet go swift")
RUN_TASKS = (
    _NODE_MANAGERS
    | _TAKES_MANY_TASKS
    | _INTERPRETERS
    | _RUN_A_PROJECT
    | word_set("ace artisan composer console django-admin flask just manage.py mise mix rails sail")
    | word_set("convex ddev dolt drush eas hasura lando shopify twilio wp")
)
"""The programs that may be in a table, which cannot list all of their tasks or subcommands."""


def names_of(command: Command) -> list[list[str]]:
    """Return the names of each task that a command runs, the outermost first.

    `python app/cli.py users purge` gives `[["cli", "users", "purge"]]`.
    """
    program, args = without_version(command.program), command.args[:_MAX_ARGUMENTS]
    if program in _NODE_MANAGERS:
        return [_of_package_script(program, args)]
    if program in _TAKES_MANY_TASKS or program == "just":
        return _of_recipes(program, args)
    if program in _INTERPRETERS:
        return [_of_interpreter(program, args)]
    if program in _RUN_A_PROJECT:
        return [_of_project(args)]
    if program == "rails" and args and args[0].text in ("d", "destroy"):  # it undoes a generator
        return []
    return [_of_script(command.words[0], args)]


def _of_package_script(program: str, args: Sequence[Value]) -> list[str]:
    operands = _NODE.parse(args).operands
    if operands and operands[0].text == "workspace":
        operands = operands[2:]
    if operands and operands[0].text in ("run", "run-script"):
        operands = _NODE.parse(operands[1:]).operands
    elif program == "npm" and operands and operands[0].text in ("t", "test"):
        return ["test"]
    elif program == "npm" or (operands and _is_built_in(program, operands[0].text)):
        return []
    return _of_script(operands[0], operands[1:]) if operands else []


def _is_built_in(program: str, subcommand: str) -> bool:
    return subcommand in _NODE_BUILT_INS or (program, subcommand) == ("pnpm", "deploy")


def _of_recipes(program: str, args: Sequence[Value]) -> list[list[str]]:
    arguments = _MAKE.parse(args)
    if arguments.has("--dry-run"):
        return []
    names = [word.partition("[")[0] for word in arguments.words if "=" not in word]
    if program in _TAKES_MANY_TASKS:
        return [[name] for name in names]
    return [names[:_MAX_DEPTH]]


def _of_interpreter(program: str, args: Sequence[Value]) -> list[str]:
    arguments = _INTERPRETER.parse(args)
    operands = arguments.operands
    if program == "deno" and operands and operands[0].text in ("run", "task"):
        operands = _INTERPRETER.parse(operands[1:]).operands
    only_checks_syntax = program in SHELLS and arguments.has("-n")
    has_code = arguments.has("--code") and (program not in SHELLS or _has_shell_code(args))
    is_a_class = program == "java" and not any(arg.text == "-jar" for arg in args)
    if has_code or only_checks_syntax or is_a_class or not operands:
        return []
    return _of_script(operands[0], operands[1:])


def _has_shell_code(args: Sequence[Value]) -> bool:
    return Options("-o=", in_order=True).parse(args).has("-c")


def _of_project(args: Sequence[Value]) -> list[str]:
    """Return the names in `cargo run --bin admin -- purge` and `go run ./cmd/admin purge`."""
    if not args or args[0].text != "run" or any(arg.text == "--example" for arg in args):
        return []
    arguments = Options("-p|--bin|--package|--project= --features= -tags= -c=").parse(args[1:])
    words = [*arguments.values("--project"), *arguments.operands]
    return _of_script(words[0], words[1:]) if words else []


def _of_script(script: Value, args: Sequence[Value]) -> list[str]:
    folder, name = posixpath.split(script.text)
    is_test = not {"test", "tests", "spec"}.isdisjoint(folder.split("/")[-2:])
    if is_test:
        return ["test", name]
    return [name, *islice(subcommands(args), _MAX_DEPTH)]


def subcommands(args: Sequence[Value]) -> Iterator[str]:
    """Yield the leading operands that look like names.

    A word after an unknown option may be its value. It counts only if a subcommand would be
    followed by what follows it, which is another operand.
    """
    words = [arg.text for arg in args[:_MAX_ARGUMENTS]]
    for before, word, after in zip(["", *words], words, [*words[1:], "-"], strict=False):
        if word.startswith("-"):
            continue
        may_be_a_value = before.startswith("-") and not _SWITCH.fullmatch(before)
        if may_be_a_value and (after.startswith("-") or _TEXT_OPTION.fullmatch(before)):
            continue
        if _SUBCOMMAND.fullmatch(word):
            yield word
        elif not may_be_a_value:
            return
