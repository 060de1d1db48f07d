"""Variables that by convention hold the name of a program, such as `$EDITOR` and `$PYTHON`."""

import re

from bouncer.core.shell.parsing.tree import Variable, Word

_SUFFIX = re.compile(r"[0-9]*(?:_?(?:BIN|BINARY|CMD|EXE|EXEC|EXECUTABLE|PATH))?$")
_NAMED_AFTER_THEMSELVES = """
    ar awk bash bun cargo cc chrome clang cmake cp curl docker gcc gh git go gradle grep helm java
    jq kubectl ld make mv mvn ninja node npm npx perl php pip pnpm psql pytest python rm ruby rustc
    sed tar terraform uv yarn
"""
_PROGRAMS = {name.upper(): name for name in _NAMED_AFTER_THEMSELVES.split()} | {
    "BROWSER": "open",
    "CXX": "c++",
    "EDITOR": "vi",
    "PAGER": "less",
    "PY": "python",
    "SUDO": "env",  # set only by scripts, and to nothing wherever they can do without
    "VISUAL": "vi",
}


def conventional_program(word: Word) -> str | None:
    """Return the program that a word such as `$PYTHON_BIN` usually names, or None."""
    match word.parts:
        case (Variable(name, is_indirect=False, operator="" | ":-" | "-" | ":?"),):
            return _PROGRAMS.get(_SUFFIX.sub("", name[:64], count=1))
    return None
