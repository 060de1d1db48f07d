"""Fuzz the shell reader with atheris. No input is ever run.

    pip install atheris
    python -m tools.fuzz_reader FOLDER -max_total_time=600 -timeout=5

An empty FOLDER is first filled with the commands of the tests' corpus.
"""

import sys
from contextlib import suppress
from pathlib import Path

import atheris

from tests import rows

with atheris.instrument_imports(include=["bouncer"]):
    from bouncer.core.effects.downloads import downloads_run
    from bouncer.core.effects.opaque import opaque_steps
    from bouncer.core.errors import Unreadable
    from bouncer.core.shell.reader import read


def read_or_refuse(data):
    text = data.decode(errors="replace")
    with suppress(Unreadable):
        line = read(text, "/work", {"HOME": "/home/user"}, {"/work/x": text}, "/work")
        for part in (*line.commands, *downloads_run(line, text), *opaque_steps(line, text)):
            assert 0 <= part.span.start <= part.span.end <= len(text)


def main():
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    if not any(folder.iterdir()):
        for number, row in enumerate(rows("rules.jsonl") + rows("parser-traps.jsonl")):
            (folder / str(number)).write_text(row["command"])
    atheris.Setup(sys.argv, read_or_refuse)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
