"""The config that each session runs under, so that a past verdict has the policy of its time."""

import hashlib
import json
from typing import Any

from cachetools import LRUCache

from bouncer.core.calls import Call, Event, Session
from bouncer.core.config.display import for_record
from bouncer.core.policy.model import Policy
from bouncer.core.session.events import RequestContext
from bouncer.core.store import records
from bouncer.core.store.log import Log

_TOPIC = "config"
_MAX_SESSIONS = 1000


class ConfigLog:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._latest: LRUCache[tuple[Session, str | None], Policy] = LRUCache(_MAX_SESSIONS)

    async def config_at_start(self, session: Session, policy: Policy) -> dict[str, Any]:
        """Return the config to put in the session's own record, and count it as logged."""
        config = for_record(policy)
        await self._remember_if_new(session, config)
        return config

    async def on_event(self, event: Event, context: RequestContext) -> None:
        """Log the config that a call runs under, unless its session has logged that one already."""
        session, policy = event.session, context.policy
        if not isinstance(event, Call) or self._latest.get((session, event.subagent)) is policy:
            return
        self._latest[session, event.subagent] = policy
        cause = "reload" if await self._log.memory.recall(session, _TOPIC) else "first call"
        config = for_record(policy)
        if await self._remember_if_new(session, config):
            record = records.of_config(session, event.cwd, config, cause)
            await self._log.commit(record, context.redactor)

    async def _remember_if_new(self, session: Session, config: dict[str, Any]) -> bool:
        """Remember the config's digest, and return whether it has changed.

        There is one for each profile, since a session's subagents may run under other profiles.
        """
        profile = str(config["profile"])
        text = json.dumps(config, sort_keys=True).encode()
        digest = hashlib.sha256(text).hexdigest() if config["files"] else None
        if (await self._log.memory.recall(session, _TOPIC)).get(profile) == digest:
            return False
        await self._log.memory.remember(session, _TOPIC, {profile: digest})
        return True
