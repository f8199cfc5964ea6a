"""Works on independent scenes with all cores.

It uses threads. NumPy, OpenCV, torch and our compiled loops release the interpreter lock, and
threads share one copy of each library and model, start at once, and need no `fork`.
"""

import functools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any, TypeVar

import cv2

Item = TypeVar("Item")
Result = TypeVar("Result")
# Methods take up to 200 bytes a pixel.
MOST_PIXELS_AT_ONCE = 16_000_000


def thread_count(pixels: int = 1) -> int:
    """One thread for each core that this process may use, or fewer if scenes have many `pixels`."""
    return max(min(cv2.getNumberOfCPUs(), MOST_PIXELS_AT_ONCE // max(pixels, 1)), 1)


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Yields `work(item)` for each item in order, and raises the first error in that order.

    Only a few items are begun ahead, so results do not pile up and Ctrl-C need not wait for all.
    """
    if threads == 1:
        yield from map(work, items)
        return
    begun: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            begun.append(pool.submit(work, item))
            if len(begun) > 2 * threads:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


class cached_property(functools.cached_property[Result]):
    """Python 3.12's `cached_property`. That of 3.11 has one lock for all instances of a class, so
    threads would work on their scenes in turn.
    """

    def __init__(self, function: Callable[[Any], Result]) -> None:
        super().__init__(function)
        self.lock = nullcontext()
