"""Look for regexes in core/ whose time grows faster than their text.

    python -m tools.fuzz_regexes

Each regex is given texts that go round one of its repeats many times, and then fail to match.
If the code cannot give a regex such a text, list it in `HARMLESS`.
"""

import ast
import importlib
import pkgutil
import re
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from re import _compiler, _parser

import bouncer.core

SMALL, LARGE = 4_000, 16_000
MAX_GROWTH = 8
NOISE_SECONDS, MAX_SECONDS = 0.01, 0.3
HARMLESS = {
    "are given only short texts": """
        _ACCESS_PATH _CLOUD_UPLOAD _FOLDER_AND_VERSION _GAIN _HOST _LOG_LINE _MANIFEST _NOT_PROSE
        _NAMED_THING_WAS _PASSWORD _REQUIREMENT _SAYER _SECRET_IN_BODY _SECRET_VARIABLE _SENDING_URL
        _STEERING_VARIABLE _SUFFIX _UNINSTALLS effects.families.processes effects.fetched_files
    """,
    "are never searched for, though this tool cannot tell": """
        _AWS_COMMAND _ON_FAILURE _ON_SUCCESS _REGULAR_EXPRESSION _TEMPLATE SHAPES
    """,
    "read only the user's own settings": "_STRING_OR_COMMENT _TRAILING_WILDCARDS",
}
_SCANNING = {"search", "finditer", "findall", "sub", "subn", "split"}
_CHARACTERS = "aA1 \n/.-_=:\"'\\x"


def regexes():
    """Yield each regex with its place, and the method that it is used with."""
    for found in pkgutil.walk_packages(bouncer.core.__path__, "bouncer.core."):
        if found.name.endswith("__main__"):
            continue
        module = importlib.import_module(found.name)
        source = Path(module.__file__).read_text()
        short = found.name.removeprefix("bouncer.core.")
        for name, value in vars(module).items():
            if re.search(rf"^{name}\b", source, re.MULTILINE):
                for pattern in _patterns_in(value):
                    yield f"{short}.{name}", pattern, _method_used(name, source)
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Call(
                    ast.Attribute(ast.Name("re"), method), [ast.Constant(str(text)), _, *_]
                ):
                    if method != "compile":
                        yield f"{short}:{node.lineno}", re.compile(text), method


def _method_used(name, source):
    """Return the costliest way in which a module uses a regex. In doubt, that is a search."""
    methods = set(re.findall(rf"\b{name}\.(\w+)", source))
    if re.search(rf"(?:take|_peek)\({name}\)", source):  # the parser's own way to match
        methods.add("match")
    if methods & _SCANNING or not methods & {"match", "fullmatch"}:
        return "search"
    return "fullmatch" if "fullmatch" in methods else "match"


def _patterns_in(value, depth=4):
    if type(value).__name__ in ("Pattern", "_LazyPattern"):
        if isinstance(value.pattern, str):
            yield value.search.__self__
    elif depth and isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _patterns_in(inner, depth - 1)
    elif depth and type(value).__module__.startswith("bouncer.") and hasattr(value, "__dict__"):
        yield from _patterns_in(vars(value), depth - 1)


def walk(nodes, before, loops):
    """Return a text that matches the nodes. Add to `loops` each repeat and the text before it."""
    text = ""
    for node in nodes:
        kind, value = str(node[0]), node[1]
        if kind in ("LITERAL", "NOT_LITERAL", "ANY", "IN"):
            text += _characters_of(node)[:1]
        elif kind == "BRANCH":
            text += [walk(branch, before + text, loops) for branch in value[1]][0]  # noqa: RUF015
        elif kind in ("SUBPATTERN", "ATOMIC_GROUP"):
            text += walk(value[-1] if kind == "SUBPATTERN" else value, before + text, loops)
        elif kind.startswith("ASSERT"):
            walk(value[1], before + text, loops)
        elif kind.endswith("_REPEAT"):
            least, most, body = value
            once = walk(body, before + text, loops)
            if most > 1:
                units = _characters_of(body[0]) if len(body) == 1 else ""
                loops.update((before + text, unit) for unit in (once, *units) if unit)
            text += once * least
    return text


def _characters_of(node):
    """Return some of the characters that a node matches, if it matches a single one."""
    kind, value = str(node[0]), node[1]
    if kind == "LITERAL":
        return chr(value)
    if kind not in ("NOT_LITERAL", "ANY", "IN"):
        return ""
    one = _compiler.compile(_parser.SubPattern(_parser.State(), [node]))
    listed = [chr(code) for part, code in value if str(part) == "LITERAL"] if kind == "IN" else []
    return "".join(filter(one.fullmatch, [*_CHARACTERS, *listed[:2]]))


def seconds(pattern, method, text):
    start = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, MAX_SECONDS)
    with suppress(TimeoutError):
        if method in _SCANNING:
            pattern.sub("", text)
        else:
            getattr(pattern, method)(text)
        signal.setitimer(signal.ITIMER_PROF, 0)
    return time.process_time() - start


def fault_in(pattern, method):
    """Return the start and the unit of a text on which the regex is slow, or None."""
    loops = set()
    walk(_parser.parse(pattern.pattern, pattern.flags), "", loops)
    shapes = {("", before + unit) for before, unit in loops} | {("", b) for b, _ in loops if b}
    for start, unit in sorted(loops | shapes):
        for end in ("\0", "\n\0X"):
            small, large = (start + unit * (size // len(unit)) + end for size in (SMALL, LARGE))
            if all(_grows_fast(pattern, method, small, large) for _ in range(3)):
                return start, unit
    return None


def _grows_fast(pattern, method, small, large):
    slow = seconds(pattern, method, large)
    if slow < NOISE_SECONDS:
        return False
    return slow >= MAX_SECONDS or slow > MAX_GROWTH * seconds(pattern, method, small)


def _give_up(*_):
    raise TimeoutError


def main():
    signal.signal(signal.SIGPROF, _give_up)
    tried = {(pattern, method): place for place, pattern, method in regexes()}
    harmless, found = " ".join(HARMLESS.values()).split(), 0
    for (pattern, method), place in tried.items():
        name = place.partition(":")[0] if ":" in place else place.rpartition(".")[2]
        if name not in harmless and (fault := fault_in(pattern, method)):
            found += 1
            print(f"{place}: {fault!r:.60} in {pattern.pattern!r:.100}", flush=True)
    print(f"{found} findings in {len(tried)} regexes")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
