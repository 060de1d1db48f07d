"""Run a hook or an agent to its end, within a time limit."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class ProcessResult(NamedTuple):
    exit_code: int
    timed_out: bool
    stdout: str
    stderr: str

    @property
    def failure_summary(self) -> str:
        """The last lines that it printed, and how it ended."""
        lines = (self.stderr.strip() or self.stdout.strip()).splitlines()
        ending = "it did not finish in time" if self.timed_out else f"exit status {self.exit_code}"
        return " ".join([*lines[-3:], f"({ending})"]) if lines else ending


def run_to_end(
    argv: Sequence[str], env: Mapping[str, str], cwd: Path, timeout: float, stdin: bytes = b""
) -> ProcessResult:
    """Run a program until it ends or times out, and then stop its whole process group."""
    # Files, not pipes: a hook that outlives the agent would hold a pipe open.
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        given.write(stdin)
        given.seek(0)
        process = subprocess.Popen(
            argv, cwd=cwd, env=env, stdin=given, stdout=out, stderr=err, start_new_session=True
        )
        try:
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout)
            timed_out = process.returncode is None
        finally:
            with suppress(ProcessLookupError, PermissionError):  # macOS gives the second
                os.killpg(process.pid, signal.SIGKILL)
        out.seek(0)
        err.seek(0)
        stdout, stderr = (file.read().decode(errors="replace") for file in (out, err))
        return ProcessResult(process.wait(), timed_out, stdout, stderr)
