"""Calls a function in a child process, so that a hang or a crash fails only that call.

The child stays for the next call, with all that it has imported, compiled and loaded.
"""

import atexit
import math
import os
import pickle
import resource
import signal
import socket
import subprocess
import sys
import threading
import time
import traceback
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
    pass


class _Child:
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


_idle: list[_Child] = []


def call(
    function: Callable[..., Result],
    *arguments: object,
    seconds: float,
    wait: Callable[[], None] = lambda: None,
) -> Result:
    """The function, its arguments and its result must be picklable.

    `wait` is called a few times a second meanwhile; whatever it raises ends the child.
    """
    request = pickle.dumps((pickle.dumps(partial(function, *arguments)), seconds))
    try:
        return _call(request, seconds, wait)
    except _Died:  # perhaps killed from outside, and then not the function's doing
        return _call(request, seconds, wait)


def _call(request: bytes, seconds: float, wait: Callable[[], None]) -> Any:
    child = _idle.pop() if _idle else _Child()
    try:
        reply = child.ask(request, seconds, wait)
    except BaseException:
        child.end()
        raise
    _idle.append(child)
    if isinstance(reply, Exception):
        raise reply
    return pickle.loads(reply)


def timed(function: Callable[..., Result], *arguments: object) -> tuple[Result, float]:
    """To call in the child, so that its start and the way there and back are not counted."""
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
    """The most memory that this process has taken, and each of its children."""
    unit = 1 if sys.platform == "darwin" else 1024
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return own + sum(child.peak_bytes for child in _idle)


@atexit.register
def end_children() -> None:
    while _idle:
        _idle.pop().end()


def serve(descriptor: int) -> None:
    """The child's whole life."""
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
