"""Programs that write, move and delete files."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, pairwise, takewhile

from bouncer.core.effects import Act, Effect
from bouncer.core.effects.tools import FileTool, Tool, on_paths
from bouncer.core.shell.commands import Command, Value, origins
from bouncer.core.shell.options import Options


def redirects(command: Command) -> Iterator[Effect]:
    for redirect in command.redirects:
        duplicates = redirect.operator.endswith("&") and not redirect.target.text.strip(
            "-0123456789"
        )
        if not (redirect.is_heredoc or duplicates):
            act = Act.WRITE if ">" in redirect.operator else Act.READ
            yield from on_paths(act, [redirect.target], command)


def _output_to(declared: str, *options: str) -> FileTool:
    return FileTool(options=Options(declared), operands=slice(0), output_options=options)


_RM = Options("-R|-r|--recursive -f|--force --interactive=? --preserve-root=?")


def _rm(command: Command) -> Iterator[Effect]:
    arguments = _RM.parse(command.args)
    act = Act.DELETE_TREE if arguments.has("--recursive") else Act.DELETE
    yield from on_paths(act, arguments.operands, command)
    for origin in origins(arguments.operands):
        if origin.program == "find":
            yield from on_paths(Act.DELETE_FOUND, _find_roots(origin), origin)


_FIND_LEADING = ("-H", "-L", "-P", "-E", "-d", "-s", "-x")
_FIND_PATTERNS = ("-name", "-iname", "-path", "-ipath", "-regex", "-iregex")
# An expression that leaves next to nothing out, and then deletes.
_FIND_EVERYTHING = re.compile(
    r"(?:(?:-depth|-xdev|-mount|-print|-type [fd]|-m(?:in|ax)depth \d+) )*"
    r"(?:-delete|-exec(?:dir)? (?:\S*/)?rm )"
)


def _find(command: Command) -> Iterator[Effect]:
    words = [arg.text for arg in command.args if arg.text not in _FIND_LEADING]
    expression = list(dropwhile(_is_find_root, words))
    if any(b == "-delete" and a not in _FIND_PATTERNS for a, b in pairwise(["", *expression])):
        yield from on_paths(Act.DELETE_FOUND, _find_roots(command), command)
    if _FIND_EVERYTHING.match(" ".join(expression)):
        yield from on_paths(Act.EMPTY_TREE, _find_roots(command), command)


def _find_roots(command: Command) -> list[Value]:
    args = (arg for arg in command.args if arg.text not in _FIND_LEADING)
    return list(takewhile(lambda arg: _is_find_root(arg.text), args)) or [Value(".", command.span)]


def _is_find_root(word: str) -> bool:
    return not word.startswith(("-", "(", "!"))


_COPY = Options(
    "-R|-r|--recursive -a|--archive -t|--target-directory= -T|--no-target-directory"
    " -S|--suffix= -l|--link -s|--symbolic-link"
)
_INSTALL = Options("-t|--target-directory= -m|--mode= -o|--owner= -g|--group= -S|--suffix=")
_RSYNC = Options(
    "-r|--recursive -a|--archive -n|--dry-run -e|--rsh= -f|--filter= --exclude= --include="
    " --exclude-from= --include-from= --files-from="
)


def _copy(command: Command) -> Iterator[Effect]:
    """cp, mv, ln, install and rsync: sources, then a destination that may be a folder."""
    program = command.program
    arguments = {"install": _INSTALL, "rsync": _RSYNC}.get(program, _COPY).parse(command.args)
    folders = arguments.values("--target-directory")
    sources = list(arguments.operands)
    if arguments.has("--dry-run") or not sources or (len(sources) == 1 and not folders):
        return
    destination = folders[-1] if folders else sources.pop()
    trees = program == "mv" or arguments.has("--recursive", "--archive")
    yield from on_paths(Act.WRITE, [destination], command)
    for source in sources:
        name = posixpath.basename(source.text if program == "rsync" else source.text.rstrip("/"))
        if name in ("", ".", "..") or arguments.has("--no-target-directory"):
            name, act = "", Act.COPY_INTO
        else:
            act = Act.COPY_INTO if source.is_glob else Act.WRITE_TREE if trees else Act.WRITE
        landing = replace(source, text=posixpath.join(destination.text, name))
        yield from on_paths(act, [landing], command)
    links = program == "ln" or (program == "cp" and arguments.has("--link", "--symbolic-link"))
    source_act = Act.MOVE if program == "mv" else Act.LINK_TO if links else Act.READ
    yield from on_paths(source_act, sources, command)


def _dd(command: Command) -> Iterator[Effect]:
    outputs = [
        replace(arg, text=arg.text[3:]) for arg in command.args if arg.text.startswith("of=")
    ]
    return on_paths(Act.WRITE_RAW, outputs, command)


def _sed(command: Command) -> Iterator[Effect]:
    arguments = _SED.parse(command.args)
    if arguments.has("--in-place"):
        operands = [operand for operand in arguments.operands if operand.text]  # BSD's `-i ''`
        has_script = arguments.has("--expression", "--file")
        yield from on_paths(Act.WRITE, operands if has_script else operands[1:], command)


_SED = Options("-i|-I|--in-place=? -e|--expression= -f|--file= -l|--line-length=")
_TAR = Options("-x|--get|--extract -C|--directory= -f|--file=")
_AFTER_FIRST = FileTool(operands=slice(1, None))
_IN_PLACE = FileTool(options=Options("-i=? -e= -E= -I= -M= -m="), only_with=("-i",))

TOOLS: dict[str, Tool] = {
    "rm": _rm,
    "find": _find,
    "dd": _dd,
    **dict.fromkeys(["cp", "install", "ln", "mv", "rsync"], _copy),
    **dict.fromkeys(["shred", "unlink"], _rm),
    "rmdir": FileTool(Act.DELETE),
    **dict.fromkeys(["trash", "trash-put"], FileTool(Act.MOVE)),
    **dict.fromkeys(["chattr", "chmod", "mkdir", "mkfifo", "sponge", "tee"], FileTool()),
    **dict.fromkeys(["ed", "ex", "nano", "nvim", "vi", "vim"], FileTool()),
    **dict.fromkeys(["chgrp", "chown"], _AFTER_FIRST),
    **dict.fromkeys(["perl", "ruby"], _IN_PLACE),
    "curl": _output_to("-o|--output= -H= -d= -X= -u= -w= -A=", "--output"),
    "patch": FileTool(options=Options("-i|--input= -p="), never_with=("--dry-run",)),
    "sed": _sed,
    "sort": _output_to("-o|--output= -k= -t=", "--output"),
    "sqlite3": FileTool(
        options=Options("-readonly -cmd= -init= -separator="),
        operands=slice(1),
        never_with=("-readonly",),
    ),
    "tar": FileTool(
        options=_TAR, operands=slice(0), only_with=("--extract",), output_options=("--directory",)
    ),
    "touch": FileTool(options=Options("-r|--reference= -d|--date= -t=")),
    "truncate": FileTool(options=Options("-r|--reference= -s|--size=")),
    "unzip": _output_to("-d=", "-d"),
    "wget": _output_to(
        "-O|--output-document= -P|--directory-prefix=", "--output-document", "--directory-prefix"
    ),
    "yq": FileTool(options=Options("-i|--inplace"), only_with=("--inplace",)),
}
