"""Find secret values in text, and mask them. Every pattern runs in linear time."""

import base64
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import groupby, islice
from typing import NamedTuple
from urllib.parse import unquote

MASK = "[masked]"
LONGEST_SECRET = 8192
_SHORT = 200
_WINDOW = 32 * 1024
"""A search holds the interpreter, even in a thread, so a long text is searched in such parts."""

# A value stops short of anything that could run, so that commands beside it stay on record.
_BARE = r"""[^\s"'`$\\;&|<>(){}]"""
REFERENCE = r"""\\?["']?(?:id|type|src|source)=[\w./~-]"""
"""The start of a value that only says where a secret is, as in `docker build --secret id=npm`."""
_SPELLINGS = "|".join(
    [
        r"'(?![;&|),])([^'\s]{1,500})'",  # one word, in quotes that make any character harmless
        r"""\\?["'](?![\s,])([^"'`$\\\n;&|]{1,500})\\?["']""",  # several plain words
        rf"""\\?["']?((?![-,]){_BARE}+)""",
    ]
)
_VALUE = rf"(?!{REFERENCE})(?:{_SPELLINGS})"
_HARMLESS_KEYS = "CACHE FOREIGN IDEMPOTENCY ISSUE OBJECT PARTITION PUBLIC ROUTING SORT"
_KEY = "_KEY" + "".join(f"(?<!{kind}_KEY)" for kind in _HARMLESS_KEYS.split())
NAME = (
    r"(?:password|passwd|passphrase|secret(?:key)?|token|api[_-]?key|(?:access|private)[_-]?key"
    rf"|(?<=_)(?:pass|pwd)|(?-i:{_KEY}))"
    r"(?:[_-](?!file|path|dir|url|name|id|type|stdin)[a-z]{1,12}){0,2}(?:[_-]?[0-9]{1,2})?"
)
IN_SQL = r"(?:\bpassword(?: for \S{1,99}+)?(?: =)? |\bidentified (?:with \w{1,40}+ )?by )"
"""The words that come before a password in a statement."""
_SPACE = r"(?:[ \t]|\\\r?\n){1,40}+"
_GAP = rf'(?:{_SPACE}|", (?="[^-]))'
"""What parts an option from its value: in a line, across a continued one, or in a JSON list."""
_SETS = r"\bconfig(?:ure)? set |\bset (?!(?:password|secret|token) )"
"""What comes before a setting's name. "Set token expiry" is more likely a sentence."""
_NAME_CLUES = "passw passp _pass secret token _key -key ikey skey ekey _pwd"
# A word's start, also after a line break as JSON writes it, or inside a name if a long run follows.
_START = r"(?:\b|(?<=\\[nrt])|(?<=_)(?=[\w-]{0,20}?[A-Za-z0-9]{24}))"
_NO_NAME = r"(?=[\w-]{0,60}?[A-Za-z0-9]{12})(?=[\w-]{0,40}?[0-9])"
"""What tells a token from a name in code, such as `sbp_over_24_hours`."""


class _Kind(NamedTuple):
    clues: frozenset[str]
    """Words in lower case. Text that holds none of them is not searched."""
    pattern: str
    """The last group to match is the secret."""


def _kind(clues: str, pattern: str) -> _Kind:
    return _Kind(frozenset(clues.split()), pattern)


def _prefixed(prefixes: str, rest: str) -> _Kind:
    starts = "|".join(map(re.escape, prefixes.split()))
    return _kind(prefixes.lower(), rf"{_START}((?:{starts}){rest})")


def _option_of(programs: str, option: str) -> _Kind:
    """Return the kind for a password that is given to one of these programs as an option.

    The program must start a command: `find /var/lib/mysql -path x` holds no password. `options`
    knows more programs, but only for text that is searched for values, which not all is.
    """
    start = (
        r"(?:^|[;&|(\n`]|exec(?: \S{1,99}){1,8} |\b(?:sudo|time|then|do) |bin/|-- |=\S{1,99} "
        r"""|\\n|(?:": \[?|-l?c |-Command )\\?["'])\s{0,20}"""  # in JSON, or given to a shell
    )
    clues = programs.replace("|", " ")
    between = r'(?:[^\n;&|]|(?<=\\)\n){0,200}?(?:[ \t"]|\\\n)'
    return _kind(clues, rf'{start}(?:{programs})\b{between}{option}(?!", )(?:{_VALUE})')


def password_in_address(character: str) -> str:
    """Return the pattern for a URL's password of such characters, among which may be `@` or `/`.

    It ends at the `@` before a host with a dot, or else at the last one.
    """
    host = r"""[\w-]{1,63}+\.[\w.:-]{1,200}+/|[^@\s?"',]{0,200}+(?!@)"""
    return rf"://[^\s/:@]{{0,200}}+:(?![0-9]{{1,5}}[/?#])({character}{{1,200}}?)@(?={host})"


_SHAPED = {
    "private key": _kind(
        "private",
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"((?:\s|\\n|(?:Proc-Type|DEK-Info): [\w,-]++|[\w+/=]++(?=(?:\s|\\n){0,9}-----END)"
        r"|[\w+/=]{32,}+|(?:MII|MHc|b3Blbn)[\w+/=]++)++)",  # or the start of one
    ),
    "model or payment key": _kind(
        "sk- sk_ rk_",
        _START + r"((?:sk-|[sr]k_(?:live|test)_)(?=[\w-]{0,99}?[A-Za-z0-9]{16})[\w-]{20,})",
    ),
    # These have dashes and underscores at random, so they may lack such a run.
    "Anthropic or OpenAI key": _prefixed(
        "sk-ant- sk-proj- sk-svcacct- sk-admin-", r"(?=[\w-]{0,60}?[A-Z][a-z0-9])[\w-]{40,}"
    ),
    "model provider's key": _prefixed("gsk_ xai- pplx- r8_ csk- hf_ sk_", "[A-Za-z0-9]{30,}"),
    "AI service's key": _prefixed("nvapi- tvly- pcsk_ lsv2_pt_ lsv2_sk_", r"[\w-]{30,}"),
    "GitHub token": _prefixed(
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"(?=\w{0,40}?[A-Za-z0-9]{16})\w{20,}"
    ),
    "GitLab token": _prefixed("glpat- gldt- glrt- glptt- gloas-", r"[\w-]{16,}"),
    "AWS key id": _prefixed("AKIA ASIA ABIA", r"[A-Z0-9]{16}\b"),
    "Google key": _prefixed("AIza GOCSPX- ya29.", r"[\w-]{16,}"),
    "Azure key": _kind("accountkey= accesskey=", r"(?:Account|SharedAccess)Key=([\w+/]{40,}=*)"),
    "Slack token": _prefixed("xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-1-", r"[\w-]{16,}"),
    "package registry's token": _prefixed(
        "npm_ pypi-AgE rubygems_ dckr_pat_ AKCp", r"(?=[\w-]{0,40}?[A-Za-z0-9]{16})[\w-]{27,}"
    ),
    "hosting service's token": _prefixed(
        "dop_v1_ doo_v1_ dor_v1_ sbp_ sb_secret_ nfp_ fo1_ pscale_tkn_ pscale_pw_ tskey- HRKU-",
        _NO_NAME + r"[\w-]{30,}",
    ),
    "secret store's token": _prefixed("hvs. hvb. dp.pt. ops_eyJ AGE-SECRET-KEY-1", r"[\w-]{40,}"),
    "service's token": _prefixed(
        "whsec_ shpat_ shpss_ shpca_ sq0atp- sq0csp- lin_api_ ntn_ PMAK- glsa_ glc_ sntrys_ sntryu_"
        " ATATT3 figd_ xkeysib-",
        _NO_NAME + r"[\w=+/-]{22,}",
    ),
    "ntfy token": _prefixed("tk_", r"(?=[a-z]{0,28}[0-9])[a-z0-9]{29}\b"),
    "phone's topic": _prefixed("bouncer-ask- bouncer-answer-", "[0-9a-f]{32}"),
    "Databricks token": _prefixed("dapi", r"[0-9a-f]{32}\b"),
    "SendGrid key": _prefixed("SG.", r"[\w-]{22}\.[\w-]{43}"),
    "Telegram token": _kind(":aa", r"(?<![0-9])([0-9]{8,10}:AA[\w-]{33})"),
    "webhook address": _kind(
        "hooks.slack.com api/webhooks",
        r"(?:hooks\.slack\.com/services/\w{1,20}/\w{1,20}|/api/webhooks/[0-9]{17,20})/([\w-]{24,})",
    ),
    "JWT": _kind("eyj", r"(?<![\w-])(eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,})"),
    "password or token in a URL": _kind(
        "://",
        r"""://(?:[^\s/:@]{0,200}:(?!\$)([^\s/@"'`(]{1,200})|(?=[\w-]{0,99}?\w{16})([\w-]{20,200}))@""",
    ),
    # Its shape is that it looks random, which a name in code and a UUID do not.
    "named key or token": _kind(
        "ikey _key -key secret token password bearer",
        r"(?i:(?:api[_-]?key|secret(?:[_-]?access)?(?:[_-]?key)?|[_-]token|password)"
        r"""["']?(?: ?[:=] ?| is )["']?|\bbearer )"""
        r"(?=[\w+/-]{0,40}?[0-9][A-Za-z]{1,9}[0-9])(?=[\w+/-]{0,40}?[A-Za-z0-9]{16})"
        r"(?!/)([\w+/-]{20,}+=*)",
    ),
}
_KINDS = {
    "odd password in a URL": _kind("://", password_in_address(_BARE)),
    **_SHAPED,
    "signed link": _kind(
        "sig= signature=", r"(?i)[?&;](?:sig|(?:[\w-]{1,20}[_-])?signature)=([\w%+/=.~-]{16,}+)"
    ),
    "Authorization header": _kind(
        "authorization",
        rf"""(?i)authorization\\?["']?: {{0,9}}\\?["']?"""
        rf"(?:[a-z]{{3,10}}{_SPACE})?+({_BARE}{{6,}})",
    ),
    "bearer token": _kind("bearer", r"\bBearer ([\w.~+/=-]{16,})"),
    "cookie": _kind("cookie:", r"""(?i)["']cookie: ([^"'`$\n]{1,4096})["']"""),
    "curl -u user:secret": _kind(
        "curl",
        rf"""[\s"](?:-[a-zA-Z]{{0,4}}u{_GAP}?|--user(?:=|{_GAP}))\\?["']?"""
        rf"[\w.@-]{{1,99}}:(?![0-9]+\s)({_BARE}+)",
    ),
    "mysql -psecret": _option_of("mysql|mysqladmin|mysqldump|mariadb", "-p"),
    "login -p secret": _option_of(
        "sshpass|docker login|podman login|mongo|mongosh", f"-p(?:{_SPACE})?"
    ),
    "sqlcmd -P secret": _option_of("sqlcmd", f"-P{_GAP}?"),
    "redis-cli -a secret": _option_of("redis-cli", f"-a{_GAP}"),
    "SQL": _kind("password identified", rf"(?i){IN_SQL}'(?![;&|),])([^'\s]{{1,200}})'"),
    "--token secret": _kind(
        _NAME_CLUES, rf"(?i)(?:--|{_SETS})[\w-]{{0,20}}{NAME}{_GAP}(?:{_VALUE})"
    ),
    "?token=sec(ret": _kind(
        _NAME_CLUES,
        rf"(?i)[?&][\w-]{{0,30}}?{NAME}=((?:{_BARE}{{1,200}}+[(){{}}]{{1,9}}+){{1,9}}{_BARE}++)",
    ),
    "TOKEN=secret": _kind(_NAME_CLUES, rf"(?i){NAME}\+?=(?!=)(?:{_VALUE})"),
    # With spaces round the sign it may well be code, so the value must end a string or a line.
    "token: secret": _kind(
        _NAME_CLUES,
        rf"""(?im){NAME}(?:\\?["']?: ?| = )"""
        rf"""(?:(?=\\?["'])(?:{_VALUE})|({_BARE}{{6,500}}+)(?=["']|$))""",
    ),
}

_PLACEHOLDER = (
    r"(?i)x{6}|\*{3}|\.{3}|…|example|placeholder|redacted|change_?me|[-_]0{16}"
    r"|(?<![a-z0-9])(?:your|dummy|fake|insert|replace)(?![a-z0-9])|^your"
    r"|^(?:\s|\\n)*$"  # a private key's first line alone
    r"|^(?:[<\[{].*[>\]}]|[%#]\{.*|%s|%\w+%|x+|[0-9]+[?#,].*)$"  # a template, or a URL's port
    r"|^(?:my|the|some|db)?[_-]?(?:pass(?:word|wd)?|pwd?|secret|token|api[_-]?key)$"
    r"|^(?:postgres|mysql|root|admin|guest|test|user|bar)$"  # what manuals and images set
)

_ADDRESS = r"""://[^\s"'`$\\;|<>(){}]{24,}+"""
_PART_OF_ADDRESS = r"[\w%+.~-]{20,}+"
_MAX_PARTS = 200

_CLUES = sorted({clue for kind in _KINDS.values() for clue in kind.clues})
# Quicker on a short text than looking for each, given that they are grouped by first letter.
_ANY_CLUE = re.compile(
    "|".join(
        f"{re.escape(first)}(?:{'|'.join(re.escape(clue[1:]) for clue in clues)})"
        for first, clues in groupby(_CLUES, key=lambda clue: clue[0])
    )
)


def mask(text: str) -> str:
    """Return the text with `MASK` in place of each secret."""
    if len(text) <= _SHORT and not _ANY_CLUE.search(text.lower()):  # as nearly every text is
        return text
    for start, end in reversed(list(encoded_spans(text))):
        text = text[:start] + MASK + text[end:]
    for _, pattern in _worth_trying(_KINDS, text):
        kept, done = [], 0
        for start, end in _spans_of(pattern, text):
            kept.append(text[done:start])
            done = end
        text = MASK.join([*kept, text[done:]])
    return text


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each secret, in no order. Two kinds may find the same one."""
    yield from encoded_spans(text)
    for _, pattern in _worth_trying(_KINDS, text):
        yield from _spans_of(pattern, text)


def _spans_of(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
    """Yield, in order, the start and end of each secret of one kind."""
    at = 0
    while at < len(text):
        limit = at + _WINDOW + LONGEST_SECRET
        match = pattern.search(text, at, limit)
        if limit < len(text):
            if not match or match.start() >= at + _WINDOW:
                at += _WINDOW
                continue
            if match.end() == limit:  # it may go on
                match = pattern.match(text, match.start()) or match
        if not match:
            return
        start, end = match.span(match.lastindex or 0)
        if text[start:end].strip():
            yield start, end
        at = match.end()


def found(text: str) -> Iterator[tuple[str, int]]:
    """Yield the kind and position of each secret that has a shape of its own, unlike `TOKEN=x`.

    Placeholders are left out. `mask` hides those too, since doing so stops nobody's work.
    """
    seen = set()
    for name, pattern in _worth_trying(_SHAPED, text):
        for match in pattern.finditer(text):
            start, end = match.span(match.lastindex or 0)
            value = text[start:end][:LONGEST_SECRET]
            if start not in seen and not is_placeholder(value):
                yield name, start
            seen.add(start)


def is_placeholder(value: str) -> bool:
    return bool(_compiled(_PLACEHOLDER).search(value))


def encoded_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield, in order, the parts of web addresses that hide a secret in `%` escapes or base64."""
    if "://" not in text:
        return
    addresses = _compiled(_ADDRESS).finditer(text)
    parts = (p for a in addresses for p in _compiled(_PART_OF_ADDRESS).finditer(text, *a.span()))
    for part in islice(parts, _MAX_PARTS):
        if any(any(found(decoded)) for decoded in _decodings(part[0][:LONGEST_SECRET])):
            yield part.span()


def _decodings(part: str) -> Iterator[str]:
    plain = unquote(part)
    if plain != part:
        yield plain
    with suppress(ValueError):
        yield base64.urlsafe_b64decode(plain + "==").decode("ascii")


def masked_start(text: str, length: int) -> str:
    """Mask the text, then cut it. Half a secret would not be recognised as one."""
    return mask(text[: length + LONGEST_SECRET])[:length]


def _worth_trying(kinds: Mapping[str, _Kind], text: str) -> list[tuple[str, re.Pattern[str]]]:
    lowered = text.lower()
    if len(text) <= _SHORT and not _ANY_CLUE.search(lowered):
        return []
    if not (present := {clue for clue in _CLUES if clue in lowered}):
        return []
    return [(name, _compiled(kind.pattern)) for name, kind in kinds.items() if kind.clues & present]


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Compile a pattern on first use, since a gate must start quickly.

    Words are ASCII, or a key that touches Chinese text would have no word boundary.
    """
    return re.compile(pattern, re.ASCII)
