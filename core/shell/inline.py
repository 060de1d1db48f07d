"""Commands that take shell code as text: `sh -c`, `eval`, `trap`, and a shell reading stdin."""

from dataclasses import dataclass

from bouncer.core.calls import UNKNOWN, Span
from bouncer.core.shell.commands import Command, Value
from bouncer.core.shell.options import Options

SHELLS = frozenset({"ash", "bash", "dash", "ksh", "mksh", "rbash", "sh", "zsh"})
STDIN_PATHS = frozenset({"-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"})

_BUILTIN = Options(in_order=True)
_VALUED_LONG_OPTIONS = ("--rcfile", "--init-file", "--emulate")


@dataclass(frozen=True, slots=True)
class Inline:
    code: Value
    in_same_shell: bool
    parameters: tuple[Value, ...] | None = None
    """`$1` and on."""


def inline_code(command: Command) -> Inline | None:
    """The shell code that `command` is given. It is `UNKNOWN` when it comes from a file."""
    if command.program in SHELLS:
        return _given_to_shell(command)
    if command.program not in ("eval", "trap", "source", "."):
        return None
    operands = _BUILTIN.parse(command.args).operands
    if not operands:
        return None
    if command.program == "eval":
        code = Value(
            " ".join(operand.text for operand in operands),
            Span(operands[0].span.start, operands[-1].span.end),
            producers=tuple(producer for operand in operands for producer in operand.producers),
        )
        return Inline(code, in_same_shell=True)
    if command.program == "trap":
        return Inline(operands[0], in_same_shell=False) if len(operands) > 1 else None
    script = contents(operands[0], command)
    return Inline(script, in_same_shell=True) if script else None


def contents(file: Value, command: Command) -> Value | None:
    """What `command` would read from `file`, which may be its stdin or a `<( )`."""
    if file.text in STDIN_PATHS:
        return command.stdin
    if file.contents is not None:
        return Value(file.contents, file.span, producers=file.producers)
    return Value(UNKNOWN, file.span)


def _given_to_shell(command: Command) -> Inline | None:
    flags, operands = _shell_arguments(command.args)
    if "n" in flags:  # it only checks the syntax
        return None
    if "c" in flags:
        return Inline(operands[0], False, operands[2:]) if operands else None
    code = contents(operands[0], command) if operands and "s" not in flags else command.stdin
    return Inline(code, in_same_shell=False) if code else None


def _shell_arguments(args: tuple[Value, ...]) -> tuple[set[str], tuple[Value, ...]]:
    """Shells do not use getopt: `+x` undoes `-x`, and each `o` of a bundle takes a further word."""
    flags: set[str] = set()
    index = 0
    while index < len(args) and args[index].text.startswith(("-", "+")):
        option = args[index].text
        index += 1
        if option in ("-", "--"):
            break
        if option.startswith("--"):
            index += option in _VALUED_LONG_OPTIONS
            continue
        flags |= set(option[1:])
        if option.startswith("+"):
            flags.discard("n")
        index += option.lower().count("o")
    return flags, args[index:]
