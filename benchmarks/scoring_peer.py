"""PySODMetrics' side of the scoring benchmark, run by the Python of its own environment.

python scoring_peer.py TRUTH MAPS... prints the seconds taken, and each folder's scores, as JSON.
"""

import json
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from py_sod_metrics import MAE, Emeasure, Fmeasure, Smeasure, WeightedFmeasure


def read_pairs(truth: Path, maps: Path) -> Iterator[list[np.ndarray]]:
    for mask in sorted(truth.iterdir()):
        paths = maps / mask.name, mask
        yield [np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)) for path in paths]


def scores_of(pairs: Iterable[Sequence[np.ndarray]]) -> dict[str, float]:
    """Returns PySODMetrics' scores. Each pair is a map and its mask, both uint8."""
    warnings.filterwarnings("ignore", "This class will be removed")
    metrics = [MAE(), Smeasure(), Emeasure(), Fmeasure(), WeightedFmeasure()]
    for pred, gt in pairs:
        for metric in metrics:
            metric.step(pred=pred, gt=gt)
    results = {key: value for metric in metrics for key, value in metric.get_results().items()}
    scores = {"mae": results["mae"], "s": results["sm"], "f_weighted": results["wfm"]}
    for letter in "ef":
        measure = results[f"{letter}m"]
        scores[f"{letter}_adaptive"] = measure["adp"]
        scores[f"{letter}_mean"] = measure["curve"].mean()
        scores[f"{letter}_max"] = measure["curve"].max()
    return scores


if __name__ == "__main__":
    truth, *folders = map(Path, sys.argv[1:])
    start, cpu_start = time.perf_counter(), time.process_time()
    scores = [scores_of(read_pairs(truth, folder)) for folder in folders]
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    print(json.dumps({"seconds": seconds, "cpu_seconds": cpu_seconds, "scores": scores}))
