"""What a git or gh command publishes: its message, and the changes that it commits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bouncer.core.calls import UNKNOWN
from bouncer.core.shell.commands import Command, Value
from bouncer.core.shell.git import GitCommand, parse_git
from bouncer.core.shell.options import Arguments, Options

_GH_OPTIONS = Options(
    "-R|--repo= -t|--title= -b|--body= -F|--body-file= -n|--notes= --notes-file= --subject="
    " -B|--base= -H|--head= -l|--label= -h|--help"
)
_GH_CLOSING = Options("-R|--repo= -c|--comment= -r|--reason=")
GH_API = Options(
    "-X|--method= -f|--raw-field= -F|--field= -H|--header= -q|--jq= -t|--template= --input="
    " -p|--preview= --hostname= --cache="
)
_GH_SUBJECTS = {"pr": "pull request text", "issue": "issue text", "release": "release text"}
_TEXT_OPTIONS = ("--title", "--subject", "--message", "--body", "--notes", "--comment", "--trailer")
_FILE_OPTIONS = ("--file", "--body-file", "--notes-file")


def gh_words(command: Command) -> tuple[str, ...]:
    """Return a gh command's operands, such as `("pr", "view", "12")`, or none for `--help`."""
    arguments = _GH_OPTIONS.parse(command.args)
    return () if arguments.has("--help") else arguments.words


@dataclass(frozen=True, slots=True)
class Message:
    label: str
    cwd: str
    texts: tuple[Value, ...]
    files: tuple[Value, ...]
    """`-` is the command's input."""


def message_of(command: Command) -> Message | None:
    if git := parse_git(command):
        if git.subcommand in ("commit", "merge", "notes", "tag"):
            return _message(f"{git.subcommand} message", git.cwd, git.arguments)
    elif command.program == "gh":
        match gh_words(command):
            case ("api", *_):
                return _api_message(command)
            case (subject, action, *_) if subject in _GH_SUBJECTS and action != "view":
                options = _GH_CLOSING if action in ("close", "reopen") else _GH_OPTIONS
                return _message(_GH_SUBJECTS[subject], command.cwd, options.parse(command.args))
    return None


def _message(label: str, cwd: str, arguments: Arguments) -> Message | None:
    if arguments.has("--dry-run"):
        return None
    texts = tuple(value for name in _TEXT_OPTIONS for value in arguments.values(name))
    files = tuple(value for name in _FILE_OPTIONS for value in arguments.values(name))
    return Message(label, cwd, texts, files)


def _api_message(command: Command) -> Message:
    arguments = GH_API.parse(command.args)
    texts, files = [], []
    for option in ("--raw-field", "--field"):
        for field in arguments.values(option):
            name, _, text = field.text.partition("=")
            if name not in ("title", "body"):
                continue
            if option == "--field" and text.startswith("@"):
                files.append(Value(text[1:], field.span))
            else:
                texts.append(Value(text, field.span, producers=field.producers))
    return Message("GitHub text", command.cwd, tuple(texts), tuple(files))


@dataclass(frozen=True, slots=True)
class Staging:
    """One change to the index that a line makes before it commits."""

    cwd: str
    pathspecs: tuple[str, ...]
    adds: bool = True
    """False when it takes the paths out again."""
    takes_untracked: bool = False
    takes_ignored: bool = False


@dataclass(frozen=True, slots=True)
class CommitCommand:
    command: Command
    cwd: str
    stagings: tuple[Staging, ...]


_EVERYTHING = (":/",)


def commits_of(commands: Sequence[Command]) -> Iterator[CommitCommand]:
    """Yield each commit on a line, with the changes to the index that come before it."""
    stagings: list[Staging] = []
    for command in commands:
        git = None if command.host else parse_git(command)
        if not git or (arguments := git.arguments).has("--dry-run"):
            continue
        if git.subcommand != "commit":
            stagings += _stagings(git, arguments)
            continue
        own = []
        if arguments.operands and not arguments.has("--include") and UNKNOWN not in arguments.words:
            own.append(Staging(git.cwd, _EVERYTHING, adds=False))
        if arguments.operands or arguments.has("--all", "--pathspec-from-file"):
            is_newly_added = any(staging.takes_untracked for staging in stagings)
            takes_untracked = is_newly_added and bool(arguments.operands)
            own.append(Staging(git.cwd, _pathspecs(arguments), takes_untracked=takes_untracked))
        yield CommitCommand(command, git.cwd, (*stagings, *own))


def _stagings(git: GitCommand, arguments: Arguments) -> Iterator[Staging]:
    match git.subcommand:
        case "add" | "stage":
            yield Staging(
                git.cwd,
                _pathspecs(arguments),
                takes_untracked=not arguments.has("--update"),
                takes_ignored=arguments.has("--force"),
            )
        case "reset" | "restore" | "rm" if _unstages(git.subcommand, arguments):
            names = tuple(word for word in arguments.words if word != "HEAD")
            yield Staging(git.cwd, names or _EVERYTHING, adds=False)


def _unstages(subcommand: str, arguments: Arguments) -> bool:
    has_unknown_paths = any(UNKNOWN in word for word in arguments.words)
    if has_unknown_paths or arguments.has("--soft", "--pathspec-from-file"):
        return False
    return subcommand != "restore" or arguments.has("--staged")


def _pathspecs(arguments: Arguments) -> tuple[str, ...]:
    """Return the paths that a command names, or all if only running the line would tell."""
    words = arguments.words
    return words if words and not any(UNKNOWN in word for word in words) else _EVERYTHING
