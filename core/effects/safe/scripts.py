"""sed and awk, whose scripts can write files and run commands."""

from collections.abc import Sequence

from bouncer.core.effects.safe.checks import Only
from bouncer.core.shell.commands import Value
from bouncer.core.util import lazy_regex

_SED = Only(
    "-n|--quiet|--silent -E|-r|--regexp-extended -e|--expression= -s|--separate -u|--unbuffered"
    " -z|--null-data --posix --sandbox --version"
)
# seds disagree on whether a delimiter inside brackets ends the pattern, so none may be there.
_PATTERN = r"(?:\\.|\[\^?+\]?+(?:\[:\w+:\]|(?!{0}|\[[:.=]|\\\])[^\]\n])*+\]|(?!{0})[^\\\[\n])*+"
_ADDRESS = rf"(?:\d+(?:~\d+)?|\$|[+~]\d+|/{_PATTERN.format('/')}/[IM]*)"
_SUBSTITUTION = (
    rf"s(?P<mark>[/|#,:@!%~]){_PATTERN.format('(?P=mark)')}(?P=mark)"
    r"(?:\\.|(?!(?P=mark))[^\\\n])*+(?P=mark)[gpiImM\d]*"
)
_SED_COMMAND = lazy_regex.pattern(
    rf"[\s;]*+(?:{_ADDRESS}(?: *, *{_ADDRESS})?)? *+!? *+"
    rf"(?:\{{|(?:{_SUBSTITUTION}|[}}=dDgGhHlnNpPxz]|[qQ]\d*) *(?=[;\n}}]|\Z))[\s;]*+"
)


def sed(name: str, args: Sequence[Value]) -> str | None:
    """Accept sed if every command of its script only prints."""
    if reason := _SED(name, args):
        return reason
    arguments = _SED.parse(args)
    # BSD's sed takes its first operand for the script even when `-e` comes after it.
    first = [arg for arg in arguments.operands[:1] if not _follows_an_expression(arg, args)]
    if all(_only_prints(script.text) for script in (*first, *arguments.values("--expression"))):
        return None
    return f"the script of `{name}` may write or run something"


def _follows_an_expression(operand: Value, args: Sequence[Value]) -> bool:
    return _SED.parse(args[: args.index(operand)]).has("--expression")


def _only_prints(script: str) -> bool:
    at = 0
    while command := _SED_COMMAND.match(script, at):
        at = command.end()
    return at == len(script)


_AWK = Only("-F|--field-separator= -v|--assign= --posix --version")
_AWK_ESCAPES = lazy_regex.pattern(r"system|getline|extension|@|/inet|\\\n")


def awk(name: str, args: Sequence[Value]) -> str | None:
    """Accept awk if its program cannot write or run anything.

    Strings are not told from code, so a `>` or `|` anywhere after a `print` counts.
    """
    if reason := _AWK(name, args):
        return reason
    program = next(iter(_AWK.parse(args).words), "")
    after_print = program.partition("print")[2].replace("||", "")
    if _AWK_ESCAPES.search(program) or ">" in after_print or "|" in after_print:
        return f"the script of `{name}` may write or run something"
    return None
