"""The `bouncer` command, sent SIGKILL just before its Nth change to a disk or start of a program.

Arguments: N, and then the command's own. If it lives, its last line is the number of such steps.
"""

import atexit
import os
import signal
import sys

from bouncer.console.cli import main

_STEPS = (
    *("os.chmod", "os.link", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink"),
    "subprocess.Popen",
)


def die_at(last_step):
    steps = 0

    def count(event, args):
        nonlocal steps
        if event in _STEPS or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)):
            steps += 1
            if steps == last_step:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    atexit.register(lambda: print(steps))


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    die_at(int(sys.argv[1]))
    main(sys.argv[2:])
