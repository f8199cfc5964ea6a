"""The real sod-40 and sod-mini in the field's usual layout, and PySODMetrics' scores of them.

    .venv-pysodmetrics/bin/python -m tests.support.sod_benchmark "$SALIENCY_TEST_DATA"

rewrites sod_benchmark.json with PySODMetrics 1.6.2. `./run bench scoring` makes that environment.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import cv2

STORED = Path(__file__).with_suffix(".json")


def lay_out(data, folder):
    """Writes scenes/{gt,rgb}/DATASET/ and pred/METHOD/DATASET/. sod-mini's names begin DATASET_."""
    for source in ("sod-40", "sod-mini"):
        for path in (data / source).rglob("*.*"):
            part = path.parent.relative_to(data / source)
            if part.parts[:1] in (("gt",), ("rgb",), ("pred",)):
                dataset, name = (
                    ("SOD", path.name) if source == "sod-40" else path.name.split("_", 1)
                )
                target = folder / ("" if part.parts[0] == "pred" else "scenes") / part / dataset
                target.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target / name)
    return folder


def peer_scores(truth, maps):
    from benchmarks.scoring_peer import further_scores_of, scores_of

    masks, pairs = {path.stem: path for path in truth.iterdir()}, []
    for path in sorted(maps.iterdir()):
        grey, mask = (cv2.imread(str(p), cv2.IMREAD_GRAYSCALE) for p in (path, masks[path.stem]))
        # PySODMetrics refuses another size; its author's toolkit resizes like this.
        pairs.append((cv2.resize(grey, mask.shape[::-1], interpolation=cv2.INTER_LINEAR), mask))
    return {"images": len(pairs)} | scores_of(pairs) | further_scores_of(pairs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        root = lay_out(Path(sys.argv[1]), Path(scratch))
        lines = [
            f'"{maps.parent.name}/{maps.name}": '
            + json.dumps(peer_scores(root / "scenes" / "gt" / maps.name, maps))
            for maps in sorted(root.glob("pred/*/*"))
        ]
    STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
