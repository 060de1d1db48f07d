"""Programs whose job is another, but which run a command that an option or an operand holds."""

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
_NODE_MANAGER = Options("-C|--dir|--cwd= -F|--filter=", in_order=True)
# What pnpm, yarn and bun are commonly asked to run by name, in place of a subcommand.
_INSTALLED_TOOLS = re.compile(
    "cdk|changeset|del|drizzle-kit|firebase|knex|lerna|mikro-orm|netlify|node|prisma"
    "|rimraf|sequelize|sequelize-cli|serverless|shx|sst|supabase|ts-node|tsx|typeorm|vercel|vsce|wrangler"
)


@dataclass(frozen=True)
class Hook:
    """Shell text is the value of the option last named `--code`, or every operand."""

    options: Options
    pattern: str = "(.+)"
    """Which values hold shell text, and in its group, which part."""
    in_operands: bool = False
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
    """`rg --pre x` runs `x` on each file that it searches."""
    arguments = Options("--pre= --pre-glob= --hostname-bin= -e= -g= -t=").parse(command.args)
    for program in (*arguments.values("--pre"), *arguments.values("--hostname-bin")):
        if program.text:
            file = Value(UNKNOWN, program.span, producers=(command,))
            yield shell_for(command, replace(program, text=program.text + ' "$1"'), file)


def _python_module(command: Command) -> Iterator[Command]:
    """`python -m twine upload` is `twine upload`."""
    for index, arg in enumerate(command.args):
        if module := re.fullmatch(r"-[bBdEiIOPqsSuv]*m(.*)", arg.text):
            if not _PYTHON.parse(command.args[:index]).operands:
                name = (replace(arg, text=module[1]),) if module[1] else ()
                yield command.running((*name, *command.args[index + 1 :]))
            return


def _uv_script(command: Command) -> Iterator[Command]:
    """`uv run x.py` is `python x.py`."""
    texts = [arg.text for arg in command.args]
    scripts = [at for at, text in enumerate(texts) if _UV_SCRIPT.fullmatch(text)]
    if scripts and [text for text in texts[: scripts[0]] if text[:1] != "-"] == ["run"]:
        yield command.implying("python", *command.args[scripts[0] :])


def _installed_tool(command: Command) -> Iterator[Command]:
    """`yarn prisma migrate` is `prisma migrate`."""
    words = _NODE_MANAGER.parse(command.args).operands
    words = words[2:] if words and words[0].text == "workspace" else words
    words = words[1:] if words and words[0].text == "run" else words
    if words and _INSTALLED_TOOLS.fullmatch(words[0].text):
        yield command.running(words)


def _hub(command: Command) -> Iterator[Command]:
    """hub passes what it does not know on to git."""
    yield command.implying("git", *command.args)


def _rimraf(command: Command) -> Iterator[Command]:
    paths = Options().parse(command.args).operands
    if paths:
        yield command.implying("rm", "-r", *(replace(p, is_glob="*" in p.text) for p in paths))


def _later(command: Command) -> Iterator[Command]:
    """`at` gives its input to a shell."""
    if command.stdin:
        yield command.implying("sh")


def _recipes(command: Command) -> Iterator[Command]:
    """`make -f -` takes its makefile from its input."""
    files = Options("-f|--makefile|--file=").parse(command.args).values("--file")
    if command.stdin and any(file.text in STDIN_PATHS for file in files):
        for recipe in _RECIPE.findall(command.stdin.text):
            text = _MAKE_VARIABLE.sub(UNKNOWN, recipe).replace("$$", "$")
            yield replace(shell_for(command, replace(command.stdin, text=text)), stdin=None)


_SSH_COMMANDS = r"(?:Proxy|Local|KnownHosts)Command[= ]+(.+)"

RUNNERS: dict[str, Callable[[Command], Iterator[Command]]] = {
    **dict.fromkeys(["at", "batch"], _later),
    **dict.fromkeys(["bun", "pnpm", "yarn"], _installed_tool),
    **dict.fromkeys(["python", "pypy", "py"], _python_module),
    **dict.fromkeys(["rimraf", "del-cli"], _rimraf),
    **dict.fromkeys(["scp", "sftp", "ssh"], Hook(Options("-o|--code="), _SSH_COMMANDS)),
    **dict.fromkeys(["fly", "flyctl"], Hook(Options("-C|--command|--code="), is_remote=True)),
    **dict.fromkeys(
        ["gtar", "tar"],
        Hook(
            Options("--to-command|--checkpoint-action|-I|--use-compress-program|--code= -f= -C="),
            "(?:exec=)?(.+)",
        ),
    ),
    **dict.fromkeys(
        ["ex", "nvim", "vi", "vim"],
        Hook(Options("-c|--cmd|--code="), r"[+: ]*(?:silent!? +)?!(.+)", in_operands=True),
    ),
    **dict.fromkeys(["gsed", "sed"], sed.run_by),
    "ansible": Hook(Options("-a|--args|--code= -m= -i= -u= -e= -l="), is_remote=True),
    "concurrently": Hook(Options("-n|--names= -c|--prefix-colors= -p= -s="), in_operands=True),
    "expect": Hook(Options("-c|--code="), r"\s*(?:spawn|exec|system) ([^;\n]+).*"),
    "gdb": Hook(Options("-ex|--ex|--eval-command|--code= -batch"), r"\s*(?:shell |!)(.+)"),
    "hyperfine": Hook(
        Options(
            "-p|-s|-c|--prepare|--setup|--cleanup|--conclude|--code= -w|--warmup= -r|--runs="
            " -n|--command-name= -S|--shell= --export-json= --export-markdown= --export-csv="
        ),
        in_operands=True,
    ),
    "hub": _hub,
    "make": _recipes,
    "man": Hook(Options("-P|--pager|--code=")),
    "nodemon": Hook(Options("-x|--exec|--code= -e= -w= -i=")),
    "psql": Hook(Options("-c|--command|--code="), r"\s*\\!(.+)"),
    "rg": _preprocessor,
    "rsync": Hook(Options("-e|--rsh|--code= -f=")),
    "sqlite3": Hook(Options("-cmd|--code="), r"\.(?:shell|system) (.+)", in_operands=True),
    "su": Hook(Options("-c|--command|--code= -s= -g=")),
    "uv": _uv_script,
    "vagrant": Hook(Options("-c|--command|--code="), is_remote=True),
    "zip": Hook(Options("-TT|--unzip-command|--code=")),
}
