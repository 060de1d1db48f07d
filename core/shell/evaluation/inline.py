"""The code that a command is given to run: in an argument, in a file, or on standard input."""

import re
from dataclasses import dataclass, replace

from bouncer.core.shell.commands import Code, Command, Value, joined_by, without_version
from bouncer.core.shell.evaluation.disk import Disk
from bouncer.core.shell.options import Options
from bouncer.core.shell.windows import starting

SHELL = "shell"
OTHER_SHELL = "other shell"
"""Read as if it were bash, which its simple commands resemble."""
SHELLS = frozenset({"ash", "bash", "dash", "ksh", "mksh", "rbash", "sh", "yash", "zsh"})

_BUILTIN = Options(in_order=True)
_LIKE_BASH = re.compile(r"--emulate|-y|(?i:(?:--)?sh[-_]?word[-_]?split)")
_EMULATE = Options("-c= -o=")
_VALUED_LONG_OPTIONS = ("--rcfile", "--init-file", "--emulate")
_LONGEST_SHEBANG = 512
_SHEBANG = re.compile(r"#! *(?:\S*/env +(?:-\S+ +)*)?(?:\S*/)?(\S+)")
_INSTALLED = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/")


@dataclass(frozen=True)
class Interpreter:
    """How a program is given code in some language.

    Among its options, `--code` gives the code, `--file` names it, and `--idle` runs none.
    """

    language: str
    options: Options
    takes_code_as_operand: bool = False


def _interpreter(language: str, declared: str, *, code_as_operand: bool = False) -> Interpreter:
    options = Options(f"--help|--version|--idle {declared}", in_order=True)
    return Interpreter(language, options, code_as_operand)


_NODE = (
    "-e|-p|-pe|--eval|--print|--code= -v|-h|-c|--check|--test|--run|--idle -r|--require= --import="
    " --input-type= --loader= --experimental-loader= --env-file= -C|--conditions= --tsconfig="
)
_INTERPRETERS = {
    name: row
    for names, row in {
        "python pypy ipython py": _interpreter(
            "python", "-c|--code= -m|-V|-h|--idle -W= -X= --check-hash-based-pycs="
        ),
        "node nodejs tsx ts-node zx bun deno": _interpreter("javascript", _NODE),
        "ruby jruby irb": _interpreter(
            "ruby", "-e|--code= -v|-h|-c|-S|--idle -I= -r= -C= -E= -F=? -i=? -W=? -x=?"
        ),
        "perl": _interpreter(
            "perl", "-e|-E|--code= -v|-V|-h|-c|--idle -I= -M=? -m=? -F=? -i=? -C=? -x=? -d=?"
        ),
        "php": _interpreter(
            "php", "-r|-R|-B|-E|--code= -f|-F|--file= -v|-h|-i|-l|-m|-S|--ini|--idle -d= -c="
        ),
        "awk gawk mawk nawk": _interpreter(
            "awk",
            "-e|--source|--code= -f|-E|--file= -V|-W|--idle -F= -v|--assign= -i|--include= -l=",
            code_as_operand=True,
        ),
        "fish csh tcsh nu xonsh elvish": _interpreter(
            OTHER_SHELL, "-c|-C|--command|--code= -n|-v|--no-execute|--idle"
        ),
        "lua luajit julia rscript osascript tclsh groovy": _interpreter(
            "other", "-e|--code= -v|-h|--idle -l="
        ),
    }.items()
    for name in names.split()
}


def code_given(command: Command, disk: Disk) -> Code | None:
    """Return the code that a shell, a builtin or an interpreter is given to run, if any."""
    program = _unversioned(command.program)
    if program in SHELLS:
        code = _given_to_shell(command, disk)
        return replace(code, is_zsh=True) if code and _reads_as_zsh(command, program) else code
    if command.program == "emulate":
        return _given_to_emulate(command)
    if command.program in ("eval", "trap", "source", "."):
        return _given_to_builtin(command, disk)
    if interpreter := _INTERPRETERS.get(program):
        return _given_to_interpreter(command, interpreter, disk)
    return starting.code_given(command, disk)


def code_executed(command: Command, disk: Disk) -> Code | None:
    """Return the code in the file that a command such as `./x` names, if it names one."""
    path = command.words[0].text if command.words else ""
    if "/" not in path or path.startswith(_INSTALLED) or starting.is_script(path):
        return None
    source = disk.read(command.words[0], command)
    shebang = _SHEBANG.match(source.text, 0, _LONGEST_SHEBANG) if source else None
    program = _unversioned(shebang[1]) if shebang else "sh"
    if interpreter := _INTERPRETERS.get("python" if program == "uv" else program):
        return Code(command, interpreter.language, source, command.args)
    return Code(
        command, SHELL if program in SHELLS else "", source, command.args, is_zsh=program == "zsh"
    )


def _unversioned(program: str) -> str:
    return without_version(program[:64]).removesuffix("-")  # as in `zsh-5.9`


def _reads_as_zsh(command: Command, program: str) -> bool:
    """Return whether it starts zsh, and with no option that makes zsh split words as bash does."""
    return program == "zsh" and not any(_LIKE_BASH.fullmatch(arg.text) for arg in command.args)


def _given_to_emulate(command: Command) -> Code | None:
    arguments = _EMULATE.parse(command.args)
    for source in arguments.values("-c"):
        return Code(command, SHELL, source, in_same_shell=True, is_zsh="zsh" in arguments.words)
    return None


def _given_to_builtin(command: Command, disk: Disk) -> Code | None:
    operands = _BUILTIN.parse(command.args).operands
    if not operands:
        return None
    if command.program == "eval":
        return Code(command, SHELL, joined_by(" ", operands), in_same_shell=True)
    if command.program == "trap":
        return Code(command, SHELL, operands[0]) if len(operands) > 1 else None
    script = disk.read(operands[0], command)
    return Code(command, SHELL, script, operands[1:] or None, in_same_shell=True)


def _given_to_shell(command: Command, disk: Disk) -> Code | None:
    flags, operands = _shell_arguments(command.args)
    if flags & {"n", "--help", "--version"}:  # `-n` only checks the syntax
        return None
    if "c" in flags:
        return Code(command, SHELL, operands[0], operands[2:]) if operands else None
    if operands and "s" not in flags:
        return Code(command, SHELL, disk.read(operands[0], command), operands[1:])
    return Code(command, SHELL, command.stdin, operands)


def _shell_arguments(args: tuple[Value, ...]) -> tuple[set[str], tuple[Value, ...]]:
    """Split a shell's arguments into flags and operands.

    Shells do not use getopt: `+x` undoes `-x`, and each `o` of a bundle takes a further word.
    """
    flags: set[str] = set()
    index = 0
    while index < len(args) and args[index].text.startswith(("-", "+")):
        option = args[index].text
        index += 1
        if option in ("-", "--"):
            break
        if option.startswith("--"):
            flags.add(option)
            if option in _VALUED_LONG_OPTIONS:
                index += 1
            continue
        flags |= set(option[1:])
        if option.startswith("+"):
            flags.discard("n")
        index += option.lower().count("o")
    return flags, args[index:]


def _given_to_interpreter(command: Command, interpreter: Interpreter, disk: Disk) -> Code | None:
    args = _without_subcommand(command)
    arguments = interpreter.options.parse(args)
    language, operands = interpreter.language, arguments.operands
    given = list(arguments.options)
    if pieces := arguments.values("--code"):
        if language == "python":  # what follows `-c` is the program's own
            is_first = "--idle" not in given[: given.index("--code")]
            return Code(command, language, pieces[0], operands) if is_first else None
        if language == "javascript" and pieces[0].text in ("-e", "--eval") and operands:
            pieces, operands = [operands[0]], operands[1:]
        return Code(command, language, joined_by("\n", pieces), operands)
    if "--idle" in given or (command.program == "bun" and not operands):
        return None
    if files := arguments.values("--file"):
        return Code(command, language, disk.read(files[0], command), operands)
    if interpreter.takes_code_as_operand:
        return Code(command, language, operands[0], operands[1:]) if operands else None
    if operands and not (arguments.separator == 0 and command.upstream):
        return Code(command, language, disk.read(operands[0], command), operands[1:])
    return Code(command, language, command.stdin, operands)


def _without_subcommand(command: Command) -> tuple[Value, ...]:
    """Return the arguments of bun or deno as node would take them."""
    if command.program not in ("bun", "deno") or not command.args:
        return command.args
    first, rest = command.args[0], command.args[1:]
    if first.text == "eval":
        return (replace(first, text="-e"), *(a for a in rest if not a.text.startswith("-")))
    return rest if first.text in ("run", "repl") else command.args
