"""The config that each session runs under, so that a past verdict has the policy of its time."""

import hashlib
import json
from typing import Any

from cachetools import LRUCache

from bouncer.core.calls import Call, Event, Session
from bouncer.core.config.display import for_record, levels_in_force
from bouncer.core.policy.model import Policy
from bouncer.core.session.events import RequestContext
from bouncer.core.session.modes import Modes
from bouncer.core.store import records
from bouncer.core.store.log import Log

_TOPIC = "config"
_MAX_SESSIONS = 1000


class ConfigLog:
    def __init__(self, log: Log, modes: Modes) -> None:
        self._log = log
        self._modes = modes
        self._latest: LRUCache[tuple[Session, str | None], Policy] = LRUCache(_MAX_SESSIONS)

    async def details_at_start(self, session: Session, policy: Policy) -> dict[str, Any]:
        """Return what a session's own record says that it runs under, and count that as logged."""
        config = for_record(policy)
        await self._remember_if_new(session, config)
        return {"config": records.storable(config), **self._in_force(session, policy)}

    def _in_force(self, session: Session, policy: Policy) -> dict[str, Any]:
        return {"mode": self._modes.of(session), "levels": levels_in_force(policy)}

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
            record.details.update(self._in_force(session, policy))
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
