"""How specifics are spelt, and the key that all spellings of one share.

Each pattern starts with a literal or a small class, which `re` skips to quickly.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bouncer.core.util import lazy_regex

CAPITAL = f"[{''.join(filter(str.isupper, map(chr, range(0x500))))}]"
"""Matches a capital letter of the Latin, Greek or Cyrillic alphabet."""


class Literal(NamedTuple):
    key: str
    start: int
    end: int


_DIGIT = r"[0-9](?<![\w.,][0-9])"
_REST = r"[0-9]*+(?:,[0-9]{3})*+(?:\.[0-9]++)?+"

_FROM_FIRST_DOT = lazy_regex.pattern(r"\.(?<=[0-9]\.)[0-9]++(?:\.[0-9]++)*+")
_CVE = lazy_regex.pattern(r"-(?<=(?i:cve)-)([0-9]{4}-[0-9]{4,})")
FLAG = lazy_regex.pattern(r"--(?<![\w-]--)[a-z][a-z0-9]++(?:-[a-z0-9]++)*+")
PATH = lazy_regex.pattern(
    r"/(?:(?<![\w.~/:}*)>-]/)(?:etc|usr|var|opt|proc|sys|lib|lib64|run|boot|srv|Library|System)"
    r"|(?<=~/)(?:\.[\w-]++|Library))(?:/[\w.@+-]*[\w+])++"
)
_URL = lazy_regex.pattern(r"""://(?:[^\s/@]{1,200}@)?([^\s<>"'`|\\\])\0]++)""")

_UNITS = {
    "ns": "ns|nanoseconds?",
    "us": "[u\u00b5\u03bc]s|microseconds?",
    "ms": "ms|msecs?|milliseconds?",
    "/s": r"(?:req(?:uests?)?|ops|operations|queries|tok(?:ens?)?|rows|messages|msgs?|events"
    r"|transactions|frames|writes|reads)(?: ?/ ?s(?:ec(?:ond)?)?| (?:per|a) second)|[qrtf]ps|iops",
    **{f"{size}B/s": f"{size}i?b(?:/s(?:ec)?|ps| (?:per|a) second)" for size in "kmgt"},
    "s": "s|secs?|seconds?",
    "x": "[x\u00d7]|times",
    "%": "%|percent",
}
_UNIT_NAMES = list(_UNITS)
_FIGURE = lazy_regex.pattern(
    rf"({_DIGIT}{_REST})(?:([kKM])(?= ))?[ \u00a0]?(?=[A-Za-z%\u00b5\u03bc\u00d7])"
    rf"(?i:{'|'.join(f'({unit})' for unit in _UNITS.values())})(?!\w)"
)
_CURRENCIES_AFTER = ("USD", "EUR", "GBP", "dollars", "euros", "\u20ac")
_SIGNED_PRICES = [
    lazy_regex.pattern(rf"{sign} ?([0-9]{_REST})(?:[kKMB]\b)?(?![\w{{])")
    for sign in (r"\$", "\u20ac", "\u00a3")
]
_SPELT_PRICE = lazy_regex.pattern(rf"({_DIGIT}{_REST}) ?(?:{'|'.join(_CURRENCIES_AFTER)})(?!\w)")

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<month>(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?))\.?"
)
_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?"
_YEARS = [lazy_regex.pattern(rf"{age}(?<![0-9]{age})[0-9]{{2}}(?![0-9])") for age in ("19", "20")]
_AFTER_YEAR = lazy_regex.pattern(r"([-/])(?P<month>0[1-9]|1[0-2])\1(?P<day>[0-3][0-9])(?![0-9])")
_BEFORE_YEAR = (
    lazy_regex.pattern(rf"\b{_MONTH} +{_DAY},? (?:[0-9:]{{8}} (?:[A-Z]{{3,4}} )?)?$", re.I | re.A),
    lazy_regex.pattern(rf"\b(?:{_DAY} (?:of )?)?{_MONTH},? $", re.I | re.A),
)


def number(written: str) -> str:
    digits = written.replace(",", "")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def dotted(text: str) -> Iterator[Literal]:
    """Yield the versions and fractions."""
    for found in _FROM_FIRST_DOT.finditer(text):
        before = text[max(found.start() - 20, 0) : found.start()]
        start = found.start() - len(before) + len(before.rstrip("0123456789"))
        yield Literal(text[start : found.end()], start, found.end())


def cves(text: str) -> Iterator[Literal]:
    return (Literal(f"CVE-{m[1]}", m.start() - 3, m.end()) for m in _CVE.finditer(text))


def flags(text: str) -> Iterator[Literal]:
    return (Literal(found[0], *found.span()) for found in FLAG.finditer(text))


def paths(text: str) -> Iterator[Literal]:
    for found in PATH.finditer(text):
        start = found.start()
        if text[start - 1 : start] == "~":
            start -= 1
        yield Literal(found[0], start, found.end())


def urls(text: str) -> Iterator[Literal]:
    """Yield the links. A key has no scheme, query or fragment."""
    for found in _URL.finditer(text):
        scheme = text[max(found.start() - 5, 0) : found.start()]
        if scheme.endswith(("http", "https")):
            address = found[1].rstrip(".,;:!?*_")
            start = found.start() - (5 if scheme == "https" else 4)
            yield Literal(url_key(address), start, found.start(1) + len(address))


def url_key(address: str) -> str:
    page = address.partition("#")[0].partition("?")[0].lower()
    return page.removeprefix("www.").rstrip("/").removesuffix(".git")


def figures(text: str) -> Iterator[Literal]:
    """Yield the measurements. A key is the amount, a space and the unit."""
    for found in _FIGURE.finditer(text):
        amount = number(found[1])
        if found[2]:
            amount = number(f"{float(amount) * (1e6 if found[2] == 'M' else 1e3):f}")
        yield Literal(f"{amount} {_UNIT_NAMES[(found.lastindex or 0) - 3]}", *found.span())


def prices(text: str) -> Iterator[Literal]:
    patterns = list(_SIGNED_PRICES)
    if any(currency in text for currency in _CURRENCIES_AFTER):
        patterns.append(_SPELT_PRICE)
    for pattern in patterns:
        yield from (Literal(f"${number(m[1])}", *m.span()) for m in pattern.finditer(text))


def dates(text: str) -> Iterator[Literal]:
    """Yield the dates. A key is the day or the month, in ISO form."""
    for year in (found for pattern in _YEARS for found in pattern.finditer(text)):
        start, end = year.span()
        if iso := _AFTER_YEAR.match(text, end):
            yield Literal(f"{year[0]}-{iso['month']}-{iso['day']}", start, iso.end())
        elif text[start - 1 : start] == " ":
            spelt = (pattern.search(text, max(start - 36, 0), start) for pattern in _BEFORE_YEAR)
            if found := next(filter(None, spelt), None):
                month = _MONTHS.index(found["month"][:3].lower()) + 1
                day = f"-{int(found['day']):02}" if found["day"] else ""
                yield Literal(f"{year[0]}-{month:02}{day}", found.start(), end)
