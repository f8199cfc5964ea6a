"""Made-up answers for property-based tests, and the files that hold them."""

import io
import json
import zipfile

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pipeline.formats.answers.scan import Options, scan_folder
from pipeline.formats.packing import pieces_of
from pipeline.outlines import rasterise

WIDTH, HEIGHT = 37, 23


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


def coordinates(low, high):
    """Halves put an edge on the pixels' centres, where any rounding shows."""
    return st.integers(2 * low, 2 * high).map(lambda n: n / 2) | st.floats(low, high)


def shapes(margin=0):
    point = st.tuples(coordinates(-margin, WIDTH + margin), coordinates(-margin, HEIGHT + margin))

    def drawn(tools, fewest, most, **more):
        points = st.lists(point.map(list), min_size=fewest, max_size=most)
        return st.fixed_dictionaries({"tool": st.sampled_from(tools), "points": points, **more})

    return st.one_of(
        drawn(["polygon", "freehand", "select"], 3, 9),
        drawn(["box", "ellipse"], 2, 2),
        drawn(["brush"], 1, 4, radius=st.floats(0.5, 6)),
    )


edits = st.builds(lambda shape, erase: shape | {"erase": erase}, shapes(), st.booleans())
edited = st.builds(lambda shape, e: shape | {"edits": e}, shapes(), st.lists(edits, max_size=3))
answers = st.lists(shapes() | edited, max_size=3)
masks = arrays(bool, st.tuples(st.integers(1, 9), st.integers(1, 9)), fill=st.nothing())


def pixels(*regions):
    return rasterise(regions, WIDTH, HEIGHT)


def block(left, top, right, bottom, width=WIDTH, height=HEIGHT):
    mask = np.zeros((height, width), bool)
    mask[top:bottom, left:right] = True
    return mask


def save(folder, files):
    """A file's content is bytes, pieces, text, or a value to write as JSON."""
    for path, content in dict(files).items():
        if isinstance(content, dict | list):
            content = json.dumps(content)
        data = content.encode() if isinstance(content, str) else b"".join(pieces_of(content))
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    return folder


def scan(folder, scenes=("room",), size=(WIDTH, HEIGHT), **options):
    return scan_folder(folder, dict.fromkeys(scenes, size), Options(**options), "upload")


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        assert archive.testzip() is None
        assert len(set(archive.namelist())) == len(archive.namelist())
        return {name: archive.read(name) for name in archive.namelist()}
