"""Edit the `hooks` table of an agent's JSON settings, and nothing else in them."""

import json
import re
from collections import Counter
from collections.abc import Mapping

from bouncer.core.agents.base import Json
from bouncer.core.errors import Problem
from bouncer.core.pipe.hook import SIGNATURE


def replace_ours(content: str, ours: Mapping[str, Json]) -> str:
    """Make `ours`, one hook per event, the only hooks of bouncer's in the settings."""
    settings = _parse(content)
    before: dict[str, list[Json]] = settings.get("hooks", {})
    after = {}
    for event in {**before, **ours}:
        groups = _with_only(before.get(event, []), ours.get(event))
        if groups or before.get(event) == []:
            after[event] = groups
    if after == before:
        return content
    settings["hooks"] = after
    if not after:
        del settings["hooks"]
    indent = re.search(r"^[ \t]+(?=\")", content, re.MULTILINE)
    text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n") if "\r\n" in content else text


def _with_only(groups: list[Json], hook: Json | None) -> list[Json]:
    own_group = {"hooks": [hook]}
    kept = []
    for group in groups:
        hooks = group.get("hooks", [])
        theirs = [other for other in hooks if SIGNATURE not in str(other.get("command"))]
        if theirs == hooks or (group == own_group and group not in kept):
            kept.append(group)
        elif theirs:
            kept.append({**group, "hooks": theirs})
    return kept if hook is None or own_group in kept else [*kept, own_group]


def _parse(content: str) -> Json:
    try:
        settings = json.loads(content, object_pairs_hook=_unique) if content.strip() else {}
    except json.JSONDecodeError as error:
        raise Problem(f"line {error.lineno}, column {error.colno}: {error.msg}") from None
    if not isinstance(settings, dict):
        raise Problem("it does not hold a JSON object")
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict):
        raise Problem("`hooks` is not an object")
    for event, groups in hooks.items():
        if not (_are_objects(groups) and all(_are_objects(g.get("hooks", [])) for g in groups)):
            raise Problem(f"`hooks.{event}` is not a list of hook groups")
    return settings


def _unique(pairs: list[tuple[str, object]]) -> Json:
    """Writing the file back would drop all but the last of a repeated key."""
    if repeated := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise Problem(f"the key `{repeated[0]}` appears twice in one object")
    return dict(pairs)


def _are_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)
