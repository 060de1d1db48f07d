"""Programs that write and delete files, or change who may use them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bouncer.core.effects import Act, Effect
from bouncer.core.effects.finders import on_operands
from bouncer.core.effects.tools import FileTool, Tool, on_paths
from bouncer.core.shell.commands import Command, Value
from bouncer.core.shell.options import Options
from bouncer.core.shell.runners.sed import SED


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


RM = Options("-R|-r|--recursive -f|--force --interactive=? --preserve-root=?")


def _rm(command: Command) -> Iterator[Effect]:
    arguments = RM.parse(command.args)
    is_recursive = arguments.has("--recursive") or command.program in ("rimraf", "del-cli")
    act = Act.DELETE_TREE if is_recursive else Act.DELETE
    return on_operands(act, Act.DELETE_FOUND, arguments.operands, command)


_SHRED = Options("-n|--iterations= -s|--size= --random-source= --remove=?")
_TRUNCATE = Options("-r|--reference= -s|--size=")


def _wipe(command: Command) -> Iterator[Effect]:
    arguments = (_TRUNCATE if command.program == "truncate" else _SHRED).parse(command.args)
    only_grows = any(size.text.startswith(("+", ">", "%")) for size in arguments.values("--size"))
    act = Act.WRITE if only_grows else Act.WIPE
    return on_operands(act, Act.DELETE_FOUND, arguments.operands, command)


def _gio(command: Command) -> Iterator[Effect]:
    operands = Options().parse(command.args).operands
    if operands and (act := {"trash": Act.TRASH, "remove": Act.DELETE}.get(operands[0].text)):
        yield from on_paths(act, operands[1:], command)


_ACCESS = Options("-R|--recursive --reference= --from=")
_ACL = Options("-R|--recursive -m|--modify= -x|--remove= -M= -X= --set=")
_MODE_LIKE_AN_OPTION = re.compile(r"-[rwxXst]+(?:,\S+)?")
_OPEN_TO_ALL = re.compile(r"[0-7]{0,3}[0-7]{2}[2367]|(?:.*,)?[ug]*[ao][ugoa]*[+=][rxXst]*w.*")


def _change_access(command: Command) -> Iterator[Effect]:
    """chmod, chown, chgrp, chattr and setfacl: what to set, then the paths."""
    args = [arg for arg in command.args if not _MODE_LIKE_AN_OPTION.fullmatch(arg.text)]
    is_acl = command.program == "setfacl"
    arguments = _ACL.parse(command.args) if is_acl else _ACCESS.parse(args)
    paths = arguments.operands
    if paths and not (is_acl or arguments.has("--reference") or len(args) < len(command.args)):
        setting, paths = paths[0].text, paths[1:]
        if command.program == "chmod" and _OPEN_TO_ALL.fullmatch(setting):
            yield from on_paths(Act.OPEN_TO_ALL, paths, command)
    act = Act.CHANGE_TREE_ACCESS if arguments.has("--recursive") else Act.CHANGE_ACCESS
    yield from on_operands(act, Act.CHANGE_TREE_ACCESS, paths, command)


def _dd(command: Command) -> Iterator[Effect]:
    for prefix, act in (("if=", Act.READ), ("of=", Act.WRITE_RAW)):
        paths = [replace(a, text=a.text[3:]) for a in command.args if a.text.startswith(prefix)]
        yield from on_paths(act, paths, command)


def _sed(command: Command) -> Iterator[Effect]:
    arguments = SED.parse(command.args)
    operands = [operand for operand in arguments.operands if operand.text]  # BSD's `-i ''`
    paths = operands if arguments.has("--expression", "--file") else operands[1:]
    if arguments.has("--in-place"):
        return on_operands(Act.WRITE, Act.WRITE, paths, command)
    return on_operands(Act.READ, Act.READ_TREE, paths, command)


_IN_PLACE = Options("-i=? -e= -E= -I= -M= -m=")


def _edit_in_place(command: Command) -> Iterator[Effect]:
    """perl and ruby, whose operands after a one-liner are its input."""
    arguments = _IN_PLACE.parse(command.args)
    if arguments.has("-i"):
        yield from on_paths(Act.WRITE, arguments.operands, command)
    elif arguments.has("-n", "-p"):
        yield from on_paths(Act.READ, arguments.operands, command)


_CURL = Options(
    "-o|-D|-c|--output-dir|--dump-header|--cookie-jar|--output= -O|--remote-name"
    " -H= -d= -X= -u= -w= -A="
)
_WGET = Options("-O|-P|-o|--directory-prefix|--output-document= --spider --header= -U=")


def _curl(command: Command) -> Iterator[Effect]:
    arguments = _CURL.parse(command.args)
    here = [Value(".", command.span)] * arguments.has("--remote-name")
    return _downloads(arguments.values("--output") or here, command)


def _wget(command: Command) -> Iterator[Effect]:
    arguments = _WGET.parse(command.args)
    here = [Value(".", command.span)] * (not arguments.has("--spider"))
    return _downloads(arguments.values("--output-document") or here, command)


def _downloads(outputs: list[Value], command: Command) -> Iterator[Effect]:
    return on_paths(Act.WRITE, [output for output in outputs if output.text != "-"], command)


_SQLITE = Options("-readonly -cmd= -init= -separator=")
_QUERY = re.compile(r"(?i)\s*(?:select|explain|\.(?:tables|schema|dump|indexes))\b[^;]*;?\s*")


def _sqlite(command: Command) -> Iterator[Effect]:
    arguments = _SQLITE.parse(command.args)
    statements = arguments.words[1:] if not arguments.has("-cmd", "-init") else ()
    is_query = bool(statements) and all(map(_QUERY.fullmatch, statements))
    act = Act.READ if is_query or arguments.has("-readonly") else Act.WRITE
    return on_paths(act, arguments.operands[:1], command)


TOOLS: dict[str, Tool] = {
    **dict.fromkeys(["del-cli", "grm", "rimraf", "rm", "srm", "unlink"], _rm),
    "rmdir": FileTool(),  # it removes only what is empty
    **dict.fromkeys(["gshred", "shred", "truncate", "wipe"], _wipe),
    **dict.fromkeys(["gvfs-trash", "rip", "rmtrash", "trash", "trash-put"], FileTool(Act.TRASH)),
    "gio": _gio,
    **dict.fromkeys(["chattr", "chgrp", "chmod", "chown", "setfacl"], _change_access),
    "mkdir": FileTool(Act.MAKE_FOLDER, Options("-m|--mode=")),
    **dict.fromkeys(["mkfifo", "sponge", "tee"], FileTool()),
    **dict.fromkeys(["ed", "emacs", "ex", "nano", "nvim", "vi", "vim"], FileTool()),
    **dict.fromkeys(["perl", "ruby"], _edit_in_place),
    **dict.fromkeys(["gsed", "sed"], _sed),
    "curl": _curl,
    "dd": _dd,
    "patch": FileTool(options=Options("-i|--input= -p="), never_with=("--dry-run",)),
    "sort": _output_to("-o|--output= -k= -t=", "--output"),
    "sqlite3": _sqlite,
    "touch": FileTool(options=Options("-r|--reference= -d|--date= -t=")),
    "wget": _wget,
    "yq": FileTool(options=Options("-i|--inplace"), only_with=("--inplace",)),
}
