"""Programs that can run a command as a side job, as `tar --to-command` and `rg --pre` do."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from bouncer.core.calls import UNKNOWN
from bouncer.core.shell.commands import Command, Value
from bouncer.core.shell.evaluation.disk import STDIN_PATHS
from bouncer.core.shell.options import Options
from bouncer.core.shell.runners import sed
from bouncer.core.shell.runners.wrappers import shell_for

_PYTHON = Options("-W= -X= --check-hash-based-pycs=", in_order=True)
_UV_SCRIPT = re.compile(r"-|.*\.py", re.DOTALL)
_RECIPE = re.compile(r"(?m)^(?:\t|[^\t\n:]+:[^;\n]*;)[ @+-]*(.+)")
_MAKE_VARIABLE = re.compile(r"(?<!\$)\$(?:\([^()]*\)|[@<^*])")
_APPLE_SHELL = re.compile(r'(?i)\b(?:do (?:shell )?script|write text) "((?:[^"\\]|\\.)++)"')
_GNU_TOOLS = """
    gbase64 gchgrp gchmod gchown gcp gcut gdd ghead ginstall gln gmkdir gmv gsort gtac gtail gtee
    gtouch gtruncate gunlink
""".split()  # noqa: SIM905
_NODE_MANAGER = Options("-C|--dir|--cwd= -F|--filter= -[rsw]", in_order=True)
# What pnpm, yarn and bun are commonly asked to run by name, in place of a subcommand.
_INSTALLED_TOOLS = re.compile(
    "cdk|changeset|del|drizzle-kit|firebase|knex|lerna|mikro-orm|netlify|node|prisma"
    "|rimraf|sequelize|sequelize-cli|serverless|shx|sst|supabase|ts-node|tsx|typeorm|vercel|vsce|wrangler"
)


@dataclass(frozen=True)
class CodeOption:
    """A program that runs the value of its option last named `--code` as shell text."""

    options: Options
    pattern: str = "(.+)"
    """A regex for the values that hold shell text. Its group is that text."""
    in_operands: bool = False
    """Its operands may hold shell text too."""
    is_remote: bool = False

    def __call__(self, command: Command) -> Iterator[Command]:
        arguments = self.options.parse(command.args)
        operands = arguments.operands if self.in_operands else ()
        for value in (*arguments.values("--code"), *operands):
            if text := re.fullmatch(self.pattern, value.text, re.DOTALL | re.IGNORECASE):
                shell = replace(shell_for(command, replace(value, text=text[1])), stdin=None)
                if self.is_remote:
                    shell = replace(shell, host=command.program, cwd=UNKNOWN, redirects=())
                yield shell


def _preprocessor(command: Command) -> Iterator[Command]:
    """Yield the `x` of `rg --pre x`, which runs on each file that is searched."""
    arguments = Options("--pre= --pre-glob= --hostname-bin= -e= -g= -t=").parse(command.args)
    for program in (*arguments.values("--pre"), *arguments.values("--hostname-bin")):
        if program.text:
            file = Value(UNKNOWN, program.span, producers=(command,))
            yield shell_for(command, replace(program, text=program.text + ' "$1"'), file)


def _python_module(command: Command) -> Iterator[Command]:
    """Read `python -m twine upload` as `twine upload`."""
    for index, arg in enumerate(command.args):
        if module := re.fullmatch(r"-[bBdEiIOPqsSuv]*m(.*)", arg.text):
            if not _PYTHON.parse(command.args[:index]).operands:
                name = (replace(arg, text=module[1]),) if module[1] else ()
                yield command.running((*name, *command.args[index + 1 :]))
            return


def _uv_script(command: Command) -> Iterator[Command]:
    """Read `uv run x.py` as `python x.py`."""
    texts = [arg.text for arg in command.args]
    scripts = [at for at, text in enumerate(texts) if _UV_SCRIPT.fullmatch(text)]
    if scripts and [text for text in texts[: scripts[0]] if text[:1] != "-"] == ["run"]:
        yield command.implying("python", *command.args[scripts[0] :])


def _installed_tool(command: Command) -> Iterator[Command]:
    """Read `yarn prisma migrate` as `prisma migrate`."""
    for arguments in _NODE_MANAGER.readings(command.args):
        words = arguments.operands
        if words and words[0].text == "workspace":
            words = words[2:]
        if words and words[0].text == "run":
            words = words[1:]
        if words and _INSTALLED_TOOLS.fullmatch(words[0].text):
            yield command.running(words)
            return


def _hub(command: Command) -> Iterator[Command]:
    """Read `hub ARGS` as `git ARGS`, since hub passes what it does not know on to git."""
    yield command.implying("git", *command.args)


def _gnu_tool(command: Command) -> Iterator[Command]:
    """Read `gmv ARGS` as `mv ARGS`. Homebrew installs GNU's tools under such names."""
    yield command.implying(command.program[1:], *command.args)


def _apple_script(command: Command) -> Iterator[Command]:
    """Yield the shell text that a script gives to `do shell script`, or types into a terminal."""
    for script in filter(None, (*command.args, command.stdin)):
        for quoted in _APPLE_SHELL.findall(script.text):
            text = re.sub(r'\\(["\\])', r"\1", quoted)
            yield replace(shell_for(command, replace(script, text=text)), stdin=None)


def _rimraf(command: Command) -> Iterator[Command]:
    """Read `rimraf PATHS` as `rm -r PATHS`. It expands globs by itself."""
    paths = Options().parse(command.args).operands
    if paths:
        yield command.implying("rm", "-r", *(replace(p, is_glob="*" in p.text) for p in paths))


def _at(command: Command) -> Iterator[Command]:
    """Yield the shell to which `at` gives its input."""
    if command.stdin:
        yield command.implying("sh").detached()


def _recipes(command: Command) -> Iterator[Command]:
    """Yield the recipes of a makefile that `make -f -` takes from its input."""
    files = Options("-f|--makefile|--file=").parse(command.args).values("--file")
    if command.stdin and any(file.text in STDIN_PATHS for file in files):
        for recipe in _RECIPE.findall(command.stdin.text):
            text = _MAKE_VARIABLE.sub(UNKNOWN, recipe).replace("$$", "$")
            yield replace(shell_for(command, replace(command.stdin, text=text)), stdin=None)


_SSH_COMMANDS = r"(?:Proxy|Local|KnownHosts)Command[= ]+(.+)"

RUNNERS: dict[str, Callable[[Command], Iterator[Command]]] = {
    **dict.fromkeys(["at", "batch"], _at),
    **dict.fromkeys(_GNU_TOOLS, _gnu_tool),
    **dict.fromkeys(["bun", "pnpm", "yarn"], _installed_tool),
    **dict.fromkeys(["python", "pypy", "py"], _python_module),
    **dict.fromkeys(["rimraf", "del-cli"], _rimraf),
    **dict.fromkeys(["scp", "sftp", "ssh"], CodeOption(Options("-o|--code="), _SSH_COMMANDS)),
    **dict.fromkeys(["fly", "flyctl"], CodeOption(Options("-C|--command|--code="), is_remote=True)),
    **dict.fromkeys(
        ["gtar", "tar"],
        CodeOption(
            Options("--to-command|--checkpoint-action|-I|--use-compress-program|--code= -f= -C="),
            "(?:exec=)?(.+)",
        ),
    ),
    **dict.fromkeys(
        ["ex", "nvim", "vi", "vim"],
        CodeOption(Options("-c|--cmd|--code="), r"[+: ]*(?:silent!? +)?!(.+)", in_operands=True),
    ),
    **dict.fromkeys(["gsed", "sed"], sed.run_by),
    "ansible": CodeOption(Options("-a|--args|--code= -m= -i= -u= -e= -l="), is_remote=True),
    "concurrently": CodeOption(
        Options("-n|--names= -c|--prefix-colors= -p= -s="), in_operands=True
    ),
    "expect": CodeOption(Options("-c|--code="), r"\s*(?:spawn|exec|system) ([^;\n]+).*"),
    "gdb": CodeOption(Options("-ex|--ex|--eval-command|--code= -batch"), r"\s*(?:shell |!)(.+)"),
    "hyperfine": CodeOption(
        Options(
            "-p|-s|-c|--prepare|--setup|--cleanup|--conclude|--code= -w|--warmup= -r|--runs="
            " -n|--command-name= -S|--shell= --export-json= --export-markdown= --export-csv="
        ),
        in_operands=True,
    ),
    "hub": _hub,
    "make": _recipes,
    "man": CodeOption(Options("-P|--pager|--code=")),
    "nodemon": CodeOption(Options("-x|--exec|--code= -e= -w= -i=")),
    "osascript": _apple_script,
    "psql": CodeOption(Options("-c|--command|--code="), r"\s*\\!(.+)"),
    "rg": _preprocessor,
    "rsync": CodeOption(Options("-e|--rsh|--code= -f=")),
    "sqlite3": CodeOption(Options("-cmd|--code="), r"\.(?:shell|system) (.+)", in_operands=True),
    "su": CodeOption(Options("-c|--command|--code= -s= -g=")),
    "uv": _uv_script,
    "vagrant": CodeOption(Options("-c|--command|--code="), is_remote=True),
    "zip": CodeOption(Options("-TT|--unzip-command|--code=")),
}
