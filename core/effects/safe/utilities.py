"""The system's tools for looking at files, text and the machine."""

from bouncer.core.effects.safe.checks import Only, Unless, always, spelled, table, verbs
from bouncer.core.effects.safe.scripts import awk, sed

_ONE_INPUT = r"\S*"  # a second operand is the output

CHECKS = table(
    {
        "b2sum basename bzcat cat cksum cmp col column comm cut df diff dirname du egrep"
        " expand expr eza factor fgrep fmt fold grep head hexdump join jq ls md5 md5sum nl"
        " numfmt od paste pr readelf readlink realpath rev seq sha1sum sha224sum sha256sum"
        " sha384sum sha512sum shasum sleep stat strings sum tac tail tr tsort unexpand wc"
        " xzcat zcat zipinfo": always,
        "cal free getconf getent groups id locale logname lsblk lscpu lsb_release lsmod lspci lsusb"
        " mdfind mdls netstat nproc pgrep pidof ps pstree sw_vers tty uname uptime users uuidgen"
        " vm_stat vmstat w whereis which who whoami": always,
        "awk gawk mawk nawk": awk,
        "gsed sed": sed,
        "ag": Unless("--pager"),
        "arch": Only(operands=""),
        "base32 base64": Only("-d|-D|--decode -i -w|--wrap=", _ONE_INPUT),
        "bat batcat": Only("-p|--plain -n|--number -l|--language= -r|--line-range= --style="),
        "date": Only(
            "-u|--utc -R -I|--iso-8601=? -d|--date= -r|--reference= -v= --rfc-3339=", r"(?:\+.*)?"
        ),
        "fd fdfind": Unless("-x -X --exec --exec-batch", valued="etdE"),
        "file": Unless("-C --compile"),
        "find": Unless("-delete -exec -execdir -ok -okdir -fls -fprint -fprint0 -fprintf"),
        "hostname": Only("-f|--fqdn -s|--short -d -i -I", ""),
        "ifconfig": Only("-a", r"\w*"),
        "ip": Only(
            "-4 -6 -br -brief -j", r"(?:a|addr|address|l|link|r|route)(?: (?:show|list).*)?"
        ),
        "journalctl": Only(
            "-u|--unit= -n|--lines=? -p|--priority= -S|--since= -U|--until= -o|--output= -b -e -k"
            " -r -x -g|--grep= --no-pager --user"
        ),
        "lsof": Unless("-D", valued="ipu"),
        "man": Only("-k -f -w", r"[\w .:+-]*"),
        "printenv": Only(operands=r"(?i)(?!.*(?:key|token|secret|pass|auth|cred))\w[\w ]*"),
        "rg": Unless("--pre --hostname-bin"),
        "shuf": Unless("-o --output"),
        "sort": Unless("-o --output --compress-program", valued="kt"),
        "ss": Unless("-K --kill -D --diag"),
        "systemctl": verbs(
            "cat is-active is-enabled is-failed list-timers list-unit-files list-units show status",
            Unless("-H --host"),
            "--user --no-pager",
        ),
        "defaults": verbs("domains find read read-type"),
        "tar": spelled(r"-?[zjJv]*t[zjJv]*f(?: [^-: ][^: ]*)+"),  # `host:file` would run rsh
        "unzip": spelled(r"-[lt](?: [^- ]\S*)+"),
        "tree": Unless("-o -R"),
        "uniq": Only("-c|--count -d|--repeated -u|--unique -i -f= -s= -w=", _ONE_INPUT),
        "xxd": spelled(r"(?:-(?:[bipru]|ps|[cgls] ?-?\d\w*)(?: |$))*\S*"),
        "yq": Only("-r -P -N -o|--output-format= -p|--input-format= -I= -e -c"),
    }
)
