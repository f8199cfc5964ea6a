"""NYU Depth v2's 40 classes (Gupta et al., 2013), and what is known of them as objects."""

import numpy as np

# In the order of their ids, and spelt as in the data set.
NAMES = (
    *("wall", "floor", "cabinet", "bed", "chair", "sofa", "table", "door", "window", "bookshelf"),
    *("picture", "counter", "blinds", "desk", "shelves", "curtain", "dresser", "pillow", "mirror"),
    *("floor mat", "clothes", "ceiling", "books", "refridgerator", "television", "paper", "towel"),
    *("shower curtain", "box", "whiteboard", "person", "night stand", "toilet", "sink", "lamp"),
    *("bathtub", "bag", "otherstructure", "otherfurniture", "otherprop"),
)
# The room itself, which is never an object.
SHELL = ("wall", "floor", "ceiling", "otherstructure")
STATIONARY = (
    *("cabinet", "bed", "chair", "sofa", "table", "bookshelf", "counter", "desk", "shelves"),
    *("dresser", "refridgerator", "television", "night stand", "toilet", "sink", "bathtub"),
    "otherfurniture",
)
# Small things, which count as part of the furniture that holds them.
CARRIED = ("pillow", "clothes", "books", "paper", "towel", "box", "bag", "otherprop")
ON_THE_FLOOR = (
    *("bed", "chair", "sofa", "table", "bookshelf", "desk", "dresser", "refridgerator"),
    *("night stand", "toilet", "bathtub", "otherfurniture", "person"),
)
# Front to back, in metres, of a small one of its kind. A camera often sees only the front.
LEAST_DEPTH_M = {
    "bed": 0.9,
    "sofa": 0.75,
    "bathtub": 0.65,
    "refridgerator": 0.6,
    "desk": 0.5,
    "counter": 0.5,
    **dict.fromkeys(("chair", "table", "dresser", "toilet"), 0.4),
    **dict.fromkeys(("cabinet", "night stand", "sink", "otherfurniture"), 0.3),
    **dict.fromkeys(("bookshelf", "shelves", "person"), 0.25),
}


def is_among(*names: str) -> np.ndarray:
    """For each of the 40 classes, whether it is one of `names`."""
    return np.isin(NAMES, names)
