"""The share of commands that need a person: by the rules, in manual mode, and under autopilot."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from bench import _shared
from tests.support.transcripts import transcript
from tests.support.world import BOUNCER

_HOME_IN_COMMANDS = "/home/user"


def _replayed(commands: list[str]) -> Any:  # noqa: ANN401  as JSON gives it
    """Return the report on the commands, as one Claude Code session in an empty `~/project`."""
    with tempfile.TemporaryDirectory() as home:
        project, path = Path(home, "project"), Path(home, "transcript.jsonl")
        project.mkdir()
        moved = [command.replace(_HOME_IN_COMMANDS, home) for command in commands]
        path.write_text(transcript("claude", moved, project))
        environment = {"HOME": home, "BOUNCER_HOME": f"{home}/bouncer", "PATH": os.environ["PATH"]}
        argv = [str(BOUNCER), "replay", "--json", str(path)]
        return json.loads(subprocess.check_output(argv, env=environment))


def main() -> None:
    report = _replayed(_shared.commands())
    total, needs = report["calls"], report["needs_person"]
    shares = {
        "need a person by bouncer's rules alone": needs["by_rules"],
        "with Claude Code's manual-mode prompts (estimate)": needs["without_autopilot"],
        "under autopilot (estimate)": needs["with_autopilot"],
        "under autopilot, if no checkpoint held a loss": (
            needs["with_autopilot"] + needs["assumed_recoverable"]
        ),
        "are denied, which needs nobody": report["denied"],
    }
    print(f"Of {total:,} commands:")
    for label, count in shares.items():
        print(f"{count:>7,} {count / total:6.1%}  {label}")


if __name__ == "__main__":
    main()
