"""A trainable method that goes wrong on the scenes that have a mark in their first pixel."""

import ctypes
import os
import re
import time

import numpy as np
from PIL import Image

from pipeline.methods.model import Model


def hang_in_compiled_code():
    re.match(r"(a*)*b", "a" * 100)


FAILURES = {
    "sleep": lambda: time.sleep(3600),
    "spin": hang_in_compiled_code,
    "crash": lambda: ctypes.string_at(0),
    "exit": lambda: os._exit(3),
    "raise": lambda: 1 / 0,
}
MARKS = {name: (255, 0, number) for number, name in enumerate(FAILURES)}


def mark(path, failure):
    with Image.open(path) as picture:
        picture.putpixel((0, 0), MARKS[failure])
        picture.save(path)


def fail(failure):
    FAILURES[failure]()


def compute(frame, model=None):
    for failure, colour in MARKS.items():
        if tuple(frame.rgb[0, 0]) == colour:
            fail(failure)
    return frame.rgb[..., 0] / 255


def stages(frame, model=None):
    compute(frame)
    return {"Colour": frame.rgb}


def sample(frame, truth, seed):
    return compute(frame).mean()


def fit(samples, groups, seed):
    return Model({"means": np.array(samples)}, {})
