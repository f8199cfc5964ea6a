"""`predict` and the Python API give a method several scenes at once, with the same results."""

import sys
import threading
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import saliency_web as sw
from pipeline import parallel
from pipeline.errors import InputError
from pipeline.formats.pictures import read_grey
from pipeline.methods.method import Method
from pipeline.methods.registry import METHODS
from tests.pipeline.scene_files import write

PICTURES = [np.full((8, 12, 3), level, np.uint8) for level in range(1, 7)]
METHOD = Method("made-up", "Made up", "", "", "made_up")


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """Lists (level, thread) for a method that paints each picture's level, and refuses level 1."""

    def compute(frame):
        level = int(frame.rgb[0, 0, 0])
        made.append((level, threading.current_thread()))
        if level == 1:
            raise InputError("it is too dark")
        if level > 2 and not METHODS["made-up"].package:
            two_at_once.wait()
        return frame.rgb[..., 0] / 255

    made, two_at_once = [], threading.Barrier(2, timeout=30)
    monkeypatch.setitem(sys.modules, "made_up", SimpleNamespace(compute=compute))
    monkeypatch.setitem(METHODS, "made-up", METHOD)
    monkeypatch.setattr(parallel.cv2, "getNumberOfCPUs", lambda: 2)
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {f"scenes/rgb/{rgb.max()}.png": rgb for rgb in PICTURES})
    return made


def test_scenes_go_alone_until_one_succeeds_and_then_side_by_side(calls, run, tmp_path):
    assert (
        "1 of 6 scenes failed: 1: it is too dark" in run("predict made-up scenes --out o").failure()
    )
    assert [level for level, thread in calls if thread is threading.current_thread()] == [1, 2]
    written = {path.stem: read_grey(path).max() for path in (tmp_path / "o").iterdir()}
    assert written == {"2": 2, "3": 3, "4": 4, "5": 5, "6": 6}


def test_another_packages_method_gets_one_scene_at_a_time(calls, run):
    METHODS["made-up"] = replace(METHOD, package="theirs 1.0")
    run("predict made-up scenes --out o")
    assert calls == [(level, threading.current_thread()) for level in range(1, 7)]


def test_a_batch_in_python_keeps_its_order_and_names_the_item_at_fault(calls):
    maps = sw.predict("made-up", PICTURES[1:])
    assert [round(255 * float(each.max())) for each in maps] == [2, 3, 4, 5, 6]
    with pytest.raises(InputError, match="item 2 of the batch: it is too dark"):
        sw.predict("made-up", [PICTURES[1], PICTURES[1], PICTURES[0], PICTURES[0]])
