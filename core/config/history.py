"""The config of a past call's time, from the log."""

from typing import Any

from bouncer.core.store.log import Log
from bouncer.core.store.records import Record


async def config_at(call: Record, log: Log) -> dict[str, Any] | None:
    """Return the last config that the call's session recorded before it, or None."""
    if not call.session:
        return None
    earlier = [
        record
        for record_type in ("session", "config")
        async for record in log.records([f"session:{call.session}", f"type:{record_type}"])
        if (record.agent, record.session) == (call.agent, call.session)
        if (record.seq or 0) < (call.seq or 0)
    ]
    latest = max(earlier, key=lambda record: record.seq or 0, default=None)
    return latest.details.get("config") if latest else None
