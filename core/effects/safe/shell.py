"""The shell's builtins and variables, and wrappers whose command is checked on its own."""

import re
from collections.abc import Sequence

from bouncer.core.calls import UNKNOWN
from bouncer.core.effects.safe.checks import (
    Check,
    Only,
    always,
    not_read_only,
    spelled,
    table,
    why_unknown,
)
from bouncer.core.shell.commands import Value
from bouncer.core.util import lazy_regex

_HARMLESS_VARIABLE = lazy_regex.pattern(
    r"LC_[A-Z]+|LANG|LANGUAGE|TZ|TERM|COLUMNS|LINES|CI|NO_COLOR|FORCE_COLOR|CLICOLOR(?:_FORCE)?"
    r"|GH_REPO|GIT_OPTIONAL_LOCKS|GIT_TERMINAL_PROMPT|AWS_(?:DEFAULT_)?REGION"
)
_SWITCHED_OFF = lazy_regex.pattern(r"\w*PAGER=cat|(?:\w*PAGER|EDITOR|VISUAL|(?i:git)[^=]+)=")
# What is likely to be exported already, or steers the shell itself. zsh ties `path` to `PATH`.
_STEERING_VARIABLE = lazy_regex.pattern(
    r"(?i:\w*_proxy|npm_\w*)|(?:cd|f|module_)?path|IFS|ENV|PS\d|SHELL|VISUAL|BROWSER|TMPDIR|ZDOTDIR"
    r"|\w*(?:PATH|HOME|PAGER|EDITOR|CONFIG|OPTS|OPTIONS|FLAGS|COMMAND|NULLCMD|ASKPASS)\w*"
    r"|(?:BASH|LESS|GO|PYTHON|PERL|RUBY|RUST|GLOB|HIST|MAN|POSIX|EXEC)\w*"
    r"|(?:LD|DYLD|GIT|GH|XDG|SSH|NODE|PIP|UV|CARGO|DOCKER|HELM|AWS|TAR|TF|BOUNCER)_\w*"
)
_HIDDEN_COMMAND = lazy_regex.pattern(r"\$\(|`")  # arithmetic runs the one in `a[$(...)]`


def why_unsafe_variable(name: str, value: str, *, is_exported: bool) -> str | None:
    """Return why setting this variable could change what runs, or None."""
    if _HIDDEN_COMMAND.search(value):
        return f"the value of `{name}` holds a command"
    if _HARMLESS_VARIABLE.fullmatch(name) or _SWITCHED_OFF.fullmatch(f"{name}={value}"):
        return None
    if not name.isidentifier():
        return "it sets a variable whose name is not plain"
    if is_exported or _STEERING_VARIABLE.fullmatch(name[:200]):
        return f"setting `{name}` can change what a command does"
    return None


def _declares(name: str, args: Sequence[Value]) -> str | None:
    if not args or args[0].text.startswith(("-", "+")):
        return not_read_only(name)
    for variable, _, value in (arg.text.partition("=") for arg in args):
        if reason := why_unsafe_variable(variable, value, is_exported=name == "export"):
            return reason
    return None


_READ = Only("-r -s -d= -n= -N= -p= -t= -u=")


def _read(name: str, args: Sequence[Value]) -> str | None:
    variables = _READ.parse(args).operands
    return _READ(name, args) or (_declares(name, variables) if variables else None)


def _printf(name: str, args: Sequence[Value]) -> str | None:
    """Refuse `-v` and `%n`, which set variables."""
    template = args[0].text if args else ""
    if template.startswith("-v") or UNKNOWN in template or re.search(r"%[-\d.]*n", template):
        return f"`{name}` may set a variable here"
    return None


def _test(name: str, args: Sequence[Value]) -> str | None:
    """Refuse `-v`, which evaluates an array's subscript."""
    return not_read_only(f"{name} -v") if any(arg.text == "-v" for arg in args) else None


def _wrapper(declared: str = "", own_operands: int = 0) -> Check:
    """Build a check of a wrapper's own words. The command that it runs is checked on its own."""
    options = Only(declared, in_order=True)

    def check(name: str, args: Sequence[Value]) -> str | None:
        inner = options.parse(args).operands[own_operands:]
        return options(name, args[: len(args) - len(inner)])

    return check


_ENV = _wrapper("-i|--ignore-environment -u|--unset= -C|--chdir=")


def _env(name: str, args: Sequence[Value]) -> str | None:
    if all("=" in arg.text or arg.text.startswith("-") for arg in args):
        return "`env` prints every variable, secrets included"
    return _ENV(name, args) or why_unknown(name, [arg for arg in args if "=" in arg.text])


def _inline_shell(name: str, args: Sequence[Value]) -> str | None:
    """Accept only `sh -c TEXT`, whose commands are on the line and are checked there.

    Those of a script or a start-up file are not.
    """
    flags = " ".join(arg.text for arg in args[:-1])
    if not re.fullmatch(r"(?:-[eux]+ |-[eux]*o pipefail )*-[eux]*c", flags):
        return not_read_only(name)
    if UNKNOWN in args[-1].text or args[-1].is_glob or args[-1].text.startswith(("-", "+")):
        return f"the text that `{name}` runs is not known"
    return None


CHECKS = table(
    {
        ": break cd continue dirs echo exit false popd pushd pwd return shift true type": always,
        "[ test": _test,
        "printf": _printf,
        "read": _read,
        "export local readonly unset": _declares,
        "set": spelled(
            r"(?:[-+][eEuxf]*(?:[eEuxf]|o (?:pipefail|errexit|nounset|xtrace))(?: |$))+"
        ),
        "wait": Only(operands=r"[%\d ]*"),
        "bash dash sh": _inline_shell,
        "command": _wrapper("-p -v -V"),
        "env": _env,
        "nice": _wrapper("-n|--adjustment="),
        "stdbuf": _wrapper("-i|--input= -o|--output= -e|--error="),
        "time": _wrapper("-p -l -v|--verbose -f|--format="),
        "gtimeout timeout": _wrapper("-k|--kill-after= -s|--signal= --foreground", own_operands=1),
        "xargs": _wrapper(
            "-0|--null -r|--no-run-if-empty -t|--verbose -d|--delimiter= -I= -L= -n|--max-args="
            " -P|--max-procs="
        ),
    }
)
