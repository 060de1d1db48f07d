"""Numbers and lists as people read them."""

from collections.abc import Sequence


def counted(number: int, one: str, many: str = "") -> str:
    """Return a number with its noun, as in "1 file" or "1,200 files"."""
    plural = many or f"{one}s"
    return f"{number:,} {one if number == 1 else plural}"


def size_of(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 1000 or unit == "GB":
            break
        size /= 1000
    return f"{size:,.0f} {unit}" if unit == "B" or size >= 100 else f"{size:.1f} {unit}"


def first_few(names: Sequence[str], limit: int = 3) -> str:
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def first_names(names: list[str], limit: int = 40) -> list[str]:
    """Return names for a list of one a line, with a last line that counts those left out."""
    if len(names) <= limit:
        return names
    return [*names[:limit], f"and {len(names) - limit:,} more"]
