"""Programs that change the machine's services, accounts, firewall, backups or protections."""

import re
from collections.abc import Iterator
from functools import partial

from bouncer.core.effects import Act, Effect
from bouncer.core.effects.tools import ANY_WORDS, Program, Subcommands, Tool, When, each
from bouncer.core.shell.commands import Command, origins

_changes = partial(Subcommands, Act.CHANGE_SYSTEM)
_change = partial(When, Act.CHANGE_SYSTEM)

_EVERY_NAME = r"[\^.*+$]+|_"
_SESSION = "systemd|init|launchd|sshd|loginwindow|WindowServer|Xorg|gnome-shell"


def _kill(command: Command) -> Iterator[Effect]:
    """Yield the effect of a `kill` that reaches init or every process.

    The first word with a dash is the signal. After it, `-1` is every process.
    """
    words = [arg.text for arg in command.args]
    signal = words[:2] if words[:1] in (["-s"], ["-n"], ["--signal"]) else words[:1]
    if not signal or signal[-1] in ("-0", "-l", "-L") or signal[1:] == ["0"]:
        return
    targets = words[len(signal) :] if signal[0].startswith("-") else words
    sources = origins(command.args)
    if {"-1", "1"} & set(targets) or (sources and all(map(_lists_every_process, sources))):
        yield Effect(Act.KILL_ALL)


def _lists_every_process(command: Command) -> bool:
    """Return whether it lists every process, or passes on such a list unfiltered."""
    words = " ".join(arg.text for arg in command.args)
    if command.program == "pgrep":
        return any(_PKILL(command))
    if command.program == "ps":
        return bool(re.match(r"-[eA]|-?\w*a\w*x", words))
    passes_on = command.program in ("cut", "tail", "tr") or (
        command.program == "awk" and words.startswith("{")
    )
    return passes_on and bool(command.upstream)


def _kills_by_name(options: str) -> Program:
    return Program(
        options,
        When(Act.KILL_ALL, f"(?:{_EVERY_NAME}|{_SESSION})", unless="-0"),
        When(Act.KILL_ALL, "$", given="--user", unless="-0 --parent --terminal"),
        When(Act.KILL_ALL, given="--inverse"),
    )


# Signals are declared so that their letters are not read as bundled options.
_SIGNALS = "-KILL -TERM -HUP -INT -QUIT -STOP -USR1 -USR2 -SIGKILL -SIGTERM -SIGHUP --signal="
_PKILL = _kills_by_name(
    f"{_SIGNALS} -u|-U|--euid|--uid|--user= -P|--parent= -t|--terminal= -g= -G= -s= -F="
    " -v|--inverse"
)
_IPTABLES = Program(
    "-F|--flush -X|--delete-chain -P|--policy -A|--append -I|--insert -D|--delete -t|--table="
    " -j= -p= -s= -d= -m= -i= -o=",
    _change(given="--flush --delete-chain --policy --append --insert --delete"),
)

TOOLS: dict[str, Tool] = {
    "kill": _kill,
    "pkill": _PKILL,
    "killall": _kills_by_name(f"{_SIGNALS} -u|--user= -s="),
    "killall5": Subcommands(Act.KILL_ALL),
    "loginctl": Subcommands(Act.KILL_ALL, "(?:terminate|kill)-(?:user|session|seat)"),
    "crontab": Program(
        "-u= -T=",
        When(Act.DROP_CRONTAB, given="-r"),
        When(Act.DROP_CRONTAB, "/dev/null"),
        _change(r"(?!/dev/null)\S*", unless="-l -r -V -T"),
    ),
    "systemctl": _changes(
        "stop|disable|mask|kill|enable|set-default",
        "-H|--host= -M|--machine= -t|--type= -p|--property= -s|--signal= --no-pager --now",
        unless="--user",
    ),
    **each("rc-service service", _changes(r"\S+ stop")),
    "launchctl": _changes("bootout|bootstrap|disable|load|remove|unload"),
    **each(
        "adduser chpasswd chsh delgroup deluser gpasswd groupadd groupdel groupmod useradd userdel"
        " usermod vipw",
        _changes(),
    ),
    "passwd": _changes(options="-S|--status", unless="--status"),
    "visudo": _changes(options="-c|--check", unless="--check"),
    "dscl": Program(
        "-append|-create|-passwd|-delete -read -list -search", _change(given="-delete")
    ),
    "sysadminctl": Program("-addUser|-resetPasswordFor|-deleteUser", _change(given="-deleteUser")),
    **each("ip6tables iptables", _IPTABLES),
    "nft": _changes("(?:flush|delete|destroy)(?:_\\S+)?"),
    "ufw": _changes("allow|default|delete|deny|disable|enable|reject|reset"),
    "firewall-cmd": Program(
        "--add-port= --add-service= --remove-port= --remove-service= --set-default-zone=",
        _change(
            given="--add-port --add-service --remove-port --remove-service --set-default-zone"
            " --panic-on"
        ),
    ),
    "pfctl": Program("-F= -f= -s=", _change(given="-d -F -f", unless="-n")),
    "ip": _changes(rf"\S+ (?:del|delete|flush)|l\w* set {ANY_WORDS}down", "-n= -br -brief"),
    "ifconfig": _changes(r"\S+ down"),
    "setenforce": _changes("0|[Pp]ermissive"),
    **each("aa-disable aa-teardown", _changes()),
    **each("csrutil fdesetup", _changes("disable|clear")),
    "spctl": Program("", _change(given="--master-disable --global-disable")),
    "gpg": Program("", _change(given="--delete-secret-keys --delete-secret-and-public-keys")),
    "tccutil": _changes("reset"),
    "security": _changes(r"delete-[\w-]+|add-trusted-cert"),
    "auditctl": Program("-e=", _change(given="-D -e=0")),
    "journalctl": Program(
        "--vacuum-size|--vacuum-files|--vacuum-time=", _change(given="--vacuum-time")
    ),
    "sysctl": _changes(rf"{ANY_WORDS}\S+=\S*"),
    **each("insmod rmmod swapoff", _changes()),
    "mount": _changes(r"\S+", "-t|--types= -o|--options="),
    "umount": _changes(),
    "defaults": _changes(r"delete \S+$"),
    "nvram": Program("", _change(given="-c -d")),
    "tmutil": _changes(r"delete\w*|disable\w*|thinlocalsnapshots|removedestination"),
    "zfs": _changes("destroy|rollback", "-n|--dry-run"),
    "btrfs": _changes(r"su\w* d\w*"),
    "snapper": _changes("delete|remove|rm", "-c|--config="),
    "timeshift": Program("", _change(given="--delete --delete-all --restore")),
    **each("vssadmin wbadmin", _changes("delete")),
    "wsl": Program("", _change(given="--unregister")),
}
