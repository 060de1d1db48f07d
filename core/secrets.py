"""Find secret values in text, and mask them. Every pattern runs in linear time."""

import re

MASK = "[masked]"
_LONGEST_SECRET = 8192

_SECRET_NAME = (
    r"(?:password|passwd|passphrase|secret|token|api[_-]?key|(?:access|private|secret)[_-]?key)"
)
# A value never takes in `$`, a backtick or an operator, so masking cannot hide a command.
_VALUE = r"""[^\s"'`$\\;&|<>(){}]"""
_QUOTED_OR_BARE = rf"""(?:\\?["']([^"'`$\\\n;&|]{{1,500}})\\?["']|\\?["']?((?!-){_VALUE}+))"""

# Each pattern is tried only if the text holds one of its clues. Its last group is the secret.
_PATTERNS = [
    (clues.split(), re.compile(pattern))
    for clues, pattern in {
        "private": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"((?:[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/=]++(?=\s*-----END)|\s|\\n)+)",
        "sk- sk_ rk_": r"\b((?:sk-|[sr]k_(?:live|test)_)(?=[\w-]{0,99}[0-9])[\w-]{20,})",
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_": r"\b((?:gh[pousr]|github_pat)_\w{20,})",
        "akia asia": r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b",
        "glpat- xox aiza pypi-": r"\b((?:glpat-|xox[abeprs]-|AIza|pypi-AgE)[\w-]{16,})",
        "npm_ hf_": r"\b((?:npm|hf)_[A-Za-z0-9]{30,})",
        "eyj": r"(?<![\w-])(eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,})",
        "://": rf"://[^\s/:@]{{0,200}}:((?:(?![/@]){_VALUE}){{1,200}})@",
        "authorization": rf"""(?i)authorization\\?["']?: ?\\?["']?"""
        rf"(?:bearer |basic |token )?+({_VALUE}{{6,}})",
        "bearer": r"\bBearer ([\w.~+/=-]{16,})",
        "curl": rf"""(?:\s-u ?|\s--user[ =])["']?[\w.@-]{{1,99}}:(?![0-9]+\s)({_VALUE}+)""",
        "mysql mariadb": rf"\b(?:mysql|mariadb)[^\n;&|]{{0,200}}? -p{_QUOTED_OR_BARE}",
        "sshpass": rf"\bsshpass -p ?{_QUOTED_OR_BARE}",
        "pass secret token key": rf"(?i)(?:--[\w-]{{0,20}}{_SECRET_NAME} "
        rf"""|{_SECRET_NAME}(?:=(?!=)|\\?["']?: ?(?=\\?["'])| = (?=\\?["']))"""
        rf"|[_-]key: ){_QUOTED_OR_BARE}",
    }.items()
]


def mask(text: str) -> str:
    lowered = text.lower()
    for clues, pattern in _PATTERNS:
        if any(clue in lowered for clue in clues):
            text = pattern.sub(_masked, text)
    return text


def masked_start(text: str, length: int) -> str:
    """Masked before it is cut, since half a secret is not recognised as one."""
    return mask(text[: length + _LONGEST_SECRET])[:length]


def _masked(match: re.Match[str]) -> str:
    start, end = match.span(match.lastindex or 0)
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]
