"""What would have become of the calls in the agents' own transcripts."""

import codecs
import os
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from cachetools import FIFOCache

from bouncer.core.agent_profiles import AGENT_PROFILES
from bouncer.core.agents.default_prompts import Setting, SettingReader
from bouncer.core.agents.transcripts import Transcript
from bouncer.core.calls import Ability, Call, CallFinished
from bouncer.core.config.composition import PROFILE_VARIABLE
from bouncer.core.config.sources import ConfigFile
from bouncer.core.errors import Problem
from bouncer.core.observe.made import made_folder
from bouncer.core.replay.examples import Sampler, Tally
from bouncer.core.replay.interruptions import Interruptions
from bouncer.core.replay.rulings import Decision, ReplayResult
from bouncer.core.replay.workers import ruled

_EMPTY, _FOREIGN = "it is empty", "it is not a transcript of Claude Code, Codex or pi"
NO_TRANSCRIPT = (_EMPTY, _FOREIGN)

_MOST_FOLDERS = 1000
# Of what an agent's hooks say that it can do, this alone bears on a ruling.
_ABILITIES = {
    agent.name: frozenset({Ability.UNSEEN_INPUT})
    for agent in AGENT_PROFILES.values()
    if agent.can_type_unseen
}


@dataclass
class Report:
    transcripts: Counter[str] = field(default_factory=Counter)
    """How many of each agent's were read."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The other files, each with the cause."""
    damaged_lines: int = 0
    bytes_read: int = 0
    decisions: Counter[Decision] = field(default_factory=Counter)
    rules: defaultdict[tuple[Decision, str], Tally] = field(
        default_factory=lambda: defaultdict(Tally)
    )
    """The calls that each rule would have asked about, and those that it would have denied."""
    allowed: Tally = field(default_factory=Tally)
    own_folders: int = 0
    """Asks about deleting a folder that the session had given to `mkdir`."""
    needs_person: Interruptions = field(default_factory=Interruptions)

    def by_rule(self) -> list[tuple[tuple[Decision, str], Tally]]:
        """Return the tallies by decision and rule, the busiest first."""
        return sorted(self.rules.items(), key=lambda each: (-each[1].calls, each[0]))


def files_in(paths: Sequence[Path]) -> list[Path]:
    """Return each file once. A folder stands for the `.jsonl` files anywhere in it."""
    found: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            raise Problem(f"{path} does not exist")
        files = sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]
        if not files:
            raise Problem(f"{path} holds no transcript: there is no .jsonl file in it")
        found |= {os.path.realpath(file): file for file in files}
    return list(found.values())


def replay(
    files: Sequence[Path],
    sampler: Sampler,
    draft: ConfigFile | None = None,
    on_call: Callable[[Report], object] = lambda report: None,
) -> Report:
    report = Report()
    made: FIFOCache[str, None] = FIFOCache(_MOST_FOLDERS)
    calls = (((file, setting), call) for file in files for call, setting in _calls_in(file, report))
    latest = None
    for (file, setting), call, (result,) in ruled(calls, sampler.folders, [draft]):
        if call.session != latest:
            latest = call.session
            made.clear()
        report.decisions[result.decision] += 1
        report.needs_person.estimate(call, result, setting)
        if result.decision.passes:
            sampler.count(report.allowed, call, result, "", str(file))
        for rule in {m.rule for m in result.matches if m.level.value == result.decision}:
            sampler.count(report.rules[result.decision, rule], call, result, rule, str(file))
        if _clears_own_folders(result, made):
            report.own_folders += 1
        made.update(dict.fromkeys(result.makes))
        on_call(report)
    return report


def _clears_own_folders(result: ReplayResult, made: Mapping[str, None]) -> bool:
    is_asked = result.decision is Decision.ASK and bool(result.clears)
    return is_asked and all(made_folder(target, made) for target in result.clears)


def _calls_in(file: Path, report: Report) -> Iterator[tuple[Call, Setting]]:
    try:
        with _as_utf8_file(file) as path, path.open("rb") as stream:
            yield from _read(path, file, SettingReader(stream), report)
    except OSError as error:
        report.skipped[str(file)] = f"it cannot be read: {error.strerror}"


def _read(
    path: Path, file: Path, settings: SettingReader, report: Report
) -> Iterator[tuple[Call, Setting]]:
    variables = {name: os.environ[name] for name in (PROFILE_VARIABLE,) if name in os.environ}
    transcript = Transcript(path, environment={"HOME": str(Path.home()), **variables})
    earlier, session, started_in = report.bytes_read, None, None
    for event in transcript.events():
        if event.session != session and not isinstance(event, CallFinished):
            session, started_in = event.session, event.cwd
        if isinstance(event, Call):
            report.bytes_read = earlier + transcript.offset
            abilities = _ABILITIES.get(event.session.agent, event.abilities)
            call = replace(event, started_in=started_in, abilities=abilities)
            yield call, settings.at(transcript.offset)
    report.bytes_read = earlier + file.stat().st_size
    if transcript.agent:
        report.transcripts[transcript.agent] += 1
        report.damaged_lines += transcript.damaged
        if _ends_cut_short(path, transcript.offset):
            report.damaged_lines += 1
    else:
        report.skipped[str(file)] = _FOREIGN if path.stat().st_size else _EMPTY


def _ends_cut_short(path: Path, read_to: int) -> bool:
    with path.open("rb") as stream:
        stream.seek(read_to)
        return bool(stream.read(4096).strip())


@contextmanager
def _as_utf8_file(file: Path) -> Iterator[Path]:
    """Yield the file, or for a pipe or UTF-16 a private copy: the reader seeks, in UTF-8."""
    if not (file.is_file() or file.is_fifo()):
        raise OSError(0, "it is not a file")
    with file.open("rb") as stream:
        is_utf16 = stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        if file.is_file() and not is_utf16:
            yield file
            return
        with tempfile.NamedTemporaryFile() as copy:
            recoded = codecs.EncodedFile(stream, "utf-8", "utf-16", "replace")
            shutil.copyfileobj(recoded if is_utf16 else stream, copy)
            copy.flush()
            yield Path(copy.name)
