"""Reading and writing files that people also edit."""

import codecs
import os
import tempfile
from pathlib import Path


def decode(content: bytes) -> str:
    """Text as editors save it: UTF-8, with or without a BOM, or UTF-16 with one."""
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if is_utf16 else "utf-8-sig")


def write_atomically(path: Path, content: bytes) -> None:
    """Keep the file's mode, and write through a symlink instead of replacing it."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        if target.exists():
            os.chmod(draft, target.stat().st_mode)
        os.replace(draft, target)
    finally:
        Path(draft).unlink(missing_ok=True)
