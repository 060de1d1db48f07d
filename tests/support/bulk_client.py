"""Many calls at once over one FIFO, as an in-process agent makes them."""

import json
import os
import select
import uuid

from bouncer.core.pipe import protocol


class BulkClient:
    def __init__(self, world):
        self.world, self.folder = world, world.folders.pipe
        self.name = uuid.uuid4().hex
        os.mkfifo(self.folder / f"{self.name}.reply", 0o600)
        self._replies = os.open(self.folder / f"{self.name}.reply", os.O_RDWR)
        self._unread = b""
        self._pieces = {}
        self.waiting = set()
        self.answers = {}
        """The kind and the text of each call's last frame, by its id."""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self._replies)

    def send(self, tool, *, event="PreToolUse", **arguments):
        call = uuid.uuid4().hex
        header = f"version=1\0agent=claude\0event={event}\0deadline=600\0reply={self.name}\0\0"
        payload = self.world.payload(tool_name=tool, tool_input=arguments)
        (self.folder / f"{call}.part").write_text(header + json.dumps(payload))
        (self.folder / f"{call}.part").rename(self.folder / f"{call}.call")
        with open(self.folder / "bell", "wb") as bell:
            bell.write(protocol.ring(call))
        return call

    def outcome(self, call):
        """Its answer, or None once it waits for a person."""
        while call not in self.answers and call not in self.waiting:
            assert select.select([self._replies], [], [], 60)[0], "the gate fell silent"
            self._take(os.read(self._replies, 1 << 16))
        return self.answers.get(call)

    def _take(self, data):
        self._unread += data
        while b"\n" in self._unread:
            head, _, rest = self._unread.partition(b"\n")
            call, kind, size = head.decode().split()
            if len(rest) < int(size):
                return
            body, self._unread = self._pieces.pop(call, b"") + rest[: int(size)], rest[int(size) :]
            if kind == "more":
                self._pieces[call] = body
            elif kind == "wait":
                self.waiting.add(call)
            elif kind in ("done", "fault"):
                self.answers[call] = kind, body.decode()
