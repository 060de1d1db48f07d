"""The grammar of `cp` and of the programs that also take sources and then a destination."""

from dataclasses import dataclass

from bouncer.core.shell.commands import Command, Value
from bouncer.core.shell.options import Arguments, Options

_TARGET = "-t|--target-directory= -S|--suffix="
# Only the long spelling of `-u` takes a value: `-ur` is two options.
_CP = Options(
    f"{_TARGET} -T|--no-target-directory -R|-r|--recursive -a|--archive -l|--link"
    " -s|--symbolic-link -n|--no-clobber -i|--interactive -u --update=? --no-preserve= --sparse="
)
_OPTIONS = {
    **dict.fromkeys(["cp", "ln", "mv"], _CP),
    "install": Options(f"{_TARGET} -m|--mode= -o|--owner= -g|--group= -d|--directory"),
    "rsync": Options(
        "-r|--recursive -a|--archive -n|--dry-run -e|--rsh= -f|--filter= --exclude= --include="
        " --exclude-from= --include-from= --files-from= --chmod= --port= --rsync-path= --list-only"
    ),
    "scp": Options("-r|--recursive -i= -P= -o= -F= -J= -c= -l= -S="),
}
COPY_PROGRAMS = tuple(_OPTIONS)


@dataclass(frozen=True, slots=True)
class CopyCommand:
    """A command that copies, moves or links `sources` to `destination`."""

    arguments: Arguments
    sources: tuple[Value, ...]
    destination: Value | None
    """A file or a folder. None if the command lacks a source or a destination."""

    @property
    def is_recursive(self) -> bool:
        return self.arguments.has("--recursive", "--archive")


def parse_copy(command: Command) -> CopyCommand:
    """Split the operands of one of `COPY_PROGRAMS` into the sources and the destination."""
    arguments = _OPTIONS[command.program].parse(command.args)
    paths = (*arguments.operands, *arguments.values("--target-directory")[-1:])
    if len(paths) < 2:
        return CopyCommand(arguments, (), None)
    return CopyCommand(arguments, paths[:-1], paths[-1])
