"""Key bindings. Each has a name, by which `[keys]` in the config can move it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

from textual.binding import Binding
from textual.keys import Keys, format_key, key_to_character

_NAMED_KEYS = frozenset(Keys) - {Keys.Any}
_SHOWN_AS = {
    "escape": "Esc",
    "enter": "Enter",
    "tab": "Tab",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "delete": "Del",
    "space": "Space",
}

_BORROWED = "borrowed:"


def key(keys: str, action: str, label: str, tooltip: str, name: str = "") -> Binding:
    """Return a binding that `[keys]` can move by its `name`, which defaults to the action.

    `label` is for the key bar, which leaves out a key without one. `tooltip` is for the help.

    Priority bindings run in the order typed, and those of a screen do not reach through a dialog.
    So an action must not wait for a dialog's answer. Slow work goes to `BaseScreen.in_background`.
    """
    return Binding(
        keys, action, label, show=bool(label), priority=True, tooltip=tooltip, id=name or action
    )


class YieldingBinding(Binding):
    """A binding whose default key goes to any entry of `[keys]` that wants it."""


def yielding(binding: Binding) -> Binding:
    """Return the binding as one that gives way, so that adding it breaks nobody's `[keys]`."""
    return YieldingBinding(**vars(binding))


def borrowed(binding: Binding) -> Binding:
    """Return a main screen's binding for another screen, where it takes no key of that one's.

    It has an id of its own, since Textual moves every binding of one id together.
    """
    return replace(yielding(binding), id=f"{_BORROWED}{binding.id}")


def own_name(binding: Binding) -> str:
    """Return the name that a binding has in `[keys]`, even if it is borrowed."""
    return (binding.id or "").removeprefix(_BORROWED)


def section(title: str, *bindings: Binding) -> list[Binding]:
    """Return the bindings as a group, which the help lists under `title`."""
    return [replace(binding, group=Binding.Group(title)) for binding in bindings]


GENERAL = "General"
EVERYWHERE = section(
    GENERAL,
    key("ctrl+p", "command_palette", "", "Find a command"),
    key("ctrl+z", "suspend_process", "", "Suspend, and hand the gate over", "suspend"),
)
"""The application's own keys."""


def key_label(keys: str) -> str:
    """Return the first of a binding's keys, as people write it, or nothing if it has none."""
    if not keys:
        return ""
    first = keys.split(",")[0]
    return _SHOWN_AS.get(first) or format_key(first).replace("ctrl+", "^")


def resolve_keymap(
    wanted: Mapping[str, str], screens: Sequence[Sequence[Binding]]
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the usable entries of `[keys]`, and what is wrong with each other one, by name."""
    names = sorted({own_name(binding) for bindings in screens for binding in bindings})
    moved: dict[str, str] = {}
    problems = {}
    for written, keys in wanted.items():
        name = written.lower().replace("-", "_")
        if name not in names:
            guess = "".join(f"; did you mean `{n}`?" for n in get_close_matches(name, names, 1))
            problems[written] = f"is not the name of a key{guess}"
        elif known := textual_keys(keys):
            moved[name] = known
        else:
            problems[written] = 'is not a key such as "y", "f2" or "ctrl+y"'
    while clash := _find_clash(moved, screens):
        name, other = clash
        problems[name] = f"is left out, since `{other}` has that key"
        del moved[name]
    return moved | _borrowed_moves(moved, screens), problems


def _borrowed_moves(
    moved: Mapping[str, str], screens: Iterable[Sequence[Binding]]
) -> dict[str, str]:
    """Return the keys of the borrowed bindings whose originals have moved to a free key."""
    moves = {}
    for bindings in screens:
        own = [each for each in bindings if each.id == own_name(each)]
        taken = {key for each in with_keymap(own, moved) for key in each.key.split(",")}
        for binding in bindings:
            wanted = moved.get(own_name(binding), "").split(",")
            free = ",".join(each for each in wanted if each not in taken)
            if binding not in own and free:
                moves[str(binding.id)] = free
    return moves


def with_keymap(bindings: Sequence[Binding], keymap: Mapping[str, str]) -> list[Binding]:
    """Return a screen's bindings with the keys that they have under `keymap`.

    One that has given way may be left with no key. The command palette still offers it.
    """
    taken = {each for binding in bindings for each in keymap.get(binding.id or "", "").split(",")}
    rebound = []
    for binding in bindings:
        left = ",".join(each for each in binding.key.split(",") if each not in taken)
        rebound.append(replace(binding, key=keymap.get(binding.id or "", left)))
    return rebound


def textual_keys(keys: str) -> str | None:
    """Return comma-separated keys in Textual's names, or None if one of them is not a key."""
    if keys == ",":
        return "comma"
    parts = [part.strip() for part in keys.split(",")]
    parts = [part.lower() if len(part) > 1 else part for part in parts]
    if not all(part in _NAMED_KEYS or key_to_character(part) or len(part) == 1 for part in parts):
        return None
    return ",".join(each.key for each in Binding.make_bindings([(",".join(parts), "")]))


def _find_clash(
    moved: Mapping[str, str], screens: Iterable[Sequence[Binding]]
) -> tuple[str, str] | None:
    """Return the names of a moved binding and of another with its key on some screen, if any."""
    for bindings in screens:
        taken: dict[str, str] = {}
        for binding in sorted(bindings, key=lambda binding: binding.id in moved):
            name = binding.id or binding.action
            if isinstance(binding, YieldingBinding) and name not in moved:
                continue
            for each in moved.get(name, binding.key).split(","):
                if taken.setdefault(each, name) != name and name in moved:
                    return name, taken[each]
    return None


def bindings_of(screen: type) -> list[Binding]:
    """Return a screen class's named bindings: its own first, then those that it inherits."""
    found: dict[str, Binding] = {}
    for kind in screen.__mro__:
        for binding in vars(kind).get("BINDINGS", ()):
            if isinstance(binding, Binding) and binding.id:
                found.setdefault(binding.id, binding)
    return list(found.values())
