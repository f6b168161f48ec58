"""A worker in a process of its own, spoken to over that process's standard input and output.

The standard library's pools can't find a class that a notebook defines. loky's can, but they
replace a process whose memory has grown, which would lose the worker, and leave a tracker running.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from typing import IO, Any, cast

import cloudpickle

from course.workers._calls import Host, Reply, WorkerDied

SERVE = "import sys; sys.path[:] = sys.argv[1:]; from course.workers._process import serve; serve()"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class ProcessLink:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", SERVE, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        if sys.platform == "linux":
            import fcntl

            # Weights cross a default pipe in a dozen pieces, each waiting for a turn on a core.
            for pipe in (self._requests, self._replies):
                with contextlib.suppress(OSError):  # the system may allow less
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**20)

    def call(self, method: str, args: tuple[Any, ...]) -> Reply:
        self.send(method, args)
        return self.receive()

    def send(self, method: str, args: tuple[Any, ...]) -> None:
        request = cloudpickle.dumps((method, args))
        with contextlib.suppress(OSError):  # the process has died, which `receive` reports
            _send(self._requests, request)

    def receive(self) -> Reply:
        try:
            reply = pickle.load(self._replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            code = self._process.wait()
            hint = " The system ends a process so when memory runs out." if code == -9 else ""
            raise WorkerDied(f"its process ended with code {code}.{hint}") from None
        return pickle.loads(reply)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._requests, self._replies):
            with contextlib.suppress(OSError):  # a request was half written
                pipe.close()


def _send(pipe: IO[bytes], message: bytes) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def serve() -> None:
    """Answer the controller's calls for as long as it lives."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # an interrupt is the controller's to handle
    incoming, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # a worker's print must not land among the replies
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(incoming))
        finally:
            os._exit(1)  # the pipe closes however the controller ends, even by kill -9

    threading.Thread(target=listen, daemon=True).start()
    host = Host()
    while True:
        reply = host.call_packed(requests.get())
        sys.stdout.flush()
        _send(replies, reply)
