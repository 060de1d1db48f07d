"""Whether the package has changed on disk since this process began to load it."""

from bouncer.core.util.folders import CORE


def _stamp() -> object:
    """Return what identifies this installation. Installers write every file anew."""
    try:
        status = (CORE / "__init__.py").stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns


_LOADED = _stamp()


def is_upgraded() -> bool:
    return _stamp() != _LOADED
