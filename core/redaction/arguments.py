"""Which of a command's words are secrets, going by its program and by the names beside them."""

from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from itertools import pairwise
from typing import NamedTuple

from bouncer.core.redaction import secrets
from bouncer.core.util import lazy_regex


class Certainty(IntEnum):
    """How much of a value is known to be secret, from the most to the least."""

    SURE = auto()
    LIKELY = auto()
    """It is a secret unless it is an ordinary word, a number or a path."""
    PART = auto()
    """It starts with a secret, and code may follow. Only its random parts are hidden."""


class Given(NamedTuple):
    """A value that is given as a secret."""

    after: str
    value: str
    certainty: Certainty = Certainty.SURE


def _by_program(rows: dict[str, str]) -> dict[str, list[str]]:
    return {name: options.split() for names, options in rows.items() for name in names.split()}


# An option that ends in `+` takes its value only in the same word, and one in `:` takes
# `user:password`. A word with no dash is a subcommand, which must come before the option. One
# that ends in `=` is itself followed by the secret.
_OPTIONS = _by_program(
    {
        "mysqladmin": "-p+ password=",
        "mysql mysqlcheck mysqldump mysqlimport mysqlpump mysqlsh mysqlshow mariadb"
        " mariadb-admin mariadb-dump 7z 7za 7zz rar unrar": "-p+",
        "sshpass mongo mongosh mongodump mongoexport mongoimport mongorestore cqlsh"
        " cypher-shell twine": "-p",
        "docker podman nerdctl buildah skopeo oras helm oc az cf": "login -p",
        "sqlcmd bcp ipmitool mosquitto_pub mosquitto_sub zip unzip": "-P",
        "redis-cli valkey-cli": "-a --pass auth= AUTH=",
        "ldapadd ldapdelete ldapmodify ldapsearch ldapwhoami": "-w",
        "curl": "-u: -U: --user: --proxy-user: --oauth2-bearer --pass",
        "http https xh": "-a: --auth:",
        "lftp smbclient": "-u: -U:",
        "gh": "secret set -b --body",
        "aws": "put-parameter --value",
        "vault": "login=",
        "openssl": "-k -pass: -passin: -passout:",
        "keytool jarsigner": "-storepass -keypass",
        "ssh-keygen": "-N -P",
    }
)
_READS_A_SECRET = lazy_regex.pattern(
    r"^sudo (?:-\w+ ){0,4}(?:-[A-Za-z]{0,4}S|--stdin)\b|^(?:chpasswd|passwd)\b|^gh secret set "
    r"| --(?:password-stdin|with-token|passphrase-fd)\b"
)
_PLAIN_WRAPPERS = frozenset({"do", "env", "nice", "nohup", "sudo", "then", "time", "timeout"})
"""For text that the reader has not read. It unwraps these, and many more, by itself."""
_SETS_VARIABLES = frozenset({"declare", "env", "export", "local", "readonly", "typeset"})
_RUNS_NO_ARGUMENT = frozenset({"curl", "echo", "printf", "wget"})
_GIVES_A_VARIABLE = frozenset({"-e", "--env", "--build-arg", "--set"})

_NAME = lazy_regex.pattern(rf"(?i){secrets.NAME}\Z")
_LOOSE_NAME = lazy_regex.pattern(r"(?i)(?:(?<![a-z])(?:pass|pw|auth)|sshpass)\Z")
_TAKES_NO_VALUE = lazy_regex.pattern(r"--?(?:no|ask|with|show|prompt|skip|use)-")
_NAMED = lazy_regex.pattern(r"([\w./:-]{1,80}+)=(?!=)")
_NEXT_FIELD = lazy_regex.pattern(r"[&;,] ?[\w.-]{1,40}+=")
_MAY_RUN = lazy_regex.pattern(r"[\s;&|<>()`]")
_HEADER = lazy_regex.pattern(r"([\w-]{1,60}+: *+(?:(?i:basic|bearer|token|apikey) ++)?)(\S++)\Z")
_IN_ADDRESS = lazy_regex.pattern(secrets.password_in_address(r"[^\s]"))
_QUOTED_FIELD = lazy_regex.pattern(
    rf"""(?i)({secrets.NAME}["']? ?[:=] ?|\bpassword |\bidentified by )"""
    r"""(?:"((?:[^"\\]|\\.){1,500}+)"|'((?:[^']|''){1,500}+)')"""
)
_BETWEEN_COMMANDS = lazy_regex.pattern(r"[;&|] | [&|<>]")
_SETTING = lazy_regex.pattern(
    rf"""(?i)[\s-]{{0,40}}+[\w.-]{{0,40}}?({secrets.NAME}(?:: | = ))([^\s"'()\[\]{{}}]++)\s*+"""
)
_DEFAULT = lazy_regex.pattern(r"\$\{(\w{1,80}+)(:?[-=])([^}$`]{1,200}+)\}")
_USER = lazy_regex.pattern(r"(?!env:|fd:|file:)(?:[^:]*+:|[^%,]*+[%,])")
"""What comes before a password. The three exceptions tell openssl where to find one."""
_PORTS = lazy_regex.pattern(r"(?:[\d.]{7,15}:)?\d{1,5}(?::\d{1,5})?(?:/(?:tcp|udp))?")

_CLUE = lazy_regex.pattern(
    r"""pass(?:[wp=:"']|\+=|(?<=[_-]pass))|secret|token|pw(?:d?=|["' ]|(?<=_pw)d)"""
    r"|key(?:(?<=[_-]key)|(?<=apikey)|(?<=accesskey)|(?<=privatekey))"
    r"""|auth(?:orization|(?<!\.auth)[ ="])|bearer|cookie:|identified|sig(?:nature)?="""
    r"|://[^\s/:@]{0,200}+[:@](?!\d+/)|sudo -|put-parameter|vault login"
)
_MAY_BE_AN_OPTION = lazy_regex.pattern(r"-(?:[aknpw]|[a-z]{0,4}u|storepass)")
_TO_SPACES = bytes.maketrans(b"\"'`/\\;&|()[],=#", b" " * 15)
_PROGRAMS = frozenset(f"{name}{end}".encode() for name in _OPTIONS for end in ("", ".exe"))


def has_clue(text: str) -> bool:
    """Return whether a text may give a secret. This is quick, and true of few."""
    lowered = text.lower()
    if _CLUE.search(lowered):
        return True
    if not _MAY_BE_AN_OPTION.search(lowered):
        return False
    return not _PROGRAMS.isdisjoint(lowered.encode(errors="replace").translate(_TO_SPACES).split())


def reads_secret(words: Sequence[str]) -> bool:
    """Return whether the command takes a secret on its standard input."""
    return bool(_READS_A_SECRET.search(" ".join(words[:16])))


def named(name: str, value: str, sign: str = "=") -> Iterator[Given]:
    """Yield the value of a variable, an option or a field, if its name says that it is secret."""
    end = name[-60:]
    if _NAME.search(end):
        yield Given(end + sign, value)
    elif _LOOSE_NAME.search(end):
        yield Given(end + sign, value, Certainty.LIKELY)


def given_to_programs(words: Sequence[str]) -> Iterator[Given]:
    """Yield the secrets in the options of a command, or of one that an unknown wrapper runs."""
    seen = set()
    for at, word in enumerate(words):
        program = word.rpartition("/")[2].lower().removesuffix(".exe")
        if program in _OPTIONS and program not in seen:
            seen.add(program)
            is_run = not at or words[0] in _PLAIN_WRAPPERS
            certainty = Certainty.SURE if is_run else Certainty.LIKELY
            for after, value in _option_values(program, words[at + 1 :]):
                if not _PORTS.fullmatch(value):
                    yield Given(after, value, certainty)


def _option_values(program: str, args: Sequence[str]) -> Iterator[tuple[str, str]]:
    for option in _OPTIONS[program]:
        if not (option.startswith("-") or option.endswith("=")):
            args = args[args.index(option) :] if option in args else ()
            continue
        for after, value in _values_of(option, args):
            if not option.endswith(":"):
                yield after, value
            elif user := _USER.match(value):
                yield user[0], value[user.end() :]
            if program == "sshpass":  # a later `-p` is the port of `ssh`
                return


def _values_of(option: str, args: Sequence[str]) -> Iterator[tuple[str, str]]:
    name = option.rstrip("+:=")
    is_short = len(name) == 2
    for word, following in pairwise([*args, ""]):
        ends_a_cluster = option == "-u:" and word[:1] == "-" and word[1:].isalpha()
        if word == name or (ends_a_cluster and word.endswith("u")):
            if not (option.endswith("+") or following.startswith("-")):
                yield f"{word} ", following
        elif word.startswith(start := name if is_short else f"{name}="):
            yield start, word.removeprefix(start)


def given_by_name(words: Sequence[str], line: str) -> Iterator[Given]:
    """Yield the secrets that stand beside a telling name, in any command of this line."""
    for before, word in pairwise(["", *words]):
        is_option = before.startswith("-") and "=" not in before
        if is_option and not (word.startswith("-") or _TAKES_NO_VALUE.match(before)):
            yield from named(before, word, " ")
        if found := _NAMED.match(word):
            is_variable = words[0] in _SETS_VARIABLES or before in _GIVES_A_VARIABLE
            is_text = words[0] in _RUNS_NO_ARGUMENT and " " not in word
            is_whole = is_variable or word.startswith("-")
            inner = _NAMED.match(word, found.end())  # as in `--from-literal=password=x`
            for each in filter(None, [found, inner]):
                value = word[each.end() :]
                yield from _assigned(each[1], value, line, is_whole=is_whole, is_text=is_text)
        elif found := _HEADER.match(word):
            name = word.partition(":")[0].lower()
            if name.endswith("authorization") or _NAME.search(name):
                yield Given(found[1], found[2], Certainty.LIKELY)
    if "set" in words[:3] and len(words) > 2:  # `aws configure set NAME VALUE`
        for given in named(words[-2], words[-1], " "):
            yield given._replace(certainty=Certainty.LIKELY)


def _assigned(
    name: str, value: str, line: str, *, is_whole: bool, is_text: bool
) -> Iterator[Given]:
    """Yield the secret in a word `name=value`, which may also be a form's fields or a script."""
    for given in named(name, value):
        if is_whole or any(given.after + quote in line for quote in ("'", '"', "$'")):
            yield given
            continue
        field = _NEXT_FIELD.split(value, 1)[0]
        if _MAY_RUN.search(field) and not is_text:
            yield Given(given.after, field.partition(" ")[0].partition("\n")[0], Certainty.PART)
        else:
            yield given._replace(value=field)


def given_as_defaults(line: str) -> Iterator[Given]:
    """Yield each secret that a line falls back on, as in `${TOKEN:-x}`."""
    for name, sign, value in _DEFAULT.findall(line):
        yield from named(name, value, sign)


def given_inside(text: str) -> Iterator[Given]:
    """Yield the secrets within one word or text: in an address, a header, JSON, SQL or code."""
    for found in _IN_ADDRESS.finditer(text):
        yield Given(text[found.start() : found.start(1)], found[1])
    for found in _QUOTED_FIELD.finditer(text):
        value = found[2] or found[3]
        # The quote may have closed a string, and then what follows it is code.
        may_be_code = value[0] in " ;&|)" or (" " in value and found[1][-1] != " ")
        if may_be_code or _BETWEEN_COMMANDS.search(value):
            yield Given(found[1], value, Certainty.PART)
        else:
            yield Given(found[1], value)
    if setting := _SETTING.fullmatch(text):
        yield Given(setting[1], setting[2], Certainty.LIKELY)
    for start, end in secrets.spans(text):
        yield Given("", text[start:end], Certainty.PART)
