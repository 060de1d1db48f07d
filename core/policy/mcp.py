"""`[mcp]`: which MCP tools need no approval."""

import re
from fnmatch import fnmatchcase

from bouncer.core.settings.root import Mcp

_WORDS = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])")
_LOOKS = frozenset({"find", "get", "list", "read", "search"})
_DOES_MORE = frozenset({"and", "or", "then", "delete", "remove", "replace"})
_MAY_CHANGE = frozenset(
    {
        *("add", "append", "apply", "approve", "archive", "cancel", "clear", "close", "create"),
        *("deploy", "destroy", "disable", "drop", "edit", "enable", "exec", "execute", "insert"),
        *("kill", "mark", "merge", "modify", "move", "patch", "pop", "post", "prune", "publish"),
        *("purge", "push", "put", "rename", "reset", "restart", "revoke", "rotate", "save"),
        *("send", "set", "start", "stop", "submit", "subscribe", "sync", "trim", "truncate"),
        *("unsubscribe", "update", "upload", "upsert", "wipe", "write"),
    }
)


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def is_allowed(tool: str, settings: Mcp) -> bool:
    """Return whether a tool, named `mcp__SERVER__NAME`, needs no approval.

    A glob may name all of that, `SERVER__NAME` or `NAME`.
    """
    server, _, name = tool.removeprefix("mcp__").partition("__")
    spellings = (tool, f"{server}__{name}", f"{server}/{name}", name)
    globs = (*(settings.allow or ()), *settings.also_allow)
    is_listed = any(fnmatchcase(each, glob) for each in spellings for glob in globs)
    if is_listed or settings.allow is not None:
        return is_listed
    return only_reads(tool)


def only_reads(tool: str) -> bool:
    """Return whether a tool's name says that it looks something up, and does no more."""
    server, _, name = tool.removeprefix("mcp__").partition("__")
    words = words_of(name)
    if words[:1] == [server.lower()]:  # `slack_list_channels`
        del words[0]
    return bool(words) and words[0] in _LOOKS and not _DOES_MORE.intersection(words)


def plainly_only_reads(tool: str) -> bool:
    """Return whether it does, and has no other verb. In `list_push`, the list is what changes."""
    name = tool.removeprefix("mcp__").partition("__")[2]
    return only_reads(tool) and _MAY_CHANGE.isdisjoint(words_of(name))
