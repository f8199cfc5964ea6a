import os
import subprocess
import sys
import threading
from itertools import count
from pathlib import Path

import pytest

from pipeline import parallel
from pipeline.parallel import cached_property, in_threads, thread_count

LOOP = """
import sys
import numpy as np
from pipeline.compiled import compiled

@compiled()
def squares(count):
    return np.arange(count) ** 2

print(*squares(4), len(squares.stats.cache_hits), "numba.np.arraymath" in sys.modules)
"""


def test_results_and_errors_keep_their_order_when_later_work_ends_first():
    later_is_done = threading.Event()

    def work(number):
        if number == 0:
            assert later_is_done.wait(30)
        if number == 2:
            later_is_done.set()
        if number:
            raise ValueError(number)
        return "first"

    results = in_threads(work, range(3), 2)
    assert next(results) == "first"
    with pytest.raises(ValueError, match="1"):
        next(results)


def test_little_work_is_begun_ahead_and_none_after_the_caller_stops():
    begun = []
    results = in_threads(begun.append, count(), 2)
    next(results)
    results.close()
    assert len(begun) <= 5


def test_large_scenes_get_fewer_threads(monkeypatch):
    monkeypatch.setattr(parallel.cv2, "getNumberOfCPUs", lambda: 32)
    sizes = 640 * 480, 2000 * 2000, 8000 * 8000
    assert [thread_count(pixels) for pixels in sizes] == [32, 4, 1]


def test_two_scenes_compute_a_cached_property_at_once():
    both = threading.Barrier(2, timeout=30)

    class Scene:
        @cached_property
        def place(self):
            return both.wait()

    scenes = [Scene(), Scene()]
    places = list(in_threads(lambda scene: scene.place, scenes, 2))
    assert sorted(places) == [0, 1]
    assert [scene.place for scene in scenes] == places


@pytest.mark.slow
def test_a_loop_is_compiled_once_and_then_loads_without_the_compiler(tmp_path):
    (tmp_path / "loop.py").write_text(LOOP)
    command = [sys.executable, tmp_path / "loop.py"]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    printed = [subprocess.check_output(command, env=environment, text=True) for _ in range(2)]
    assert printed == ["0 1 4 9 0 True\n", "0 1 4 9 1 False\n"]
