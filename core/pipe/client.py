"""The hook: hands an agent's payload to the gate, and the gate's reply to the agent.

Arguments: AGENT EVENT DEADLINE, and then DATA_FOLDER CONFIG_FOLDER or, in a container, PIPE_FOLDER.
It runs as `python -I -S` on every tool call, so it imports next to nothing and passes bytes through
unread.
"""

import posix
import select
import sys
import time

VERSION = b"1"
SILENCE = 5.0
CHUNK = 1 << 16
MAX_PAYLOAD = 32 << 20
# These go with every call. The gate asks for any others that it or the config needs.
CARRIED = (
    b"HOME TMPDIR XDG_CONFIG_HOME XDG_STATE_HOME BOUNCER_HOME BOUNCER_PROFILE BOUNCER_GUARDS_OFF"
    b" CLAUDE_CONFIG_DIR PI_CODING_AGENT_DIR CODEX_HOME GEMINI_CLI_HOME OPENCODE_CONFIG_DIR"
    b" CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_USE_VERTEX BOUNCER_CANARY"
    b" DISPLAY WAYLAND_DISPLAY XDG_RUNTIME_DIR XAUTHORITY WSL_DISTRO_NAME SSH_CONNECTION TMUX"
    b" TMUX_PANE SHELL CLAUDE_CODE_SHELL"
    b" CLAUDE_CODE_USE_FOUNDRY CLAUDE_CODE_USE_MANTLE CLAUDE_CODE_USE_ANTHROPIC_AWS"
).split()
# For these events silence would let the tool run. All others fail open.
DENIALS = {
    "PreToolUse": '{"hookSpecificOutput": {"hookEventName": "PreToolUse",'
    ' "permissionDecision": "deny", "permissionDecisionReason": %s}}',
    # Copilot CLI, Cursor and VS Code each run a hook for this event, and each heeds one form.
    "preToolUse": '{"permissionDecision": "deny", "permissionDecisionReason": %s,'
    ' "permission": "deny", "user_message": %s, "agent_message": %s,'
    ' "hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": %s}}',
    "BeforeTool": '{"decision": "deny", "reason": %s}',
    **dict.fromkeys(
        ("call", "tool_call", "tool.execute.before"), '{"decision": "block", "reason": %s}'
    ),
}


class Fault(Exception):
    pass


def main() -> None:
    agent, event, deadline, *folders = sys.argv[1:]
    try:
        exchange = ContainerExchange(*folders) if len(folders) == 1 else HostExchange(*folders)
        reply = exchange.submit(agent, event, deadline)
    except Exception as error:
        reply = denial(event, error)
    write_all(1, reply)
    posix._exit(0)  # a tidy interpreter shutdown would cost as much as the call did


def denial(event: str, error: Exception) -> bytes:
    """Return the reply that denies a tool call for a fault, or nothing for any other event."""
    if event not in DENIALS:
        return b""
    import json

    try:  # a path is UTF-8, whatever the locale took it for
        cause = str(error).encode(sys.getfilesystemencoding(), "surrogateescape").decode()
    except UnicodeError:
        cause = str(error).encode(errors="replace").decode()
    reason = f"bouncer could not check this call, so it did not run: {cause}"
    reason += "\nDo not work around this. Tell the user."
    return DENIALS[event].replace("%s", json.dumps(reason)).encode()


def as_text(message: bytes) -> str:
    """Decode the gate's words as the paths in our arguments were, which `denial` undoes."""
    return message.decode(sys.getfilesystemencoding(), "surrogateescape")


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[posix.write(descriptor, data) :]


def read_waiting(descriptor: int) -> bytes:
    data = posix.read(descriptor, CHUNK)
    while len(data) % CHUNK == 0 and select.select([descriptor], [], [], 0)[0]:
        data += posix.read(descriptor, CHUNK)
    return data


def copy_payload(spool: int, give_up_at: float) -> None:
    """Copy stdin to the spool file.

    A payload that is too large or never ends is cut short, and the gate refuses it, on record.
    """
    size = 0
    while (seconds_left := give_up_at - time.monotonic()) > 0:
        if not (select.select([0], [], [], seconds_left)[0] and (chunk := posix.read(0, CHUNK))):
            return
        if size <= MAX_PAYLOAD:
            write_all(spool, chunk)
        size += len(chunk)
        if size > MAX_PAYLOAD:  # read on for a moment, lest the agent take us for a broken hook
            give_up_at = min(give_up_at, time.monotonic() + 1)


def variables(names: list[bytes]) -> bytes:
    found = (name for name in names if name in posix.environ)
    return b"".join(b"$%s=%s\0" % (name, posix.environ[name]) for name in found)


class Exchange:
    """One request to the gate, and its reply."""

    file_mode = 0o600

    def __init__(self, pipe: str) -> None:
        self.pipe = pipe
        self.id = posix.urandom(16).hex()
        self.path = f"{pipe}/{self.id}"
        self.parent = posix.getppid()

    def prepare(self) -> None:
        raise NotImplementedError

    def on_unheard(self) -> None:
        raise NotImplementedError

    def submit(self, agent: str, event: str, deadline: str) -> bytes:
        """Spool the payload, ring the gate, and return its reply, or raise `Fault`."""
        give_up_at = time.monotonic() + float(deadline) - 2
        self.prepare()
        fields = f"agent={agent}\0event={event}\0deadline={deadline}\0".encode()
        names = b"names=%s\0" % b" ".join(CARRIED)
        try:
            posix.mkfifo(self.path + ".reply", self.file_mode)
            replies = posix.open(self.path + ".reply", posix.O_RDWR)  # a writer too: no end-of-file
            header = b"version=%s\0%s\0" % (VERSION, fields + names + variables(CARRIED))
            copy_payload(self.draft(header), give_up_at)
            posix.rename(self.path + ".part", self.path + ".call")
        except OSError as error:
            self.remove(".part", ".reply")  # on a full disk, they would keep it full
            raise Fault(f"it cannot be written to {self.pipe}: {error.strerror}") from None

        for _ in range(2):
            if not self.ring():
                self.on_unheard()
            reply = self.listen(replies, give_up_at)
            if reply is not None:
                return reply
        raise Fault(self.why_silent())

    def draft(self, content: bytes) -> int:
        """Start a file under a name that the gate ignores, and return its descriptor."""
        flags = posix.O_WRONLY | posix.O_CREAT | posix.O_EXCL
        file = posix.open(self.path + ".part", flags, self.file_mode)
        write_all(file, content)
        return file

    def remove(self, *suffixes: str) -> None:
        for suffix in suffixes:
            if posix.access(self.path + suffix, posix.F_OK):
                posix.unlink(self.path + suffix)

    def ring(self) -> bool:
        """Ring the bell, and return whether a gate is listening."""
        try:
            if posix.lstat(self.pipe + "/bell").st_mode & 0o170000 != 0o010000:
                return False  # no FIFO, so no gate. The next one replaces it.
            bell = posix.open(self.pipe + "/bell", posix.O_WRONLY | posix.O_NONBLOCK)
            posix.write(bell, b"%s %s\n" % (VERSION, self.id.encode()))
        except OSError:
            return False
        return True

    def listen(self, replies: int, give_up_at: float) -> bytes | None:
        """Return the gate's reply, or None if it falls silent."""
        pieces = b""
        while (seconds_left := give_up_at - time.monotonic()) > 0:
            if not select.select([replies], [], [], min(SILENCE, seconds_left))[0]:
                self.leave_if_agent_has()
                return None
            unread = read_waiting(replies)  # whole frames, since each is written atomically
            while unread:
                head, _, unread = unread.partition(b"\n")
                _, kind, size = head.split()
                body, unread = unread[: int(size)], unread[int(size) :]
                if kind == b"more":
                    body, pieces = b"", pieces + body
                else:
                    body, pieces = pieces + body, b""
                if kind == b"done":
                    return body
                self.on_frame(kind, body)
        raise Fault("the agent's deadline for the hook ran out")

    def on_frame(self, kind: bytes, body: bytes) -> None:
        if kind == b"fault":
            raise Fault(as_text(body))
        if kind == b"beat":
            self.leave_if_agent_has()
        if kind == b"need":
            self.draft(variables(body.split()))
            posix.rename(self.path + ".part", self.path + ".vars")
            self.ring()

    def leave_if_agent_has(self) -> None:
        """Exit if the agent has gone.

        The parent may be a shell that outlives the agent, so stdout is watched as well.
        """
        stdout = select.poll()
        stdout.register(1, select.POLLHUP)
        if stdout.poll(0) or posix.getppid() != self.parent:
            posix._exit(2)

    def why_silent(self) -> str:
        if not posix.access(self.path + ".call", posix.F_OK):
            return f"its file in {self.pipe} was removed"
        try:
            with open(self.pipe + "/fault", "rb") as fault:
                return f"the gate cannot start: {as_text(fault.read())}"
        except OSError:
            return "the gate did not answer; `bouncer serve` may show why"


class HostExchange(Exchange):
    def __init__(self, data: str, config: str) -> None:
        super().__init__(data + "/pipe")
        self.folders = [data, config]
        self.starting = -1

    def prepare(self) -> None:
        try:
            status = posix.lstat(self.pipe)
        except FileNotFoundError:
            import os

            for folder in (self.folders[0], self.pipe):
                os.makedirs(folder, 0o700, exist_ok=True)
            status = posix.lstat(self.pipe)
        if status.st_mode & 0o170777 != 0o040700 or status.st_uid != posix.geteuid():
            raise Fault(f"{self.pipe} must be a folder of your own with mode 700")

    def on_unheard(self) -> None:
        """Start a gate, which finds the call by scanning the folder."""
        import fcntl

        # Fifty hooks that each started one would starve the one that gets to serve.
        if self.starting < 0:
            self.starting = posix.open(self.pipe, posix.O_RDONLY)
        try:
            fcntl.flock(self.starting, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        except OSError:
            pass  # a file system that cannot lock a folder
        from subprocess import DEVNULL, Popen

        # A project can set the agent's variables, so the gate finds a fuller PATH for itself.
        home = posix.environ.get(b"HOME", b"/")
        Popen(
            [sys.executable, "-P", "-X", "utf8", "-m", "bouncer.core.background", *self.folders],
            env={b"HOME": home, b"PATH": b"/usr/bin:/bin", b"LANG": b"C.UTF-8"},
            cwd="/",
            stdin=DEVNULL,
            stdout=DEVNULL,
            stderr=DEVNULL,
            start_new_session=True,
        )

    def on_frame(self, kind: bytes, body: bytes) -> None:
        if self.starting >= 0:
            posix.close(self.starting)
            self.starting = -1
        super().on_frame(kind, body)


class ContainerExchange(Exchange):
    file_mode = 0o666  # the gate may be another user; the folder's own mode keeps all others out

    def prepare(self) -> None:
        posix.umask(0)
        if not posix.access(self.pipe, posix.W_OK):
            raise Fault(f"{self.pipe} is not mounted, or this user cannot write to it")

    def on_unheard(self) -> None:
        raise Fault("no gate is listening on the host; start `bouncer` or `bouncer serve` there")


if __name__ == "__main__":
    main()
