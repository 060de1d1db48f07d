"""The hook: hands an agent's payload to the gate, and the gate's reply to the agent.

Arguments: AGENT EVENT DEADLINE DATA_FOLDER CONFIG_FOLDER. It runs as `python -I -S` on every tool
call, so it imports next to nothing and passes bytes through unread.
"""

import posix
import select
import sys
import time

VERSION = b"1"
SILENCE = 5.0
CHUNK = 1 << 16
CARRIED = (
    b"HOME TMPDIR XDG_CONFIG_HOME XDG_STATE_HOME BOUNCER_HOME BOUNCER_PROFILE BOUNCER_GUARDS_OFF"
    b" CLAUDE_CONFIG_DIR PI_CODING_AGENT_DIR CODEX_HOME GEMINI_CLI_HOME OPENCODE_CONFIG_DIR"
    b" CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_USE_VERTEX"
).split()
# For these events silence would let the tool run. All others fail open.
DENIALS = {
    "PreToolUse": '{"hookSpecificOutput": {"hookEventName": "PreToolUse",'
    ' "permissionDecision": "deny", "permissionDecisionReason": %s}}',
    "BeforeTool": '{"decision": "deny", "reason": %s}',
}


class Fault(Exception):
    pass


def main() -> None:
    agent, event, deadline, data, config = sys.argv[1:6]
    try:
        reply = Exchange(data, config).submit(agent, event, deadline)
    except Exception as error:
        reply = denial(event, error)
    write_all(1, reply)
    posix._exit(0)  # a tidy interpreter shutdown would cost as much as the call did


def denial(event: str, error: Exception) -> bytes:
    if event not in DENIALS:
        return b""
    import json

    reason = f"bouncer could not check this call, so it did not run: {error}"
    reason += "\nDo not work around this. Tell the user."
    return (DENIALS[event] % json.dumps(reason)).encode()


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[posix.write(descriptor, data) :]


def read_waiting(descriptor: int) -> bytes:
    data = posix.read(descriptor, CHUNK)
    while len(data) % CHUNK == 0 and select.select([descriptor], [], [], 0)[0]:
        data += posix.read(descriptor, CHUNK)
    return data


class Exchange:
    def __init__(self, data: str, config: str) -> None:
        self.folders = [data, config]
        self.pipe = data + "/pipe"
        self.id = posix.urandom(16).hex()
        self.parent = posix.getppid()

    def submit(self, agent: str, event: str, deadline: str) -> bytes:
        give_up_at = time.monotonic() + float(deadline) - 2
        self.check_folder()
        path = f"{self.pipe}/{self.id}"
        posix.mkfifo(path + ".reply", 0o600)
        replies = posix.open(path + ".reply", posix.O_RDWR)  # as a writer too: never end-of-file

        header = f"agent={agent}\0event={event}\0deadline={deadline}\0".encode()
        for name in CARRIED:
            if name in posix.environ:
                header += b"$%s=%s\0" % (name, posix.environ[name])
        spool = posix.open(path + ".part", posix.O_WRONLY | posix.O_CREAT | posix.O_EXCL, 0o600)
        write_all(spool, b"version=%s\0%s\0" % (VERSION, header))
        while chunk := posix.read(0, CHUNK):
            write_all(spool, chunk)
        posix.rename(path + ".part", path + ".call")

        for _ in range(2):
            self.ring()
            reply = self.listen(replies, give_up_at)
            if reply is not None:
                return reply
        raise Fault(self.why_silent())

    def check_folder(self) -> None:
        try:
            status = posix.lstat(self.pipe)
        except FileNotFoundError:
            import os

            for folder in (self.folders[0], self.pipe):
                os.makedirs(folder, 0o700, exist_ok=True)
            status = posix.lstat(self.pipe)
        if status.st_mode & 0o170777 != 0o040700 or status.st_uid != posix.geteuid():
            raise Fault(f"{self.pipe} must be a folder of your own with mode 700")

    def ring(self) -> None:
        try:
            bell = posix.open(self.pipe + "/bell", posix.O_WRONLY | posix.O_NONBLOCK)
            posix.write(bell, b"%s %s\n" % (VERSION, self.id.encode()))
        except OSError:
            self.start_gate()  # which finds the call by scanning the folder

    def start_gate(self) -> None:
        from subprocess import DEVNULL, Popen

        Popen(
            [sys.executable, "-P", "-m", "bouncer.core.background", *self.folders],
            env={b"HOME": posix.environ.get(b"HOME", b"/"), b"PATH": b"/usr/bin:/bin"},
            cwd="/",
            stdin=DEVNULL,
            stdout=DEVNULL,
            stderr=DEVNULL,
            start_new_session=True,
        )

    def listen(self, replies: int, give_up_at: float) -> bytes | None:
        """The gate's reply, or None if it falls silent."""
        reply = b""
        while (patience := give_up_at - time.monotonic()) > 0:
            if not select.select([replies], [], [], min(SILENCE, patience))[0]:
                self.leave_if_agent_has()
                return None
            unread = read_waiting(replies)  # whole frames, since each is written atomically
            while unread:
                head, _, unread = unread.partition(b"\n")
                _, kind, size = head.split()
                body, unread = unread[: int(size)], unread[int(size) :]
                if kind == b"done":
                    return reply + body
                if kind == b"fault":
                    raise Fault((reply + body).decode(errors="replace"))
                if kind == b"beat":
                    self.leave_if_agent_has()
                reply = reply + body if kind == b"more" else b""
        raise Fault("the agent's deadline for the hook ran out")

    def leave_if_agent_has(self) -> None:
        """The parent may be a shell that outlives the agent, so stdout is watched as well."""
        stdout = select.poll()
        stdout.register(1, select.POLLHUP)
        if stdout.poll(0) or posix.getppid() != self.parent:
            posix._exit(2)

    def why_silent(self) -> str:
        try:
            with open(self.pipe + "/fault", errors="replace") as fault:
                return f"the gate cannot start: {fault.read()}"
        except OSError:
            return "the gate did not answer; `bouncer serve` may show why"


if __name__ == "__main__":
    main()
