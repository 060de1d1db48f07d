"""Compare absolute, normalised paths as text. Nothing here looks at the disk."""


def is_within(path: str, folder: str) -> bool:
    """Return whether `path` is `folder` or lies under it."""
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def relative(path: str, folder: str) -> str:
    """Return the part of `path` below `folder`, or all of it if it does not lie there."""
    return path.removeprefix(folder.rstrip("/") + "/")
