"""The config that each session runs under, so that a past verdict has the policy of its time."""

import hashlib
import json
from typing import Any

from bouncer.core.calls import Call, Session
from bouncer.core.config.display import for_record
from bouncer.core.policy.model import Policy
from bouncer.core.store import records
from bouncer.core.store.memory import Memory
from bouncer.core.store.records import Record

_TOPIC = "config"
_MAX_SESSIONS = 1000


class ConfigTrail:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._latest: dict[tuple[Session, str | None], Policy] = {}

    async def started(self, session: Session, policy: Policy) -> dict[str, Any]:
        """The config for the session's own record."""
        config = for_record(policy)
        await self._is_news(session, config)
        return config

    async def changed(self, call: Call, policy: Policy) -> Record | None:
        """A record, unless the log has this config for the session already."""
        if self._latest.get((call.session, call.subagent)) is policy:
            return None
        if len(self._latest) > _MAX_SESSIONS:
            self._latest.clear()
        self._latest[call.session, call.subagent] = policy
        is_first, config = not await self._memory.recall(call.session, _TOPIC), for_record(policy)
        if not await self._is_news(call.session, config):
            return None
        cause = "first call" if is_first else "reload"
        return records.of_config(call.session, call.cwd, config, cause)

    async def _is_news(self, session: Session, config: dict[str, Any]) -> bool:
        """A session's subagents may run under other profiles."""
        profile = str(config["profile"])
        text = json.dumps(config, sort_keys=True).encode()
        digest = hashlib.sha256(text).hexdigest() if config["files"] else None
        if (await self._memory.recall(session, _TOPIC)).get(profile) == digest:
            return False
        await self._memory.remember(session, _TOPIC, {profile: digest})
        return True
