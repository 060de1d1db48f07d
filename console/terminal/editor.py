"""The person's own editor, run on a temporary file."""

import asyncio
import os
import shlex
import tempfile
from pathlib import Path

from bouncer.core.errors import Problem
from bouncer.core.util.files import decode


class Editor:
    """Runs $VISUAL or $EDITOR without blocking, so that calls go on being answered."""

    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None

    @property
    def is_open(self) -> bool:
        return self._process is not None

    async def edit(self, text: str) -> str:
        """Return the text as the editor saved it. Raise `Problem` if the editor fails."""
        command = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        with tempfile.TemporaryDirectory(prefix="bouncer-") as folder:
            path = Path(folder, "command.sh")
            await asyncio.to_thread(path.write_text, text, "utf-8", "surrogatepass")
            try:
                self._process = await asyncio.create_subprocess_exec(*shlex.split(command), path)
                if status := await self._process.wait():
                    raise Problem(
                        f"`{command}` ended with status {status}, so nothing was changed."
                    )
                return decode(await asyncio.to_thread(path.read_bytes)).replace("\r\n", "\n")
            except (OSError, ValueError) as error:
                raise Problem(f"Editing with `{command}` failed: {error}") from None
            finally:
                if self._process and self._process.returncode is None:
                    self._process.terminate()
                self._process = None
