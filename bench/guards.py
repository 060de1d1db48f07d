"""The guards' cost: a 100 KB write with all six on, and a 50 MB transcript that is read once."""

import asyncio
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from bouncer.core.calls import Call, FileChange, Kind, Session
from bouncer.core.gate.gate import Gate
from bouncer.core.gate.services import build_services
from bouncer.core.redaction.term_store import stores_for
from bouncer.core.redaction.terms import TermStatus
from bouncer.core.session.changes import Changes
from bouncer.core.session.notices import Notices
from bouncer.core.settings.guards import NAMES
from bouncer.core.store.log import open_log
from bouncer.core.util.folders import Folders

ROOT = Path(__file__).parents[1]
WRITE_SIZE = 100_000
TRANSCRIPT_SIZE = 50_000_000


def _text(pattern: str, size: int) -> str:
    """This repository's own files, repeated if need be."""
    text = "\n".join(path.read_text() for path in sorted(ROOT.glob(pattern)))
    return (text * (size // len(text) + 1))[:size]


def _write_transcript(path: Path) -> None:
    text = _text("docs/*.md", WRITE_SIZE) + _text("core/**/*.py", 4 * WRITE_SIZE)
    outputs = cycle(text[at : at + 10_000] for at in range(0, len(text), 10_000))
    with path.open("w") as file:
        for number, output in enumerate(islice(outputs, TRANSCRIPT_SIZE // 10_000)):
            use = {"type": "tool_use", "id": f"t{number}", "name": "Bash"}
            use["input"] = {"command": "cat f"}
            result = {"type": "tool_result", "tool_use_id": use["id"]}
            result["content"] = f"v9.{number}.1\n{output}"
            for role, part in (("assistant", use), ("user", result)):
                entry = {"type": role, "sessionId": "s", "uuid": f"{role}{number}", "cwd": "/"}
                print(
                    json.dumps({**entry, "message": {"role": role, "content": [part]}}), file=file
                )


async def _median_ms(work: Callable[[], Awaitable[object]], times: int = 15) -> float:
    spent = []
    for _ in range(times):
        start = time.perf_counter()
        await work()
        spent.append(time.perf_counter() - start)
    return 1000 * statistics.median(spent)


def _write(project: Path, name: str, text: str) -> Call:
    path, variables = str(project / name), {"HOME": str(project.parent)}
    changes = (FileChange(path, text),)
    return Call(
        Session("claude", "s"),
        str(project),
        "Write",
        Kind.WRITE,
        path,
        changes,
        environment=variables,
    )


async def _measure(home: Path) -> None:
    project, folders = home / "project", Folders(home / "bouncer", home / "bouncer")
    for number in range(10):
        for store in stores_for(str(project), folders):
            store.put(f"Client{number} {store.scope}", TermStatus.BLOCKED)
    folders.config_file.write_text("[guards]\n" + "".join(f"{name} = true\n" for name in NAMES))
    async with open_log(folders.log) as log:
        gate = build_services(folders, log, Notices(Changes()), has_console=True)
        _write_transcript(transcript := home / "transcript.jsonl")
        call = replace(_write(project, "a.md", "v9.77.1"), transcript=str(transcript))
        first = await _median_ms(partial(Gate(gate).rule, call), 1)
        assert not (await Gate(gate).rule(call)).matches, "the transcript was not read"
        later = await _median_ms(partial(Gate(gate).rule, call))
        print(f"50 MB transcript: first call {first:.0f} ms, then {later:.1f} ms (goal: read once)")
        for name, pattern in (("a.md", "docs/*.md"), ("a.py", "core/**/*.py")):
            call = _write(project, name, _text(pattern, WRITE_SIZE))
            spent = await _median_ms(partial(Gate(gate).rule, call))
            print(f"100 KB write to {name}, all six on: {spent:.1f} ms (goal: under 20)")


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        subprocess.run(["git", "init", "-q", f"{home}/project"], check=True)
        asyncio.run(_measure(Path(home)))


if __name__ == "__main__":
    main()
