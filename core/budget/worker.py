"""A worker, which runs jobs under limits that the kernel enforces, and the process that forks it.

Run as `python -m bouncer.core.budget.worker MODULE:FUNCTION`, with a socket as its stdin. It calls
that function, then forks a worker for each socket that it is sent, which takes milliseconds. The
gate cannot fork them itself, since it has threads. All end when that first socket closes.
"""

import gc
import os
import pickle
import pkgutil
import resource
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from io import BufferedRWPair

from bouncer.core.budget.limits import Limits
from bouncer.core.errors import Problem, describe


def main(warm_up: Callable[[], object]) -> None:
    warm_up()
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
    os.killpg(os.getpid(), signal.SIGKILL)  # the gate has gone, so no job is wanted


def _become_worker() -> None:
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # git's exit status is needed


def _serve(stream: BufferedRWPair) -> None:
    """Take the gate's variables, say that the worker is alive, and run a job, over and over.

    A worker that is over a limit ends without an answer. Its timers' signals have no handler.
    """
    while True:
        if (variables := pickle.load(stream)) != os.environ:
            os.environ.clear()
            os.environ.update(variables)
        send(stream, None)
        _impose(pickle.load(stream))
        send(stream, _result_of(pickle.load(stream)))
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)


def _impose(limits: Limits) -> None:
    signal.setitimer(signal.ITIMER_PROF, limits.cpu_seconds)
    signal.setitimer(signal.ITIMER_REAL, limits.wall_seconds)
    _, most = resource.getrlimit(resource.RLIMIT_DATA)
    wanted = limits.megabytes << 20
    if most != resource.RLIM_INFINITY:
        wanted = min(wanted, most)
    with suppress(ValueError):  # macOS may refuse it
        resource.setrlimit(resource.RLIMIT_DATA, (wanted, most))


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
    main(pkgutil.resolve_name(sys.argv[1]))
