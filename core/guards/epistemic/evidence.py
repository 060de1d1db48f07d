"""What an event shows the agent. These patterns are lenient, since a sighting only excuses."""

from collections.abc import Iterator
from hashlib import blake2b

from bouncer.core.calls import Call, CallFinished, Event, Kind, SessionStarted, UserPrompt
from bouncer.core.guards.epistemic import literals
from bouncer.core.guards.places import is_document
from bouncer.core.util import lazy_regex

UNSEEN = "Nothing in this session shows"
"""How the guard's own block begins."""

_REFUSALS = (UNSEEN, "bouncer blocked this call", "The user denied this call")
_OWN_BLOCK = lazy_regex.pattern(rf"{UNSEEN}.*")
_CAPITALISED = lazy_regex.pattern(rf"{literals.CAPITAL}(?<!\w\w)[\w&-]{{1,30}}+(?!\w)")
_HANDLES = tuple(
    lazy_regex.pattern(rf"{before}([\w-]{{1,39}})")
    for before in ("@", r"github\.com[:/]", r'login": ?"', r"uthor:\s")
)
_WORD = lazy_regex.pattern(r"[\w&-]{2,31}")
_BARE_ADDRESS = lazy_regex.pattern(r"\.(?:com|org|net|io|dev|rs)[:/][\w./~%+@-]++")
_HOST = lazy_regex.pattern(r"[\w.-]+$")
_HOME_PATH = lazy_regex.pattern(r"/(?:\.[\w-]++|Library)(?:/[\w.@+-]*[\w+])++")
_MAX_DEPTH = 12


def digest(key: str) -> str:
    """Hash a key. Only digests are kept, since tool output may hold secrets and terms."""
    return blake2b(key.encode(errors="replace"), digest_size=6).hexdigest()


def in_event(event: Event) -> set[str]:
    """Return the keys of all that an event shows the agent."""
    match event:
        case UserPrompt(text=text, attached=attached):
            text = _OWN_BLOCK.sub("", f"{text}\n{attached}")  # pasted, or fed back by a script
            return in_text(text) | set(_WORD.findall(text.lower()))  # people type names in any case
        case SessionStarted(system_prompt=text):
            return in_text(text)
        case CallFinished(call, failed, output) if not any(mark in output for mark in _REFUSALS):
            # A write's result merely repeats what the agent wrote.
            shown = set() if call.kind in (Kind.WRITE, Kind.EDIT, Kind.PATCH) else in_text(output)
            return shown if failed else shown | _proven_by(call)
    return set()


def _proven_by(call: Call) -> set[str]:
    """Return what a call that worked has proved to exist: its flags, paths and links.

    A flag that the agent's own code defines counts too.
    """
    if not call.changes:
        proven = set(_flags_and_paths(call.command))
        if call.kind is not Kind.SHELL:
            proven.update(_links(call.command))
        return proven
    is_code = not any(is_document(change.path) for change in call.changes)
    return set(_flags_and_paths(call.written)) if is_code else set()


def in_text(text: str) -> set[str]:
    keys = {*_flags_and_paths(text), *_links(text), *_figures(text)}
    keys.update(key for find in (literals.cves, literals.prices) for key, _, _ in find(text))
    keys.update(name.lower() for name in set(_CAPITALISED.findall(text)))
    keys.update(name.lower() for handle in _HANDLES for name in handle.findall(text))
    for key in {key for key, _, _ in literals.dates(text)}:
        keys |= {key, key[:7]}
    for dotted in {key for key, _, _ in literals.dotted(text)}:
        keys.update(_leading(dotted, "."))
        keys.add(f"{dotted}.0" if dotted.count(".") == 1 else dotted)
    return keys


def _flags_and_paths(text: str) -> Iterator[str]:
    yield from literals.FLAG.findall(text)
    for path in {*literals.PATH.findall(text), *_HOME_PATH.findall(text)}:
        yield from _leading(path, "/")


def _links(text: str) -> Iterator[str]:
    addresses = {key for key, _, _ in literals.urls(text)}
    for found in _BARE_ADDRESS.finditer(text):  # as in git@host.com:owner/name.git
        if host := _HOST.search(text, max(found.start() - 60, 0), found.start()):
            addresses.add(literals.url_key(host[0] + found[0].replace(":", "/").rstrip(".")))
    for address in addresses:
        yield from _leading(address, "/")
        yield from address.partition("/")[0].split(".")  # a site's name is its owner's


def _figures(text: str) -> Iterator[str]:
    """Yield each figure, also as it would be rounded, and seconds as milliseconds."""
    for key in {key for key, _, _ in literals.figures(text)}:
        yield key
        amount, _, unit = key.partition(" ")
        if "." in amount:
            yield from (f"{literals.number(f'{float(amount):.{n}f}')} {unit}" for n in (0, 1, 2))
            if unit == "s":
                yield f"{float(amount) * 1000:.0f} ms"


def _leading(whole: str, separator: str) -> Iterator[str]:
    """Yield the leading parts of a key: `1.2.3` shows `1.2`, and a page shows those above it."""
    parts = whole.split(separator, _MAX_DEPTH)
    return (separator.join(parts[:count]) for count in range(2, len(parts) + 1))
