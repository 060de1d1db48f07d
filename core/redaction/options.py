"""The options in which well-known programs take a secret."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from bouncer.core.redaction.values import random_parts
from bouncer.core.util import lazy_regex


class _Option(NamedTuple):
    """An option or a keyword that is followed by a secret."""

    name: str
    subcommand: str = ""
    """The words that must come before it."""
    is_attached: bool = False
    """Its value must be in the same word: `mysql -p shop` names a database."""
    has_user: bool = False
    """Its value is `user:password`."""
    may_follow: str = ""
    """The flags that may share its dash, as `B` does in `-Bp`."""
    only_first: bool = False
    """A later one belongs to the command that the program runs."""
    is_last_word: bool = False
    """It takes no value, but makes the command's last word a password."""


_MYSQL_PASSWORD = _Option("-p", is_attached=True, may_follow="BCEHNXcfinqrstv")
_ROWS = {
    "mysqladmin": [_MYSQL_PASSWORD, _Option("password")],
    "mysql mysqlcheck mysqldump mysqlimport mysqlpump mysqlsh mysqlshow mariadb"
    " mariadb-admin mariadb-dump": [_MYSQL_PASSWORD],
    "7z 7za 7zz rar unrar": [_Option("-p", is_attached=True)],
    "sshpass": [_Option("-p", only_first=True)],
    "mongo mongosh mongodump mongoexport mongoimport mongorestore cqlsh cypher-shell twine": [
        _Option("-p")
    ],
    "docker podman nerdctl buildah skopeo oras helm oc az cf": [_Option("-p", subcommand="login")],
    "sqlcmd bcp ipmitool mosquitto_pub mosquitto_sub zip unzip": [_Option("-P")],
    "redis-cli valkey-cli": [_Option("-a"), _Option("--pass"), _Option("auth"), _Option("AUTH")],
    "ldapadd ldapdelete ldapmodify ldapsearch ldapwhoami": [_Option("-w")],
    "curl": [
        _Option("-u", has_user=True, may_follow="GIJLNORSZfgijklnpqsv46#"),
        _Option("-U", has_user=True),
        _Option("--user", has_user=True),
        _Option("--proxy-user", has_user=True),
        _Option("--oauth2-bearer"),
        _Option("--pass"),
    ],
    "http https xh": [_Option("-a", has_user=True), _Option("--auth", has_user=True)],
    "lftp smbclient": [_Option("-u", has_user=True), _Option("-U", has_user=True)],
    "gh": [_Option("-b", subcommand="secret set"), _Option("--body", subcommand="secret set")],
    "aws": [_Option("--value", subcommand="put-parameter")],
    "vault": [_Option("login")],
    "openssl": [
        _Option("-k"),
        _Option("-pass", has_user=True),
        _Option("-passin", has_user=True),
        _Option("-passout", has_user=True),
    ],
    "keytool jarsigner": [_Option("-storepass"), _Option("-keypass")],
    "ssh-keygen": [_Option("-N"), _Option("-P")],
    "htpasswd": [_Option("-b", may_follow="Bcdmnpsv25", is_last_word=True)],
}
_OPTIONS = {program: options for row, options in _ROWS.items() for program in row.split()}
PROGRAMS = frozenset(_OPTIONS)

_USER = lazy_regex.pattern(r"(?!env:|fd:|file:)(?:[^:]*+:|[^%,]*+[%,])")
"""What comes before a password. The three exceptions tell openssl where to find one."""


def secret_values(program: str, args: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each secret in the arguments of one of `PROGRAMS`, after the text that precedes it."""
    for option in _OPTIONS[program]:
        for after, value in _values_of(option, _from_subcommand(option.subcommand, args)):
            if not option.has_user:
                yield after, value
            elif value.endswith(":") and any(random_parts(value)):  # a key in the user's place
                yield after, value.removesuffix(":")
            elif user := _USER.match(value):
                yield user[0], value[user.end() :]
            if option.only_first:
                break


def _from_subcommand(subcommand: str, args: Sequence[str]) -> Sequence[str]:
    for word in subcommand.split():
        if word not in args:
            return ()
        args = args[args.index(word) :]
    return args


def _values_of(option: _Option, args: Sequence[str]) -> Iterator[tuple[str, str]]:
    for word, following in pairwise([*args, ""]):
        alone = word
        if option.may_follow and word.startswith("-"):
            alone = "-" + word[1:].lstrip(option.may_follow)
        start = option.name if len(option.name) == 2 else f"{option.name}="
        if option.is_last_word:
            if alone.startswith(start) and len(args) > 2:
                yield f"{args[-2]} ", args[-1]
        elif alone == option.name:
            if not (option.is_attached or following.startswith("-")):
                yield f"{word} ", following
        elif alone.startswith(start):
            value = alone.removeprefix(start)
            yield word.removesuffix(value), value
