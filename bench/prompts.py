"""The prompt gate's local level in a repository of 50,000 files, and what it costs other calls."""

import asyncio
import itertools
import statistics
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

from bouncer.core.calls import Session, UserPrompt
from bouncer.core.gate.services import Services, build_services
from bouncer.core.redaction.redactor import SECRETS_ONLY
from bouncer.core.session.changes import Changes
from bouncer.core.session.notices import Notices
from bouncer.core.settings.prompts import PromptMode, PromptSettings
from bouncer.core.settings.root import Settings
from bouncer.core.store.log import open_log
from bouncer.core.util.folders import Folders

FILES = 50_000
ROUNDS = 7
WORDS = [
    "billing",
    "invoice",
    "user",
    "session",
    "cart",
    "order",
    "report",
    "search",
    "token",
    "queue",
    "cache",
    "mail",
]
PROMPTS = {
    "a short request": "Add a retry option to the invoice queue worker",
    "a request that names files": "Move parse() from src/billing/cart/user_order_3.py to setup.py",
    "a long request": " ".join(
        f"Make the {a} page use the {b}." for a, b in itertools.pairwise(WORDS)
    ),
    "the whole codebase": "Review the whole codebase",
    "a log of 200 KB": "2026-01-05 10:00:01 ERROR worker lost its connection\n" * 4_000,
}


def _make_repository(root: Path) -> None:
    names = itertools.product(range(FILES), WORDS, WORDS, WORDS, WORDS)
    for number, a, b, c, d in itertools.islice(names, FILES):
        path = root / "src" / a / b / f"{c}_{d}_{number + 1}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("pass\n" * 40)
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.org", "-c", "gc.auto=0"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add files"]):
        subprocess.run(["git", *identity, *command], cwd=root, check=True)


async def _submit(gate: Services, root: Path, text: str, mode: PromptMode) -> tuple[float, float]:
    """Milliseconds until the verdict, and the longest that the loop stood still meanwhile."""
    prompt = UserPrompt(Session("claude", uuid.uuid4().hex), str(root), text)
    settings = Settings(prompts=PromptSettings(mode=mode))

    async def timed() -> float:
        start = time.perf_counter()
        await gate.prompts.check(prompt, settings, SECRETS_ONLY)
        return time.perf_counter() - start

    task, stalls = asyncio.create_task(timed()), []
    while not task.done():
        before = time.perf_counter()
        await asyncio.sleep(0.001)
        stalls.append(time.perf_counter() - before)
    await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})  # git reads ahead
    return task.result() * 1000, max(stalls) * 1000


async def _measure(folders: Folders, root: Path) -> None:
    async with open_log(folders.log) as log:
        gate = build_services(folders, log, Notices(Changes()), has_console=False)
        cold, _ = await _submit(gate, root, PROMPTS["a short request"], "balanced")
        print(f"the first prompt, cold: {cold:.0f} ms")
        cases: list[tuple[str, PromptMode]] = [(name, "balanced") for name in PROMPTS]
        for name, mode in [("a short request", "secrets"), *cases]:
            runs = [await _submit(gate, root, PROMPTS[name], mode) for _ in range(ROUNDS)]
            took, stall = map(statistics.median, zip(*runs, strict=True))
            print(f"{mode}, {name}: {took:.1f} ms (goal: under 50); loop held {stall:.1f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        (root := Path(scratch, "project")).mkdir()
        _make_repository(root)
        asyncio.run(_measure(Folders(Path(scratch), Path(scratch)), root))


if __name__ == "__main__":
    main()
