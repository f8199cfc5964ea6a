"""Calls a function in a child process, so that a hang or a crash fails only that call.

The child stays for the next call, with all that it has imported, compiled and loaded.
"""

import atexit
import math
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from pipeline.errors import InputError

Result = TypeVar("Result")
LOOK_SECONDS = 0.25
# A child also ends itself this long after its time is up, in case its parent is gone.
GRACE_SECONDS = 5


class Fault(Exception):
    """The function raised something unexpected. Its traceback has gone to standard error."""


class Crash(Fault):
    """The function ran out of time, or its process died."""


class _Died(Crash):
    """The process died, so the call is worth one more try."""


class _Child:
    """A child process, and the socket on which it takes calls."""

    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as i; i.serve({theirs.fileno()})"],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                stdin=subprocess.PIPE,  # closes however this process ends
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # so that Ctrl-C is not taken for a crash
            )
        self.connection = Connection(ours.detach())
        self.peak_bytes = 0

    def ask(self, request: bytes, seconds: float, wait: Callable[[], None]) -> Any:
        deadline = time.monotonic() + seconds
        with suppress(ConnectionError):  # it has died, which shows below
            self.connection.send_bytes(request)
        while not self.connection.poll(LOOK_SECONDS):
            if time.monotonic() > deadline:
                raise Crash(f"it was stopped at the time limit of {seconds:g} seconds")
            wait()
        try:
            reply, self.peak_bytes = self.connection.recv()
        except (EOFError, OSError):
            raise _Died(_cause_of_death(self.end())) from None
        return reply

    def end(self) -> int:
        if self.process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)  # with any processes of its own
            self.process.communicate()
        self.connection.close()
        return self.process.returncode


# The children that are waiting for a call, by pool.
_idle: dict[str, list[_Child]] = defaultdict(list)


def call(
    function: Callable[..., Result],
    *arguments: object,
    seconds: float,
    wait: Callable[[], None] = lambda: None,
    pool: str = "",
) -> Result:
    """Returns `function(*arguments)`, computed in a child process. All three must be picklable.

    `wait` is called a few times a second meanwhile; whatever it raises ends the child. Calls that
    name a `pool` have children of their own, so they always find their network already loaded.

    On Windows, where only the commands on files run, the function is called in this process.
    """
    if not hasattr(os, "killpg"):
        return function(*arguments)
    request = pickle.dumps((pickle.dumps(partial(function, *arguments)), seconds))
    try:
        return _call(_idle[pool], request, seconds, wait)
    except _Died:  # perhaps killed from outside, and then not the function's doing
        return _call(_idle[pool], request, seconds, wait)


def _call(idle: list[_Child], request: bytes, seconds: float, wait: Callable[[], None]) -> Any:
    try:
        child = idle.pop()  # with no check first, since another thread could come in between
    except IndexError:
        child = _Child()
    try:
        reply = child.ask(request, seconds, wait)
    except BaseException:
        child.end()
        raise
    idle.append(child)
    if isinstance(reply, Exception):
        raise reply
    return pickle.loads(reply)


def timed(function: Callable[..., Result], *arguments: object) -> tuple[Result, float]:
    """Returns the function's result and the seconds it took.

    Pass this to `call`, so that starting the child and copying the data are not counted.
    """
    started = time.perf_counter()
    return function(*arguments), time.perf_counter() - started


def _cause_of_death(code: int) -> str:
    if code >= 0:
        return f"its process ended with exit code {code}"
    if code == -signal.SIGKILL:
        return "its process was killed; it may be out of memory"
    if code == -signal.SIGALRM:
        return "it was stopped at the time limit"
    return f"its process crashed ({signal.strsignal(-code)})"


def peak_bytes() -> int:
    """Returns the peak memory of this process plus that of each idle child."""
    import resource  # Windows has none

    unit = 1 if sys.platform == "darwin" else 1024
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return own + sum(child.peak_bytes for idle in list(_idle.values()) for child in idle)


@atexit.register
def end_children() -> None:
    """Ends the idle children, so that the next call starts a new one."""
    for idle in list(_idle.values()):
        while idle:
            idle.pop().end()


def serve(descriptor: int) -> None:
    """The child's main function: answers calls on this socket until the parent closes it."""
    import resource

    os.set_inheritable(descriptor, False)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    threading.Thread(target=_end_with_parent, daemon=True).start()
    connection = Connection(descriptor)
    with suppress(EOFError, OSError):
        while True:
            work, seconds = connection.recv()
            signal.alarm(math.ceil(seconds) + GRACE_SECONDS)
            try:
                reply: object = pickle.dumps(pickle.loads(work)())
            except InputError as error:
                reply = InputError(str(error))
            except Exception as error:
                traceback.print_exc()
                reply = Fault(f"{type(error).__name__}: {error}")
            except SystemExit as ending:
                reply = Fault(f"it called exit({ending.code!r})")
            signal.alarm(0)
            connection.send((reply, peak_bytes()))


def _end_with_parent() -> None:
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)
