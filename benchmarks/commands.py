"""Times whole commands on files, start-up included: python -m benchmarks.commands [DATA]

`score` has its own benchmark, `scoring`.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.real_data import parse_with_data
from benchmarks.timing import RUN, Case, command, report
from pipeline.formats.options import ImportOptions
from pipeline.formats.pictures import encode_png
from pipeline.formats.scenes import find_scenes, read_scene
from pipeline.frame import Frame
from pipeline.methods.registry import method_named

STIMULI, VIEWERS = 72, 24


def cases(data: Path, scratch: Path) -> Iterator[Case]:
    scores = np.random.default_rng(0).integers(1, 6, (STIMULI, VIEWERS))
    rows = [f"clip{at[0]},viewer{at[1]},{score}" for at, score in np.ndenumerate(scores)]
    (votes := scratch / "votes.csv").write_text("\n".join(["stimulus,subject,score", *rows]))
    yield _beside_import(f"mos, {len(rows):,} votes", "pandas", "mos", votes)

    nyu, out = data / "nyu-masks", ("--out", scratch / "maps")
    scenes = [read_scene(files, ImportOptions()) for files in find_scenes(nyu).scenes]
    # A tiny scene in which no segment is large enough to classify: all is loaded, but little done.
    for part, array in (("rgb", scenes[0].rgb), ("depth", scenes[0].raw_depth)):
        assert array is not None
        (scratch / "tiny" / part).mkdir(parents=True)
        (scratch / "tiny" / part / "a.png").write_bytes(encode_png(array[::10, ::10]))
    predict = "predict", "volumetric", scratch / "tiny", "--set", "tau=1", *out
    yield _beside_import("predict volumetric, starting", "torch", *predict)

    # A second core should make up for starting, and for reading and writing the files.
    for name in ("fusion-rc", "dtm"):
        loop = partial(_predict_each, name, [scene.frame for scene in scenes])
        ours = command(RUN, "predict", name, nyu, *out)
        yield Case(f"predict {name}, {len(scenes)} scenes", ours, "the method alone", loop, 1.25, 3)


def _beside_import(name: str, library: str, *arguments: str | Path) -> Case:
    peer = f"import {library}"
    return Case(name, command(RUN, *arguments), peer, command(sys.executable, "-c", peer), 2, 5)


def _predict_each(method: str, frames: list[Frame]) -> None:
    for frame in frames:
        method_named(method).predict(frame)


def main() -> int:
    data = parse_with_data(argparse.ArgumentParser(description=__doc__), "nyu-masks").data
    with tempfile.TemporaryDirectory() as scratch:
        return report(cases(data, Path(scratch)))


if __name__ == "__main__":
    sys.exit(main())
