"""Running in UTF-8 whatever the locale, since that is what agents send and files are named in."""

import io
import os
import sys


def switch_to_utf8() -> None:
    """Make paths, files and output UTF-8. Under another locale, this restarts the process."""
    if sys.getfilesystemencoding() != "utf-8":
        arguments = map(_as_typed, sys.orig_argv[1:])
        os.execv(sys.executable, [os.fsencode(sys.executable), b"-X", b"utf8", *arguments])
    # On macOS only paths are always UTF-8, and PYTHONIOENCODING can ask for anything.
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def _as_typed(argument: str) -> bytes:
    """Return an argument's own bytes.

    The C library decoded it, and under a locale such as EUC-JP `os.fsencode` cannot undo that.
    """
    if argument.isascii():
        return argument.encode()
    import ctypes

    encode = ctypes.pythonapi.Py_EncodeLocale
    encode.restype = ctypes.c_char_p
    return bytes(encode(ctypes.c_wchar_p(argument), None))
