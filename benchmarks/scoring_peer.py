"""PySODMetrics' side of the scoring benchmark, run by the Python of its own environment.

python scoring_peer.py CASE TRUTH MAPS... prints the seconds taken, and each folder's scores, as
JSON. CASE is "files", which counts decoding too, "arrays", or "unweighted".
"""

import json
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import py_sod_metrics as sod


def read_pairs(truth: Path, maps: Path) -> Iterator[list[np.ndarray]]:
    for mask in sorted(truth.iterdir()):
        paths = maps / mask.name, mask
        yield [np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)) for path in paths]


def scores_of(pairs: Iterable[Sequence[np.ndarray]], weighted: bool = True) -> dict[str, float]:
    """Returns PySODMetrics' scores. Each pair is a map and its mask, both uint8."""
    warnings.filterwarnings("ignore", "This class will be removed")
    metrics = [sod.MAE(), sod.Smeasure(), sod.Emeasure(), sod.Fmeasure()]
    if weighted:
        metrics.append(sod.WeightedFmeasure())
    for pred, gt in pairs:
        for metric in metrics:
            metric.step(pred=pred, gt=gt)
    results = {key: value for metric in metrics for key, value in metric.get_results().items()}
    scores = {"mae": results["mae"], "s": results["sm"]}
    if weighted:
        scores["f_weighted"] = results["wfm"]
    for letter in "ef":
        measure = results[f"{letter}m"]
        scores[f"{letter}_adaptive"] = measure["adp"]
        scores[f"{letter}_mean"] = measure["curve"].mean()
        scores[f"{letter}_max"] = measure["curve"].max()
    return scores


def further_scores_of(pairs: Iterable[Sequence[np.ndarray]]) -> dict[str, float]:
    """Returns IoU, Dice, BER and F along the mean PR curve, which no benchmark times."""
    kinds = {"iou": sod.IOUHandler, "dice": sod.DICEHandler, "ber": sod.BERHandler}
    kinds |= {"precision": sod.PrecisionHandler, "recall": sod.RecallHandler}
    metric = sod.FmeasureV2({name: kind(True, True) for name, kind in kinds.items()})
    for pred, gt in pairs:
        metric.step(pred=pred, gt=gt)
    results = metric.get_results()
    precision, recall = (results.pop(name)["dynamic"] for name in ("precision", "recall"))
    scores = {"f_max_pr": np.max(1.3 * precision * recall / (0.3 * precision + recall + 1e-300))}
    for name, measure in results.items():
        best = "min" if name == "ber" else "max"
        scores[f"{name}_adaptive"] = measure["adaptive"]
        scores[f"{name}_mean"] = measure["dynamic"].mean()
        scores[f"{name}_{best}"] = getattr(measure["dynamic"], best)()
    return scores


if __name__ == "__main__":
    case, (truth, *folders) = sys.argv[1], map(Path, sys.argv[2:])
    sets: list[Iterable[list[np.ndarray]]] = [read_pairs(truth, folder) for folder in folders]
    if case != "files":
        sets = [list(pairs) for pairs in sets]
    start, cpu_start = time.perf_counter(), time.process_time()
    scores = [scores_of(pairs, weighted=case != "unweighted") for pairs in sets]
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    print(json.dumps({"seconds": seconds, "cpu_seconds": cpu_seconds, "scores": scores}))
