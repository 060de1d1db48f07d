"""Programs that write, move and delete files."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from bouncer.core.effects import Act, Effect
from bouncer.core.effects.tools import FileTool, Tool, on_paths
from bouncer.core.shell.commands import Command, Value
from bouncer.core.shell.options import Options
from bouncer.core.shell.wrappers import wrapped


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
    return on_paths(act, arguments.operands, command)


_FIND_LEADING = ("-H", "-L", "-P", "-E", "-d", "-s", "-x")
_FIND_NARROWS = ("name", "path", "regex", "time", "min", "newer", "empty", "size", "user", "perm")


def _find(command: Command) -> Iterator[Effect]:
    args = [arg for arg in command.args if arg.text not in _FIND_LEADING]
    roots = list(takewhile(lambda arg: not arg.text.startswith(("-", "(", "!")), args))
    tests = [arg.text for arg in args[len(roots) :] if arg.text.startswith("-")]
    if "-delete" in _find_actions(args) or _runs_a_deleter(command):
        roots = roots or [Value(".", command.span)]
        yield from on_paths(Act.DELETE_FOUND, roots, command)
        if not any(test.endswith(_FIND_NARROWS) or test.startswith("-newer") for test in tests):
            yield from on_paths(Act.EMPTY_TREE, roots, command)


def _find_actions(args: list[Value]) -> set[str]:
    """Every word but the patterns: `-name -delete` deletes nothing."""
    words = [arg.text for arg in args]
    return {
        word
        for before, word in zip(["", *words], words, strict=False)
        if before not in ("-name", "-iname", "-path", "-ipath", "-regex", "-iregex")
    }


def _runs_a_deleter(command: Command) -> bool:
    return any(
        inner.program in ("rm", "shred", "unlink") or _runs_a_deleter(inner)
        for inner in wrapped(command)
    )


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
    landings = [
        Value(posixpath.join(destination.text, name), source.span, source.is_glob)
        for source in sources
        if (name := posixpath.basename(source.text.rstrip("/"))) not in ("", ".", "..")
    ]
    trees = program == "mv" or arguments.has("--recursive", "--archive")
    yield from on_paths(Act.WRITE, [destination], command)
    yield from on_paths(Act.WRITE_TREE if trees else Act.WRITE, landings, command)
    links = program == "ln" or (program == "cp" and arguments.has("--link", "--symbolic-link"))
    source_act = Act.MOVE if program == "mv" else Act.LINK_TO if links else Act.READ
    yield from on_paths(source_act, sources, command)


def _dd(command: Command) -> Iterator[Effect]:
    outputs = [
        replace(arg, text=arg.text[3:]) for arg in command.args if arg.text.startswith("of=")
    ]
    return on_paths(Act.WRITE_RAW, outputs, command)


_SED = Options("-i|-I|--in-place=? -e|--expression= -f|--file= -l|--line-length=")
_TAR = Options("-x|--get|--extract -C|--directory= -f|--file=")
_AFTER_FIRST = FileTool(operands=slice(1, None))
_IN_PLACE = FileTool(options=Options("-i=? -e= -E= -I= -M= -m="), only_with=("-i",))

TOOLS: dict[str, Tool] = {
    "rm": _rm,
    "find": _find,
    "dd": _dd,
    **dict.fromkeys(["cp", "install", "ln", "mv", "rsync"], _copy),
    **dict.fromkeys(["rmdir", "shred", "unlink"], FileTool(Act.DELETE)),
    **dict.fromkeys(["trash", "trash-put"], FileTool(Act.MOVE)),
    **dict.fromkeys(["chattr", "chmod", "mkdir", "mkfifo", "sponge", "tee"], FileTool()),
    **dict.fromkeys(["ed", "ex", "nano", "nvim", "vi", "vim"], FileTool()),
    **dict.fromkeys(["chgrp", "chown"], _AFTER_FIRST),
    **dict.fromkeys(["perl", "ruby"], _IN_PLACE),
    "curl": _output_to("-o|--output= -H= -d= -X= -u= -w= -A=", "--output"),
    "patch": FileTool(options=Options("-i|--input= -p="), never_with=("--dry-run",)),
    "sed": FileTool(options=_SED, only_with=("--in-place",)),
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
