"""A worker, which runs jobs under limits that the kernel enforces, and the process that forks it.

Run as `python -m bouncer.core.budget.worker`, with a socket as its stdin. It loads the rules once,
and forks a worker for each socket that it is sent, so a new worker is ready in milliseconds. The
gate cannot fork them itself, since it has threads. Each process ends when its socket is closed.
"""

import gc
import os
import pickle
import resource
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from io import BufferedRWPair

from bouncer.core.budget.limits import CPU_SECONDS, MEGABYTES, WALL_SECONDS
from bouncer.core.errors import Problem, describe
from bouncer.core.observe import reading


def main() -> None:
    reading.warm_up()
    gc.freeze()  # or else each worker's collector would copy every shared page
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the kernel then reaps the workers
    with socket.socket(fileno=0) as orders:
        while descriptors := socket.recv_fds(orders, 1, 1)[1]:
            with socket.socket(fileno=descriptors[0]) as connection:
                if os.fork() == 0:
                    try:
                        _become_worker()
                        _serve(connection.makefile("rwb"))
                    finally:
                        os._exit(0)


def _become_worker() -> None:
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # git's exit status is needed
    with suppress(ValueError):  # a lower limit holds already, or macOS has refused this one
        resource.setrlimit(resource.RLIMIT_DATA, (MEGABYTES << 20, MEGABYTES << 20))


def _serve(stream: BufferedRWPair) -> None:
    """Take the gate's variables, say that the worker is alive, and run a job, over and over.

    A worker that is over a limit ends without an answer. Its timers' signals have no handler.
    """
    while True:
        if (variables := pickle.load(stream)) != os.environ:
            os.environ.clear()
            os.environ.update(variables)
        send(stream, None)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        signal.setitimer(signal.ITIMER_REAL, WALL_SECONDS)
        send(stream, _result_of(pickle.load(stream)))
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)


def _result_of(job: Callable[[], object]) -> object:
    """Return what the job does, or else a `Problem` that describes its fault."""
    try:
        return job()
    except MemoryError:
        raise
    except Exception as error:
        return Problem(describe(error))


def send(stream: BufferedRWPair, value: object) -> None:
    stream.write(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    stream.flush()


if __name__ == "__main__":
    main()
