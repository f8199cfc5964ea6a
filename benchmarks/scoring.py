"""Times scoring beside PySODMetrics: python -m benchmarks.scoring [DATA]

First the whole `score` command beside a whole script, start-up included. Then `Evaluator` on arrays
in memory, one pair at a time: on five metrics, and with weighted F left out on both sides.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np

import saliency_web as sw
from benchmarks.real_data import parse_with_data
from benchmarks.timing import RUN, Case, command, report
from pipeline.formats.pictures import read_grey

PEER = "pysodmetrics==1.6.2"
PEER_ENVIRONMENT = Path(__file__).parent.parent / ".venv-pysodmetrics"
ROUNDS = 3
# By the number of methods and of masks, how many times as fast the command must be.
COMMAND_TARGETS = {(5, 300): 15, (1, 300): 8, (1, 1): 2}
TARGETS = {"arrays": 10, "unweighted": 30}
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


def command_cases(sod: Path, scratch: Path, peer: list[Path], rounds: int) -> Iterator[Case]:
    """Repeats the data set's masks and methods as often as each case needs."""
    for (methods, masks), target in COMMAND_TARGETS.items():
        truth, *folders = (scratch / f"{methods}x{masks}" / str(n) for n in range(methods + 1))
        sources = zip(folders, cycle(sorted((sod / "pred").iterdir())))
        for folder, source in [(truth, sod / "gt"), *sources]:
            folder.mkdir(parents=True)
            for number, file in zip(range(masks), cycle(sorted(source.iterdir()))):
                shutil.copyfile(file, folder / f"{number}.png")
        ours = command(RUN, "score", "--truth", truth, "--maps", *folders, "--json")
        theirs = command(*peer, "files", truth, *folders)
        name = f"score, {methods} x {masks} maps"
        yield Case(name, ours, "a PySODMetrics script", theirs, 1 / target, rounds)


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
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="how often to time each case")
    options = parse_with_data(parser, "sod-40")
    sod = options.data / "sod-40"
    peer = [peer_python(), Path(__file__).with_name("scoring_peer.py")]
    with tempfile.TemporaryDirectory() as scratch:
        met = [not report(command_cases(sod, Path(scratch), peer, options.rounds))]
    folders, masks = sorted((sod / "pred").iterdir()), sorted((sod / "gt").iterdir())
    sets = [[[read_grey(each / mask.name), read_grey(mask)] for mask in masks] for each in folders]
    for case in TARGETS:
        score = partial(score_arrays, sets, weighted=case == "arrays")
        met.append(compare(case, score, [*peer, case, sod / "gt", *folders], options.rounds))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
