"""The calls that the person has allowed for the rest of a session, as plain values."""

import hashlib
import json
from dataclasses import dataclass

from bouncer.core.calls import Call, Kind, Session


@dataclass(frozen=True)
class Allow:
    """A call that the person allowed for the rest of its session."""

    session: Session
    digest: str
    tool: str
    command: str
    """The masked command. It is empty for an MCP tool that is allowed with any arguments."""
    rules: tuple[str, ...]

    @property
    def id(self) -> str:
        """A name for the allow that is short enough to type."""
        return hashlib.sha256(json.dumps([*self.session, self.digest]).encode()).hexdigest()[:8]


@dataclass(frozen=True)
class AllowedRules:
    """All of one session's allows, for looking up."""

    pairs: frozenset[tuple[str, ...]] = frozenset()
    """Each is what an allow covers, and one of its rules."""

    def __bool__(self) -> bool:
        return bool(self.pairs)

    def has(self, call: Call, rule: str) -> bool:
        return bool(self.pairs) and (covered_by(call), rule) in self.pairs


def covered_by(call: Call) -> str:
    """Return what an allow covers: the exact call, or an MCP tool with any arguments."""
    return call.tool if call.kind is Kind.MCP else call.digest
