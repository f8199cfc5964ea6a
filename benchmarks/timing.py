"""Times our code beside a peer's and reports the ratios."""

import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

RUN = Path(__file__).resolve().parents[1] / "run"
_ROW = "{:<42} {:>17}  {:<28} {:>17}  {:<16} {:<16} {:<16} {}"


@dataclass(frozen=True)
class Case:
    """`at_most` is the target for our time over the peer's: 0.1 asks for ten times as fast.

    `set_up` may hold work to do, untimed, before each of our calls and before each of the peer's.
    """

    name: str
    ours: Callable[[], object]
    peer_name: str
    peer: Callable[[], object]
    at_most: float
    repeats: int = 7
    set_up: tuple[Callable[[], object] | None, Callable[[], object] | None] = None, None


class Seconds(NamedTuple):
    """Time by the clock, and the CPU time of this process and of the children it waited for."""

    wall: float
    cpu: float

    def __str__(self) -> str:
        return f"{1000 * self.wall:.0f} ({1000 * self.cpu:.0f})"


def command(*arguments: str | Path) -> Callable[[], str]:
    """Returns work that runs a whole program, start-up included, and returns what it printed."""

    def run() -> str:
        done = subprocess.run(arguments, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{' '.join(map(str, arguments))} failed:\n{done.stderr}")
        return done.stdout

    return run


def measure(case: Case) -> tuple[Seconds, Seconds]:
    """Median times for ours and the peer, after one call each to warm up.

    They take turns, so that other load on the machine slows both alike.
    """
    sides = case.ours, case.peer
    rounds = [list(map(_seconds, sides, case.set_up)) for _ in range(case.repeats + 1)]
    ours, peer = zip(*rounds[1:], strict=True)
    return _medians(ours), _medians(peer)


def report(cases: Iterable[Case]) -> int:
    """Prints a row per case and a last line that sums up. Returns the exit status.

    Time by the clock decides. On a busy machine, the ratio of CPU times says more.
    """
    titles = "case", "ours, ms (CPU)", "peer", "peer's, ms (CPU)", "in CPU time", "measured"
    print(_ROW.format(*titles, "target", "").rstrip())
    count, missed = 0, []
    for case in cases:
        ours, peer = measure(case)
        met = ours.wall / peer.wall <= case.at_most
        count += 1
        if not met:
            missed.append(case.name)
        times = str(ours), case.peer_name, str(peer)
        ratios = map(_in_words, (ours.cpu / peer.cpu, ours.wall / peer.wall, case.at_most))
        print(_ROW.format(case.name, *times, *ratios, "met" if met else "MISSED"), flush=True)
    summary = f"{count - len(missed)} of {count} targets met"
    print(f"{summary}; missed: {'; '.join(missed)}" if missed else summary)
    return 1 if missed else 0


def _now() -> Seconds:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Seconds(time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime)


def _seconds(work: Callable[[], object], set_up: Callable[[], object] | None = None) -> Seconds:
    if set_up:
        set_up()
    start = _now()
    work()
    end = _now()
    return Seconds(end.wall - start.wall, end.cpu - start.cpu)


def _medians(rounds: Iterable[Seconds]) -> Seconds:
    return Seconds(*map(statistics.median, zip(*rounds, strict=True)))


def _in_words(ratio: float) -> str:
    return f"{1 / ratio:.1f}x faster" if ratio < 1 else f"{ratio:.2f}x the time"
