"""Find secret values in text, and mask them. Every pattern runs in linear time."""

import re
from collections.abc import Iterator
from typing import NamedTuple

MASK = "[masked]"
_LONGEST_SECRET = 8192

# A value stops short of anything that could run, so that commands beside it stay on record.
_BARE = r"""[^\s"'`$\\;&|<>(){}]"""
_VALUE = "|".join(
    [
        r"'(?![;&|)])([^'\s]{1,500})'",  # one word, in quotes that make any character harmless
        r"""\\?["'](?!\s)([^"'`$\\\n;&|]{1,500})\\?["']""",  # several plain words
        rf"""\\?["']?((?!-){_BARE}+)""",
    ]
)
_NAME = (
    r"(?:password|passwd|passphrase|secret|token|api[_-]?key|access[_-]?key|private[_-]?key"
    r"|(?<=_)(?:pass|pwd)|(?-i:_KEY))(?:[_-](?!file|path|dir|url|name|id|type|stdin)[a-z]{1,12}){0,2}"
)
_NAME_CLUES = "pass secret token key pwd"


class _Kind(NamedTuple):
    clues: list[str]
    """Words in lower case. Text that holds none of them is not searched."""
    pattern: re.Pattern[str]
    """The last group to match is the secret."""


def _kind(clues: str, pattern: str) -> _Kind:
    return _Kind(clues.split(), re.compile(pattern))


def _option_of(programs: str, option: str) -> _Kind:
    """The program must start a command: `find /var/lib/mysql -path x` holds no password."""
    start = r"(?:^|[;&|(\n]|exec(?: \S+){1,3} )\s{0,20}"
    clues = programs.replace("|", " ")
    return _kind(clues, rf"{start}(?:{programs})\b[^\n;&|]{{0,200}}? {option}(?:{_VALUE})")


_SHAPED = {
    "private key": _kind(
        "private",
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"((?:\s|\\n|(?:Proc-Type|DEK-Info): [\w,-]++|[\w+/=]++(?=(?:\s|\\n){0,9}-----END)"
        r"|[\w+/=]{32,}+)++)",
    ),
    "model or payment key": _kind(
        "sk- sk_ rk_", r"\b((?:sk-|[sr]k_(?:live|test)_)(?=[\w-]{0,99}?[A-Za-z0-9]{16})[\w-]{20,})"
    ),
    "GitHub token": _kind(
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"\b((?:gh[pousr]|github_pat)_\w{20,})"
    ),
    "AWS key id": _kind("akia asia", r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    "GitLab, Slack, Google or PyPI token": _kind(
        "glpat- xox aiza pypi-", r"\b((?:glpat-|xox[abeprs]-|AIza|pypi-AgE)[\w-]{16,})"
    ),
    "npm or Hugging Face token": _kind("npm_ hf_", r"\b((?:npm|hf)_[A-Za-z0-9]{30,})"),
    "JWT": _kind("eyj", r"(?<![\w-])(eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,})"),
    "password or token in a URL": _kind(
        "://", r"""://(?:[^\s/:@]{0,200}:(?!\$)([^\s/@"'`(]{1,200})|([\w-]{20,200}))@"""
    ),
}
_KINDS = {
    **_SHAPED,
    "Authorization header": _kind(
        "authorization",
        rf"""(?i)authorization\\?["']?: ?\\?["']?(?:[a-z]{{3,10}} )?+({_BARE}{{6,}})""",
    ),
    "bearer token": _kind("bearer", r"\bBearer ([\w.~+/=-]{16,})"),
    "cookie": _kind("cookie:", r"""(?i)["']cookie: ([^"'`$\n]{1,4096})["']"""),
    "curl -u user:secret": _kind(
        "curl",
        rf"""\s(?:-[a-zA-Z]{{0,4}}u ?|--user[ =])["']?[\w.@-]{{1,99}}:(?![0-9]+\s)({_BARE}+)""",
    ),
    "mysql -psecret": _option_of("mysql|mysqldump|mariadb", "-p"),
    "login -p secret": _option_of("sshpass|docker login|podman login", "-p ?"),
    "redis-cli -a secret": _option_of("redis-cli", "-a "),
    "SQL": _kind("password identified", r"(?i)(?:\spassword|identified by) '([^'\s]{1,200})'"),
    "--token secret": _kind(_NAME_CLUES, rf"(?i)(?:--|\bset )[\w-]{{0,20}}{_NAME} (?:{_VALUE})"),
    "TOKEN=secret": _kind(_NAME_CLUES, rf"(?i){_NAME}=(?!=)(?:{_VALUE})"),
    # With spaces round the sign it may well be code, so the value must end a string or a line.
    "token: secret": _kind(
        _NAME_CLUES,
        rf"""(?im){_NAME}(?:\\?["']?: ?| = )"""
        rf"""(?:(?=\\?["'])(?:{_VALUE})|({_BARE}{{6,500}}+)(?=["']|$))""",
    ),
}


def mask(text: str) -> str:
    lowered = text.lower()
    for clues, pattern in _KINDS.values():
        if any(clue in lowered for clue in clues):
            text = pattern.sub(_masked, text)
    return text


def found(text: str) -> Iterator[tuple[str, int]]:
    """The kind and position of each secret that has a shape of its own, unlike `TOKEN=x`."""
    lowered = text.lower()
    for name, (clues, pattern) in _SHAPED.items():
        if any(clue in lowered for clue in clues):
            yield from (
                (name, match.start(match.lastindex or 0)) for match in pattern.finditer(text)
            )


def masked_start(text: str, length: int) -> str:
    """Masked before it is cut, since half a secret is not recognised as one."""
    return mask(text[: length + _LONGEST_SECRET])[:length]


def _masked(match: re.Match[str]) -> str:
    start, end = match.span(match.lastindex or 0)
    if match.string[start:end].isspace():
        return match[0]
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]
