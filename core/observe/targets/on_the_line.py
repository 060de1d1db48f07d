"""The names that a line gives to a command's target: operands, options, variables and hosts."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from bouncer.core.calls import UNKNOWN
from bouncer.core.effects.verbs import word_set
from bouncer.core.shell.commands import Command
from bouncer.core.util import lazy_regex

_CHANGES_TARGET = (
    r"^(?:aws-vault|kubectx) | use-context | get-credentials | update-kubeconfig "
    r"| (?:account|config) set | context use | workspace (?:new|select) | stack select "
    r"|^(?:firebase use|railway environment|supabase link) "
)
_REPLACES = lazy_regex.pattern(_CHANGES_TARGET)
_SWITCHES = lazy_regex.pattern(rf"{_CHANGES_TARGET}|^kubens | set-context ")

_MAX_ARGUMENTS = 60
_MAX_NAME = 300
_MAX_TEXT = 2_000
_CHOOSING = word_set(
    """
    --alias --app --branch --channel --cluster --config --connection --context --database
    --database-url --db-url --dbname --destination --env --environment --host --kube-context
    --namespace --network --profile --project --settings --slot --stack --stage --target --url
    -a -c -d -e -h -n -P -s
    """
)
_NOT_A_TARGET = word_set(
    """
    --archive --body --build-arg --comment --data --data-binary --data-raw --description --filter
    --grep --header --image --json --label --message --mode --out --output --pass --password
    --reason --secret --set --set-env-vars --set-string --source --subject --tag --title --token
    --update-env-vars -H -m -o -out -u
    """
)
"""The value of one of these options is text, a pattern, a secret, an input or an output."""
_OPERANDS_ARE_DATA = word_set("keydb-cli redis-cli stripe valkey-cli")
_STAGE_FLAGS = ("--live", "--prod", "--production", "--preview", "--local", "--staging")
_AN_INPUT = lazy_regex.pattern(
    r"(?i).*\.(?:bak|csv|dump|gz|html|jsonl|log|md|pem|sql|tar|tgz|txt|zip)|@.*"
)
_SETTING = lazy_regex.pattern(
    r"(?i)\w*(?:account|app|bucket|cluster|config|context|database|db|dsn|env|environment|host"
    r"|module|name|namespace|profile|project|server|service|stack|stage|target|uri|url|workspace)"
)
"""The name of a variable that may choose a target."""
_ONLY_SETS_A_BUILD = ("BABEL_ENV", "NODE_ENV")
_ON_A_DATABASE = lazy_regex.pattern(r"backfill|migrat|seed|\bdb\b")
_VARIABLE = lazy_regex.pattern(r"\$\{?([A-Za-z_]\w{0,80})")
_PASSWORD = lazy_regex.pattern(
    r"(?:(?<=://)|^|(?<==))([^/:@=]*):(?!//).*@|(?i:;?(?:password|pwd)=[^;&]*)"
)
_COPIERS = word_set("aws az gcloud gsutil rclone rsync s3cmd scp")
_RENDERERS = ("helm", "kustomize")
_IN_A_BUCKET = lazy_regex.pattern(r"\w+://")


class Name(NamedTuple):
    """A word that may be a command's target, with the option or variable that gives it."""

    text: str
    is_chosen: bool = True
    """It stands where a target is chosen. Any other is an operand, which may be anything."""


def names_on_the_line(command: Command, earlier: Sequence[Command]) -> list[Name]:
    """Return each name that may be the command's target.

    `earlier` are the commands before it, which may set variables or switch the target.
    """
    names = [Name(command.host), *_of_command(command, command)]
    for inner, runner in pairwise(command.lineage):
        passed_on = {word.text for word in inner.words}
        if inner.place or not inner.is_implied or runner.host != inner.host or runner.assignments:
            names += [name for name in _of_command(runner, command) if name.text not in passed_on]
    for other in earlier:
        is_rendered = other in command.upstream and other.program in _RENDERERS
        if switches_target(other):
            names += [Name(name.text) for name in _of_command(other, command)]
        elif is_rendered or other.program in ("", ".", "export", "source"):
            names += _of_command(other, command)
    readable = (name._replace(text=name.text.replace(UNKNOWN, "").strip()) for name in names)
    return [name for name in dict.fromkeys(readable) if name.text]


def switches_target(command: Command) -> bool:
    """Return whether a command changes any part of the target of those after it."""
    return _is_found(_SWITCHES.search, _spelled(command))


def replaces_target(command: Command) -> bool:
    """Return whether it changes all of it. Another namespace is still in the same cluster."""
    return _is_found(_REPLACES.search, _spelled(command))


@lru_cache(maxsize=256)  # each command is asked about again for every one after it
def _is_found(search: Callable[[str], object], text: str) -> bool:
    return bool(search(text))


def _spelled(command: Command) -> str:
    return " ".join([word.text[:_MAX_TEXT] for word in command.words[:_MAX_ARGUMENTS]])[:_MAX_TEXT]


def variables_in(command: Command) -> list[str]:
    """Return the names of the variables in a command's text, and in an implied command's words."""
    text = _spelled(command) if command.is_implied else command.text
    return list(dict.fromkeys(_VARIABLE.findall(text[:_MAX_TEXT])))


def env_files(commands: Sequence[Command]) -> list[str]:
    """Return the env files that these commands name, as `source` and `dotenv -e` do."""
    words = (arg.text for each in commands for arg in each.args[:_MAX_ARGUMENTS])
    paths = (word.rpartition("=")[2] for word in words if len(word) <= _MAX_NAME)
    return [path for path in paths if posixpath.basename(path).startswith(".env")]


def _of_command(command: Command, subject: Command) -> Iterator[Name]:
    """Yield the names in `command` that may bear on `subject`, which it is, runs or precedes."""
    if command.words and "/" in command.words[0].text:
        yield Name(posixpath.basename(command.words[0].text), is_chosen=False)
    for name, value in command.assignments.items():
        yield from _of_setting(name, value.text, subject)
    yield from (Name(f"${name}", bool(_SETTING.match(name))) for name in variables_in(command))
    yield from (Name(posixpath.basename(path)) for path in env_files([command]))
    words = [arg.text for arg in command.args[:_MAX_ARGUMENTS]]
    places = [word for word in words if _IN_A_BUCKET.match(word)]
    sources = places[:-1] if command.program in _COPIERS else []
    for before, word in pairwise(["", *words]):
        is_text = len(word) > _MAX_NAME or len(word.split()) > 1 or word.startswith(("{", "["))
        if not (is_text or word in sources):
            yield from _of_argument(before, word, command, subject)


def _of_argument(before: str, word: str, command: Command, subject: Command) -> Iterator[Name]:
    name, equals, value = word.partition("=")
    option, text = (name, value) if word.startswith("-") else (before, word)
    is_data = command.program in _OPERANDS_ARE_DATA and option not in ("-h", "-u")
    if word in _STAGE_FLAGS:
        yield Name(word)
    elif not text or (option in _NOT_A_TARGET and "://" not in text) or is_data:
        return
    elif equals and name.isidentifier() and option not in _CHOOSING:
        yield from _of_setting(name, value, subject)
    elif "://" in text or not _AN_INPUT.fullmatch(text):
        yield Name(_without_password(word), is_chosen=option in _CHOOSING or "://" in text)


def _of_setting(name: str, value: str, subject: Command) -> Iterator[Name]:
    if name in _ONLY_SETS_A_BUILD and not _ON_A_DATABASE.search(subject.text):
        return
    if _SETTING.fullmatch(name) and len(value) <= _MAX_NAME:
        yield Name(f"{name}={_without_password(value)}")


def _without_password(address: str) -> str:
    return _PASSWORD.sub(lambda found: f"{found[1]}@" if found[1] else "", address)
