"""Programs that act on the machine itself: other users, power and disks."""

from collections.abc import Iterator

from bouncer.core.effects import Act, Effect
from bouncer.core.effects.tools import FileTool, Subcommands, Tool, always
from bouncer.core.shell.commands import Command
from bouncer.core.shell.options import Options

_ELEVATORS = "doas dzdo gksu gksudo gsudo kdesu ksu pbrun pfexec pkexec run0 runuser su sudo"
_POWER_VERBS = "poweroff|reboot|soft-reboot|halt|kexec|suspend|hibernate|hybrid-sleep"
_POWER_VERBS += "|suspend-then-hibernate|sleep|rescue|emergency"
_FORMATTERS = "blkdiscard mkdosfs mkexfatfs mkfs mkntfs mkswap newfs"


def _elevate(command: Command) -> Iterator[Effect]:
    yield Effect(Act.ELEVATE)


def _parted(command: Command) -> Iterator[Effect]:
    arguments = Options("-a|--align= -l|--list").parse(command.args)
    verbs = set(arguments.words[1:])
    only_prints = verbs & {"print", "p"} and not any(
        verb.startswith(("mk", "rm", "re", "set", "name", "toggle", "disk_")) for verb in verbs
    )
    if not only_prints and not arguments.has("--list"):
        yield from FileTool(Act.FORMAT, Options("-a|--align="))(command)


def _formats_unless(*harmless: str, options: str = "") -> FileTool:
    return FileTool(Act.FORMAT, Options(options), never_with=harmless)


_SYSTEMD = Subcommands(
    Act.POWER_OFF,
    rf"{_POWER_VERBS}|(?:start|isolate) (?:{_POWER_VERBS})\.target",
    "-H|--host= -M|--machine= --message= --when= --job-mode=",
)

TOOLS: dict[str, Tool] = {
    **dict.fromkeys([*_ELEVATORS.split(), "sudo-rs", "sudoedit"], _elevate),
    **dict.fromkeys(
        ["halt", "poweroff", "reboot"],
        always(Act.POWER_OFF, "-w|--wtmp-only", harmless_with=("--wtmp-only",)),
    ),
    "shutdown": always(Act.POWER_OFF, harmless_with=("-c", "-k", "--show")),
    **dict.fromkeys(["init", "telinit"], Subcommands(Act.POWER_OFF, "[016s]")),
    **dict.fromkeys(["loginctl", "systemctl"], _SYSTEMD),
    "launchctl": Subcommands(Act.POWER_OFF, "reboot"),
    **dict.fromkeys(_FORMATTERS.split(), _formats_unless()),
    **dict.fromkeys(["mke2fs", "mkfs.ext2", "mkfs.ext3", "mkfs.ext4"], _formats_unless("-n")),
    "mkfs.xfs": _formats_unless("-N"),
    **dict.fromkeys(["cfdisk", "fdisk", "gdisk"], _formats_unless("--list", options="-l|--list")),
    "sfdisk": _formats_unless("--list", options="-d|--dump|-J|--json|-n|--no-act|-l|--list"),
    "sgdisk": FileTool(
        Act.FORMAT,
        Options("-z|--zap|-Z|--zap-all|-o|--clear|-d|--delete|-n|--new -P|--pretend"),
        only_with=("--new",),
        never_with=("--pretend",),
    ),
    "wipefs": FileTool(
        Act.FORMAT,
        Options("-a|--all -o|--offset= -n|--no-act"),
        only_with=("--all", "--offset"),
        never_with=("--no-act",),
    ),
    "parted": _parted,
    "cryptsetup": Subcommands(Act.ERASE_DISK, r"(?:\S+ )*(?:luksFormat|luksErase|erase)"),
    "diskutil": Subcommands(
        Act.ERASE_DISK,
        r"(?:apfs )?(?:erase\w+|zeroDisk|randomDisk|secureErase|reformat|partitionDisk|delete\w+)",
    ),
}
