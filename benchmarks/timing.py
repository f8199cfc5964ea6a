"""Times our code beside a peer's and reports the ratios."""

import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

_ROW = "{:<34} {:>9}  {:<30} {:>9}  {:<16} {:<16} {}"


@dataclass(frozen=True)
class Case:
    """`at_most` is the target for our time over the peer's: 0.1 asks for ten times as fast."""

    name: str
    ours: Callable[[], object]
    peer_name: str
    peer: Callable[[], object]
    at_most: float
    repeats: int = 7


def measure(case: Case) -> tuple[float, float]:
    """Median wall-clock seconds for ours and the peer, after one call each to warm up.

    They take turns, so that other load on the machine slows both alike.
    """
    rounds = [(_seconds(case.ours), _seconds(case.peer)) for _ in range(case.repeats + 1)]
    ours, peer = zip(*rounds[1:], strict=True)
    return statistics.median(ours), statistics.median(peer)


def report(cases: Iterable[Case]) -> int:
    """Prints a row per case and a last line that sums up. Returns the exit status."""
    print(_ROW.format("case", "ours", "peer", "peer's", "measured", "target", "").rstrip())
    count, missed = 0, []
    for case in cases:
        ours, peer = measure(case)
        met = ours / peer <= case.at_most
        count += 1
        if not met:
            missed.append(case.name)
        times = f"{1000 * ours:.0f} ms", case.peer_name, f"{1000 * peer:.0f} ms"
        ratios = _in_words(ours / peer), _in_words(case.at_most)
        print(_ROW.format(case.name, *times, *ratios, "met" if met else "MISSED"), flush=True)
    summary = f"{count - len(missed)} of {count} targets met"
    print(f"{summary}; missed: {'; '.join(missed)}" if missed else summary)
    return 1 if missed else 0


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _in_words(ratio: float) -> str:
    return f"{1 / ratio:.1f}x faster" if ratio < 1 else f"{ratio:.2f}x the time"
