"""Which of a command's words are secrets, going by its program and by the names beside them."""

from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from itertools import pairwise
from typing import NamedTuple

from bouncer.core.redaction import options, secrets
from bouncer.core.util import lazy_regex


class Certainty(IntEnum):
    """How much of a value is known to be secret, from the most to the least."""

    SURE = auto()
    LIKELY = auto()
    """It is a secret unless it is an ordinary word, a number or a path."""
    PART = auto()
    """It starts with a secret, and code may follow. Only its random parts are hidden."""


class Candidate(NamedTuple):
    """A value that the line gives as a secret. `choosing` decides where it is hidden."""

    after: str
    """The text just before it, such as `-p` or `TOKEN=`."""
    value: str
    certainty: Certainty = Certainty.SURE


_READS_A_SECRET = lazy_regex.pattern(
    r"^sudo (?:(?:-[A-Za-z]{0,3}[Dgpu]|--user) \S*+ ++|-\S++ ){0,4}(?:-[A-Za-z]{0,4}S|--stdin)\b"
    r"|^(?:chpasswd|passwd)\b|^(?:docker|gh|podman|wrangler) secret |^vercel env add "
    r"| --(?:password-stdin|with-token|passphrase-fd)\b"
)
_PLAIN_WRAPPERS = frozenset({"do", "env", "nice", "nohup", "sudo", "then", "time", "timeout"})
"""For text that the reader has not read. It unwraps these, and many more, by itself."""
_SETS_VARIABLES = frozenset({"declare", "env", "export", "local", "readonly", "typeset"})
_RUNS_NO_ARGUMENT = frozenset({"curl", "echo", "printf", "wget"})
_SETTING_VERBS = frozenset({"ENV", "set", "setenv", "setx"})
_GIVES_A_VARIABLE = frozenset({"-e", "--env", "--build-arg", "--set"})

_BEFORE_INPUT = ("echo ", "<<< ", "<<<")
_END_OF_WORD = 60

_NAME = lazy_regex.pattern(rf"(?i){secrets.NAME}\Z")
_LOOSE_NAME = lazy_regex.pattern(
    r"(?i)(?:(?<![a-z])(?:pw|auth)|(?<!by)pass|_pat|(?:auth|subscription)-key)\Z"
)
_TAKES_NO_VALUE = lazy_regex.pattern(r"--?(?:no|ask|with|show|prompt|skip|use)-")
_NAMED = lazy_regex.pattern(r"([\w./:-]{1,80}+)=(?!=)")
_NEXT_FIELD = lazy_regex.pattern(r"[&;,] ?[\w.-]{1,40}+=")
_MAY_RUN = lazy_regex.pattern(r"[\s;&|<>()`]")
_HEADER = lazy_regex.pattern(r"([\w-]{1,60}+: *+(?:(?i:basic|bearer|token|apikey) ++)?)(\S++)\Z")
_IN_ADDRESS = lazy_regex.pattern(secrets.password_in_address(r"[^\s]"))
_ASSIGNS = r"""(?:["'] {0,40}+=>|["']?\]?(?:: \w{1,20}+(?= =))? {0,40}+(?::=|[:=])) {0,40}+"""
"""What stands between a name and its value in code, as in `env["a"] = ` and `a: str = `."""
_QUOTED_FIELD = lazy_regex.pattern(
    rf"(?i)({secrets.NAME}{_ASSIGNS}|{secrets.IN_SQL})"
    r"""(?:"((?:[^"\\]|\\.){1,500}+)"|'((?:[^']|''){1,500}+)')"""
)
_AFTER_STRING = lazy_regex.pattern(r"[ ;&|)]|,.*[, ]\Z")
_BETWEEN_COMMANDS = lazy_regex.pattern(r"[;&|] | [&|<>]")
_SETTING = lazy_regex.pattern(
    rf"(?i)[\s-]{{0,40}}+[\w.-]{{0,40}}?({secrets.NAME}(?::| {{1,40}}+=) {{1,40}}+)"
    r"""([^\s"'()\[\]{}]++)\s*+(?:#.*+)?"""
)
_PLACE_IN_FORMAT = lazy_regex.pattern(
    r"""(?:\b([\w.-]{1,80}+)["']?(?:=|: ?)["']?)?%[-+#0-9.]*+[a-zA-Z]"""
)
_DEFAULT = lazy_regex.pattern(r"\$\{(\w{1,80}+)(:?[-=])([^}$`]{1,200}+)\}")
_ELEMENT = lazy_regex.pattern(
    r"""\[["']?([\w.-]{1,80}+)["']?\]=(?:'([^']{1,200}+)'|"([^"$`]{1,200}+)"|([^\s"'$`;&|<>()]++))"""
)
_IN_CONNECTION_STRING = lazy_regex.pattern(
    r"(?i)(?:(?<=\w; )|(?<=\S;)|^(?=[^;]{1,200}+; ?[\w ]{1,40}+=))((?:pwd|password)=)"
    r"""(\{[^}\s]{1,200}+\}|(?![/~$])[^;\s"'`]{1,200}+)(?=[;"']|\Z)"""
)
_TOKEN_AS_USER = lazy_regex.pattern(r"https?://([\w%.~+-]{8,200}+)(?::|:x-oauth-basic)?@")
_AFTER_PASSWORD = lazy_regex.pattern(r"(?i)(\bpassword[ >])([^\s<]{8,200}+)")
"""As in a `.netrc` or in XML. It may as well be prose."""
_COOKIE = lazy_regex.pattern(r"(?:^|; ?)([\w.-]{1,80}+=)([^;\s]++)")
_PROGRAM_IN_VARIABLE = lazy_regex.pattern(r"\$\{?([A-Za-z]++)\w*+\}?")
_NAMES_A_SECRET = lazy_regex.pattern(secrets.REFERENCE)
_PORTS = lazy_regex.pattern(r"(?:[\d.]{7,15}:)?\d{1,5}(?::\d{1,5})?(?:/(?:tcp|udp))?")

_CLUE = lazy_regex.pattern(
    r"""pass(?:[wp=:"']|\+=|(?<=[a-z_-]pass))|secret|token|pw(?:d?=|["' ]|(?<=_pw)d)"""
    r"|key(?:(?<=[_-]key)|(?<=apikey)|(?<=accesskey)|(?<=privatekey))"
    r"""|auth(?:orization|(?<!\.auth)[ ="])|bearer|cookie:|identified|sig(?:nature)?="""
    r"|://[^\s/:@]{0,200}+[:@](?!\d+/)|sudo -|put-parameter|vault login|_pat="
)
_MAY_BE_AN_OPTION = lazy_regex.pattern(
    r"""-(?:[aknpw]|[a-z]{0,4}u|storepass|[bcefhiqrstvx][bnqstv]{0,3}p|(?:b|cookie) \S{1,80}=)"""
)
_TO_SPACES = bytes.maketrans(b"\"'`/\\;&|()[],=#${}", b" " * 18)
_PROGRAMS = frozenset(
    f"{name}{end}".encode() for name in options.PROGRAMS for end in ("", ".exe", "_bin", "_cmd")
)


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


def named(name: str, value: str, sign: str = "=") -> Iterator[Candidate]:
    """Yield the value of a variable, an option or a field, if its name says that it is secret."""
    end = name[-_END_OF_WORD:]
    if _NAMES_A_SECRET.match(value):
        return
    if _NAME.search(end):
        yield Candidate(end + sign, value)
    elif _LOOSE_NAME.search(end):
        yield Candidate(end + sign, value, Certainty.LIKELY)


def given_to_programs(words: Sequence[str]) -> Iterator[Candidate]:
    """Yield the secrets in the options of a command, or of one that an unknown wrapper runs."""
    seen = set()
    for at, word in enumerate(words):
        program = word.rpartition("/")[2].lower().removesuffix(".exe")
        if variable := _PROGRAM_IN_VARIABLE.fullmatch(program):
            program = variable[1]
        if program in options.PROGRAMS and program not in seen:
            seen.add(program)
            is_run = not at or words[0] in _PLAIN_WRAPPERS
            certainty = Certainty.SURE if is_run else Certainty.LIKELY
            for after, value in options.secret_values(program, words[at + 1 :]):
                if not _PORTS.fullmatch(value):
                    yield Candidate(after, value, certainty)
            if program == "curl":
                yield from _cookies(words[at + 1 :])


def _cookies(args: Sequence[str]) -> Iterator[Candidate]:
    for option, word in pairwise(args):
        if option in ("-b", "--cookie"):
            for name, value in _COOKIE.findall(word):
                is_session = "sess" in name.lower()
                yield Candidate(name, value, Certainty.SURE if is_session else Certainty.LIKELY)


def given_as_input(program: str, stdin: str) -> Iterator[Candidate]:
    """Yield the secrets in the input of a command for which `reads_secret` holds."""
    rows, certainty = stdin.splitlines()[:4], Certainty.SURE
    if program == "chpasswd":
        rows = [row.partition(":")[2] for row in rows]
    elif program == "sudo":
        # Its command gets the later rows, and the first too if no password was needed.
        rows = rows[:1]
        if any(" " in row for row in rows):
            certainty = Certainty.PART
    for row in rows:
        yield from (Candidate(after, row, certainty) for after in _BEFORE_INPUT)


def given_to_read(words: Sequence[str], stdin: str) -> Iterator[Candidate]:
    """Yield what `read` puts in its last variable, if the name of that says that it is secret."""
    for candidate in named(words[-1], stdin.partition("\n")[0]):
        yield from (candidate._replace(after=after) for after in _BEFORE_INPUT)


def given_by_name(words: Sequence[str], line: str) -> Iterator[Candidate]:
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
            if name.endswith("authorization") or _NAME.search(name) or _LOOSE_NAME.search(name):
                yield Candidate(found[1], found[2], Certainty.LIKELY)
    if len(words) > 2 and words[0] == "printf":
        yield from _given_to_printf(words)
    for name, value in _settings(words):
        for candidate in named(name, value, " "):
            yield candidate._replace(certainty=Certainty.LIKELY)


def _settings(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each name and value that a command may set, as in `aws configure set NAME VALUE`."""
    for at, word in enumerate(words[:-2]):
        if word.rpartition(":")[2] in _SETTING_VERBS:
            yield words[at + 1], words[at + 2]
    if len(words) > 2 and not {"config", "set"}.isdisjoint(words[:3]):  # options may come between
        yield words[-2], words[-1]


def _given_to_printf(words: Sequence[str]) -> Iterator[Candidate]:
    """Yield each argument that goes into a variable with a telling name, or after such a name."""
    if words[1] == "-v":
        names, at = [words[2]], len(words) - 1
    else:
        at = 3 if words[1] == "--" else 2
        names = _PLACE_IN_FORMAT.findall(words[at - 1].replace("%%", ""))
    for name, (before, value) in zip(names, pairwise(words[at - 1 :]), strict=False):
        for candidate in named(name, value):
            yield candidate._replace(after=f"{before[-_END_OF_WORD:]} ")


def _assigned(
    name: str, value: str, line: str, *, is_whole: bool, is_text: bool
) -> Iterator[Candidate]:
    """Yield the secret in a word `name=value`, which may also be a form's fields or a script."""
    for candidate in named(name, value):
        if is_whole or any(candidate.after + quote in line for quote in ("'", '"', "$'")):
            yield candidate
            continue
        field = _NEXT_FIELD.split(value, 1)[0]
        if _MAY_RUN.search(field) and not is_text:
            yield Candidate(
                candidate.after, field.partition(" ")[0].partition("\n")[0], Certainty.PART
            )
        else:
            yield candidate._replace(value=field)


def given_in_shell_syntax(line: str) -> Iterator[Candidate]:
    """Yield each secret that is a default or an element, as in `${TOKEN:-x}` and `[token]=x`."""
    for name, sign, value in _DEFAULT.findall(line):
        yield from named(name, value, sign)
    for name, *spellings in _ELEMENT.findall(line):
        yield from named(name, "".join(spellings), "]=")


def given_inside(text: str) -> Iterator[Candidate]:
    """Yield the secrets within one word or text: in an address, a header, JSON, SQL or code."""
    for found in _IN_ADDRESS.finditer(text):
        yield Candidate(text[found.start() : found.start(1)], found[1])
    for user in _TOKEN_AS_USER.findall(text):
        yield Candidate("://", user, Certainty.PART)
    for name, value in _AFTER_PASSWORD.findall(text):
        yield Candidate(name, value, Certainty.PART)
    for name, value in _IN_CONNECTION_STRING.findall(text):
        yield Candidate(name, value)
    for found in _QUOTED_FIELD.finditer(text):
        value = found[2] or found[3]
        # The quote may have closed a string, and then what follows it is code.
        may_be_code = _AFTER_STRING.match(value) or (" " in value and found[1][-1] != " ")
        if may_be_code or _BETWEEN_COMMANDS.search(value):
            yield Candidate(found[1], value, Certainty.PART)
        else:
            yield Candidate(found[1], value)
    if setting := _SETTING.fullmatch(text):
        yield Candidate(setting[1], setting[2], Certainty.LIKELY)
    for start, end in secrets.spans(text):
        yield Candidate("", text[start:end], Certainty.PART)
