"""Running a real agent once, headless, against the scripted model."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bouncer.core.agents.base import Json

DUMMY_KEY = "dummy-key"


class Ended(NamedTuple):
    exit_code: int
    timed_out: bool
    stdout: str
    stderr: str

    @property
    def last_words(self) -> str:
        lines = (self.stderr.strip() or self.stdout.strip()).splitlines()
        ending = "it did not finish in time" if self.timed_out else f"exit status {self.exit_code}"
        return " ".join([*lines[-3:], f"({ending})"]) if lines else ending


def launch_plan(
    agent: str, url: str, scratch: Path, prompt: str, extra: Sequence[str]
) -> tuple[list[str], dict[str, str]]:
    """Return the arguments and variables that point a headless `agent` at `url`."""
    if agent == "pi":
        model = {
            "id": "fake",
            "name": "fake",
            "reasoning": False,
            "input": ["text"],
            "cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0},
            "contextWindow": 200_000,
            "maxTokens": 4096,
        }
        provider: Json = {
            "baseUrl": f"{url}/v1",
            "apiKey": DUMMY_KEY,
            "api": "openai-completions",
            "models": [model],
        }
        # A throw-away extension declares the provider, leaving models.json untouched.
        extension = scratch / "provider.js"
        extension.write_text(
            f'export default (pi) => pi.registerProvider("scripted", {json.dumps(provider)});\n'
        )
        args = ["-e", str(extension), "--model", "scripted/fake", *extra, "-p", prompt]
        return args, {"PI_OFFLINE": "1"}
    if agent == "claude":
        return ["-p", prompt, *extra], {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
    if agent == "codex":
        table = f'{{name="fake",base_url="{url}/v1",env_key="SCRIPTED_KEY",wire_api="responses"}}'
        args = ["exec", "--skip-git-repo-check", "-m", "gpt-5.5"]
        args += ["-c", 'model_provider="scripted"', "-c", f"model_providers.scripted={table}"]
        return [*args, *extra, prompt], {"SCRIPTED_KEY": DUMMY_KEY}
    if agent == "gemini":
        return ["-m", "gemini-2.5-pro", *extra, "-p", prompt], {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": DUMMY_KEY,
        }
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": DUMMY_KEY},
        "models": {"fake": {}},
    }
    return ["run", "-m", "scripted/fake", *extra, prompt], {
        "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"scripted": provider}}),
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "npm_config_offline": "true",  # or a plugin makes start-up wait 70 s for npm
    }


def run_to_end(
    argv: Sequence[str], env: Mapping[str, str], cwd: Path, timeout: float, stdin: bytes = b""
) -> Ended:
    """Whatever is then left in its process group is stopped."""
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
        return Ended(process.wait(), timed_out, stdout, stderr)
