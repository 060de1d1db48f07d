"""The specifics that a text asserts. These patterns are strict, since a hit blocks a call."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from bouncer.core.guards import markup
from bouncer.core.guards.epistemic import literals
from bouncer.core.guards.epistemic.authorship import credited_names
from bouncer.core.guards.epistemic.literals import Literal
from bouncer.core.util import lazy_regex


class Claim(NamedTuple):
    kind: str
    key: str
    start: int
    end: int


FIGURE = "performance number"

# An agent's own prompt, which hooks do not show, tells it to sign commits and pull requests so.
_SIGNATURES = (
    lazy_regex.pattern(r"-[Bb]y: [^\n<]{1,80}<"),
    lazy_regex.pattern(r"Generated with \[.{1,120}"),
)


def in_prose(text: str) -> Iterator[Claim]:
    """Yield every kind of claim in a document or a message."""
    fenced = markup.fences(text)
    prose = markup.blanked(text, fenced)
    for signature in _SIGNATURES:
        prose = markup.without(signature, prose)
    links = list(literals.urls(prose))
    yield from (Claim("deep URL", *link) for link in links if _is_deep(link, prose))
    prose = markup.blanked(prose, markup.Stretches((start, end) for _, start, end in links))
    for kind, find in _FINDERS.items():
        yield from (Claim(kind, *literal) for literal in find(prose))
    for start, end in fenced.spans:
        for kind, key, first, last in in_code(text[start:end]):
            yield Claim(kind, key, start + first, start + last)


def in_code(text: str, path: str = "") -> Iterator[Claim]:
    """Yield the only claims that count in code: CVE numbers and dependency pins."""
    yield from (Claim("CVE", *literal) for literal in literals.cves(text))
    is_manifest = bool(_MANIFEST.fullmatch(posixpath.basename(path)[-255:].lower()))
    for version, start, end in literals.dotted(text):
        if _is_pin(version.count("."), _before(text, start, 120), is_manifest):
            yield Claim("dependency pin", version, start, end)


def _before(text: str, position: int, length: int) -> str:
    return text[max(position - length, 0) : position].rpartition("\n")[2]


_MANIFEST = lazy_regex.pattern(
    r".*(?:requirements|constraints).*\.(?:txt|in)|(?:package|composer|deno)\.json|setup\.(?:py|cfg)"
    r"|(?:pyproject|cargo|pixi)\.toml|pipfile|gemfile|go\.mod|pom\.xml|.*\.(?:gemspec|csproj)"
    r"|build\.gradle(?:\.kts)?|environment\.ya?ml|pubspec\.yaml"
)
_OWN_VERSION = lazy_regex.pattern(
    r"""\s*["']?(?:[\w.-]*version_*|edition|go|python|requires-python|python_requires)\b""", re.I
)
_PIN_OPERATORS = ("==", ">=", "~=", "@", "@^", "@~", "@v")
_TABLE_PIN = lazy_regex.pattern(r"""\s*["']?[@\w./-]+["']?\s*[:=]\s*["'](?:[\^~]|[>=]=? ?)?""")
_REQUIREMENT = lazy_regex.pattern(
    r"""(?:^\s*(?:- )?|["']|\b(?:install|add)\b.* )[\w.\[\],-]+[=>~]=$"""
)
_IMAGE = lazy_regex.pattern(r"\s*(?:FROM|image:) \S+:v?")


def _is_pin(dots: int, before: str, is_manifest: bool) -> bool:
    if dots > 2 or not before or _OWN_VERSION.match(before):
        return False
    if is_manifest:
        return not before.lstrip().startswith(("#", "//", "<?")) and "://" not in before[-60:]
    if before.endswith(_PIN_OPERATORS):  # with one dot, it may well compare a number
        is_installed = "install " in before or " add " in before
        return is_installed or (
            dots == 2 and ("@" in before[-2:] or bool(_REQUIREMENT.search(before)))
        )
    is_range = before.endswith(("^", "~")) and dots == 2
    return bool(_TABLE_PIN.fullmatch(before) if is_range else _IMAGE.fullmatch(before))


_VERSION_CUE = lazy_regex.pattern(
    r"(?:(?<![\w/.])v|(?i:\b(?:version|release)s?:? )|[=~>]= ?|[@^])$"
)
_PRODUCT = lazy_regex.pattern(r"\b(?:[A-Z][A-Za-z]+(?:\.js)?|[a-z]+[A-Z]\w*|python|node|npm) $")
_NUMBERED = r"section|chapter|figure|fig|table|step|part|appendix|item|rule|phase|task|clause"
_CITATION = lazy_regex.pattern(
    rf"(?i)(?:\b(?:{_NUMBERED})s?\.? |\u00a7 ?|^#+ \[?|cen[cs]e,? version )$"
)
_NO_PRODUCT = lazy_regex.pattern(
    r"(?i)\b(?:example|page|see|in|at|of|to|is|about|only|the|from|default|score|returns?|use|set"
    r"|apache|licen[cs]e|[al]?gpl|mpl|epl|by|oauth|web|usd|eur|gbp)s? $"
)
_OR_LATER = lazy_regex.pattern(r" or (?:later|newer)")
_MEASURE = lazy_regex.pattern(r"[%A-Za-z]| ?(?:[KMGT]i?B|ms|s|sec\w*|x|times|million|billion)\b")


def _versions(text: str) -> Iterator[Literal]:
    for version, start, end in literals.dotted(text):
        if _is_version(version.count("."), _before(text, start, 20), text[end : end + 10]):
            yield Literal(version, start, end)


def _is_version(dots: int, before: str, after: str) -> bool:
    if dots > 2 or _CITATION.search(before):  # three dots make an address
        return False
    if cue := _VERSION_CUE.search(before):
        return dots == 2 or not cue[0].endswith("= ")
    if dots == 2:
        return not (before[-1:].isalnum() or before.endswith(("/", "_")))
    is_product = _PRODUCT.search(before) and not _NO_PRODUCT.search(before)
    return bool(_OR_LATER.match(after) or (is_product and not _MEASURE.match(after)))


_NOT_PUBLIC = lazy_regex.pattern(
    r"(?:localhost|[0-9.]+|\[.*|[\w-]+|.*\.(?:local|test|internal))(?::\w+)?"
)


def _is_deep(link: Literal, text: str) -> bool:
    """Return whether a link claims something. A front page, template or local address does not."""
    host, _, path = link.key.partition("/")
    is_template = any(mark in link.key for mark in "{$*") or text[link.end : link.end + 1] == "<"
    return bool(path) and not (path.isalpha() or is_template or _NOT_PUBLIC.fullmatch(host))


_COMPARISON = lazy_regex.pattern(
    r"(?i) (?:\w+ )?(?:faster|slower|quicker|speed-?up|improvement|less|fewer|smaller|lower|higher"
    r"|reduction|overhead|throughput|as fast)\b"
)
_GAIN = lazy_regex.pattern(
    r"(?i)\b(?:faster|slower|speed|latency|throughput|cut|reduc|improv).*\b(?:by|of) "
)
_SPEED = lazy_regex.pattern(
    r"(?i)\b(?:t(?:akes?|ook)|latency|p9\d|p50|(?:runs?|ran|complete\w|finish\w*) in)\b"
)
_SETTING = lazy_regex.pattern(
    r"(?i)\b(?:time-? ?outs?|every|interval|delay|sleep|wait|debounce|retr[yi]|back-?off|default"
    r"|ttl|expir|poll|throttl|animation|transition)"
)


def _figures(text: str) -> Iterator[Literal]:
    for figure in literals.figures(text):
        unit, before = figure.key.partition(" ")[2], _before(text, figure.start, 40)
        if unit in ("x", "%"):
            is_claim = bool(_COMPARISON.match(text, figure.end) or _GAIN.search(before))
        elif unit.endswith("/s"):
            is_claim = True
        else:  # a duration that somebody chose is not a measurement
            is_chosen = _SETTING.search(before + text[figure.end : figure.end + 10])
            is_claim = not is_chosen and (unit != "s" or bool(_SPEED.search(before)))
        if is_claim:
            yield figure


_EVERYWHERE = frozenset({"--help", "--version", "/usr/bin/env", "/usr/bin", "/usr/local/bin"})


def _unless_universal(
    find: Callable[[str], Iterator[Literal]],
) -> Callable[[str], Iterator[Literal]]:
    return lambda text: (each for each in find(text) if each.key not in _EVERYWHERE)


_PER = lazy_regex.pattern(r"/[a-zA-Z1]| (?:per|an?|each|million|billion)\b")


def _prices(text: str) -> Iterator[Literal]:
    for price in literals.prices(text):
        is_parameter = price.end - price.start == 2 and text[price.start] == "$"  # as `$1` is
        if not is_parameter or _PER.match(text, price.end):
            yield price


_NAME = r"(?!(?:As|The|But|And|In) )(?:[A-Z][\w&'-]++ ){0,3}[A-Z][\w&-]++"
_SOURCES_NAMED_AFTER = (
    lazy_regex.pattern(rf"ccording to (?:the |an? )?({_NAME})"),
    *(
        lazy_regex.pattern(rf"{work} (?:by|from) ({_NAME})")
        for work in ("study", "survey", "research")
    ),
    lazy_regex.pattern(rf"Per (?:the )?({_NAME}),"),
)
_REPORTING = (
    *("stated", "states", "showed", "wrote", "found", "estimates", "estimated", "claims"),
    *("claimed", "confirmed", "reports", "reported", "warns", "warned"),
)
_SAYINGS = (
    lazy_regex.pattern(rf"that\b(?:{'|'.join(f'(?<= {verb} that)' for verb in _REPORTING)})"),
    *(lazy_regex.pattern(rf"{verbs}\b") for verbs in ("sa(?:id|ys)", "announced", "recommends")),
)
_SAYER = lazy_regex.pattern(
    rf"\b({_NAME})(?: (?:et al\.|once|has|also|study|survey|researchers))? [a-z]+(?: that)?$"
)
_NOBODY = lazy_regex.pattern(
    r"(?i)it|this|that|the|he|she|we|they|you|who|which|as|one|\w*(?:body|one)|\w{4,}ing|users?"
    r"|tests?|error|message|output|logs?|docs?|readme|ci|spec|review(?:er)?|people|table|section"
)


def _attributions(text: str) -> Iterator[Literal]:
    yield from credited_names(text)
    named = [found for pattern in _SOURCES_NAMED_AFTER for found in pattern.finditer(text)]
    for verb in (found for pattern in _SAYINGS for found in pattern.finditer(text)):
        named += filter(None, [_SAYER.search(text, max(verb.start() - 60, 0), verb.end())])
    for found in named:
        last_name = found[1].rpartition(" ")[2]
        if not _NOBODY.fullmatch(last_name):
            yield Literal(last_name.lower(), *found.span(1))


_FINDERS = {
    "version": _versions,
    "CVE": literals.cves,
    FIGURE: _figures,
    "flag": _unless_universal(literals.flags),
    "system path": _unless_universal(literals.paths),
    "date": literals.dates,
    "price": _prices,
    "attribution": _attributions,
}
