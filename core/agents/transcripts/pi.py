"""pi's session files. Every branch of a session's tree is read, in the order written."""

from collections.abc import Iterator

from bouncer.core.agents.base import Json
from bouncer.core.agents.extensions import is_rate_limit
from bouncer.core.agents.payloads import text_in
from bouncer.core.agents.pi import Pi
from bouncer.core.agents.transcripts.dialect import Dialect, Usage, blocks_in
from bouncer.core.calls import Event

_TOKENS = ("input", "output", "cacheRead", "cacheWrite")


class PiDialect(Dialect):
    agent = "pi"
    toolbox = Pi.toolbox
    stored_at = ("sessions/**/*.jsonl",)

    @staticmethod
    def recognises(entry: Json) -> bool:
        return entry.get("type") in ("session", "message")

    def read(self, entry: Json) -> Iterator[Event]:
        match entry:
            case {"type": "session"}:
                self._locate(entry.get("id"), entry.get("cwd"))
            case {"type": "compaction"}:
                self.usage = (self.usage or Usage(0))._replace(context_tokens=0)
            case {"type": "message"}:
                yield from self._message(entry["message"])

    def _message(self, message: Json) -> Iterator[Event]:
        content = message.get("content")
        match message["role"]:
            case "system":
                yield self._context([content, message.get("sections")])
            case "user":
                yield self._prompt(text_in(content))
            case "toolResult":
                failed = bool(message.get("isError"))
                yield self._result(message["toolCallId"], content, failed=failed)
            case "assistant":
                if tokens := sum((message.get("usage") or {}).get(name) or 0 for name in _TOKENS):
                    self.usage = Usage(tokens, message.get("model"))
                uses = blocks_in(content, "toolCall")
                yield from (self._call(use["id"], use["name"], use["arguments"]) for use in uses)
                if not uses:
                    is_limited = is_rate_limit(message.get("errorMessage") or "")
                    yield self._answer(text_in(content), is_rate_limited=is_limited)
