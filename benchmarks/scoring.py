"""Times scoring beside PySODMetrics: python -m benchmarks.scoring [DATA]

First `score` on eight methods' files, which both sides list and decode. Then `Evaluator` on arrays
in memory, one pair at a time: on five metrics, and with weighted F left out on both sides. Neither
side's start-up is counted.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import saliency_web as sw
from pipeline.formats.depth import DepthOptions
from pipeline.formats.pictures import encode_png, read_grey
from pipeline.formats.scenes import find_scenes, read_scene
from pipeline.methods.registry import method_named
from pipeline.metrics.dataset import summarise
from pipeline.metrics.folders import pair_folders, score_pairs
from tools.nyu import data_folder

PEER = "pysodmetrics==1.6.2"
PEER_ENVIRONMENT = Path(__file__).parent.parent / ".venv-pysodmetrics"
METHODS = ("ft", "lc", "hc", "sr", "rc", "depth3d", "centre-prior", "nearness")
ROUNDS = 5
TARGETS = {"files": 10, "arrays": 10, "unweighted": 30}
TOLERANCE = 1e-6


@dataclass(frozen=True)
class Round:
    """One side's time, and its scores for each method."""

    seconds: float
    cpu_seconds: float
    scores: list[dict]

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s of CPU)"


def peer_python() -> Path:
    """Returns the Python of a separate environment for PySODMetrics, which caps NumPy's version."""
    python = PEER_ENVIRONMENT / "bin" / "python"
    if not python.exists():
        venv.create(PEER_ENVIRONMENT, with_pip=True)
    install = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", PEER]
    if subprocess.run(install, stdout=sys.stderr).returncode:
        sys.exit(f"could not install {PEER} into {PEER_ENVIRONMENT}")
    return python


def write_maps(scenes: Path, out: Path) -> list[Path]:
    folders = [out / name for name in METHODS]
    for files in find_scenes(scenes).scenes:
        frame = read_scene(files, DepthOptions()).frame
        for folder in folders:
            folder.mkdir(exist_ok=True)
            grey = method_named(folder.name).predict(frame)
            (folder / f"{files.name}.png").write_bytes(encode_png(grey))
    return folders


def score_files(truth: Path, folders: list[Path]) -> list[dict]:
    scenes = score_pairs(pair_folders(truth, folders))
    return [summarise(own) for own in zip(*scenes, strict=True)]


def score_arrays(sets: list[list[list[np.ndarray]]], weighted: bool) -> list[dict]:
    evaluators = [sw.Evaluator(weighted_f=weighted) for _ in sets]
    for evaluator, pairs in zip(evaluators, sets, strict=True):
        for grey, mask in pairs:
            evaluator.update(grey, mask)
    return [evaluator.compute() for evaluator in evaluators]


def run_ours(score: Callable[[], list[dict]]) -> Round:
    start, cpu_start = time.perf_counter(), time.process_time()
    scores = score()
    return Round(time.perf_counter() - start, time.process_time() - cpu_start, scores)


def compare(
    case: str, score: Callable[[], list[dict]], peer: list[str | Path], rounds: int
) -> bool:
    """Prints each round and the verdict on one case, and returns whether its target is met."""
    score()  # loads the compiled loops
    ratios, cpu_ratios = [], []
    # They take turns, so that other load on the machine slows both alike.
    for number in range(1, rounds + 1):
        ours, theirs = run_ours(score), Round(**json.loads(subprocess.check_output(peer)))
        ratios.append(theirs.seconds / ours.seconds)
        cpu_ratios.append(theirs.cpu_seconds / ours.cpu_seconds)
        print(f"{case}, round {number}: ours {ours}, peer {theirs}", flush=True)
    differences = [
        abs(our_scores[key] - value)
        for our_scores, their_scores in zip(ours.scores, theirs.scores, strict=True)
        for key, value in their_scores.items()
    ]
    ratio = statistics.median(ratios)
    met = ratio >= TARGETS[case] and all(difference <= TOLERANCE for difference in differences)
    print(
        f"{'met' if met else 'MISSED'}: {case} scored {ratio:.1f}x as fast as {PEER} "
        f"(target {TARGETS[case]}x; {statistics.median(cpu_ratios):.1f}x in CPU time), "
        f"scores within {max(differences):.0e} (target {TOLERANCE:.0e})"
    )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=data_folder(), help="real data")
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="how often to time each case")
    options = parser.parse_args()
    nyu, sod = options.data / "nyu-masks", options.data / "sod-40"
    for scenes in (nyu, sod):
        if not (scenes / "gt").is_dir():
            sys.exit(f"no masks at {scenes / 'gt'}: set SALIENCY_TEST_DATA")
    peer = [peer_python(), Path(__file__).with_name("scoring_peer.py")]

    def is_met(case: str, score: Callable[[], list[dict]], *folders: Path) -> bool:
        return compare(case, score, [*peer, case, *folders], options.rounds)

    with tempfile.TemporaryDirectory() as scratch:
        folders = write_maps(nyu, Path(scratch))
        met = [is_met("files", partial(score_files, nyu / "gt", folders), nyu / "gt", *folders)]
    folders, masks = sorted((sod / "pred").iterdir()), sorted((sod / "gt").iterdir())
    sets = [[[read_grey(each / mask.name), read_grey(mask)] for mask in masks] for each in folders]
    for case in ("arrays", "unweighted"):
        score = partial(score_arrays, sets, weighted=case == "arrays")
        met.append(is_met(case, score, sod / "gt", *folders))
    print(f"{sum(met)} of {len(met)} targets met")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
