"""Times `score` beside PySODMetrics on eight methods' maps: python -m benchmarks.scoring [DATA]

Both sides list, decode and score the same files. Neither side's start-up is counted.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from dataclasses import dataclass
from pathlib import Path

from pipeline.formats.depth import DepthOptions
from pipeline.formats.pictures import encode_png
from pipeline.formats.scenes import find_scenes, read_scene
from pipeline.methods.registry import method_named
from pipeline.metrics.dataset import summarise
from pipeline.metrics.folders import pair_folders, score_pairs
from tools.nyu import data_folder

PEER = "pysodmetrics==1.6.2"
PEER_ENVIRONMENT = Path(__file__).parent.parent / ".venv-pysodmetrics"
METHODS = ("ft", "lc", "hc", "sr", "rc", "depth3d", "centre-prior", "nearness")
ROUNDS = 5
TARGET = 10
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


def run_ours(truth: Path, folders: list[Path]) -> Round:
    start, cpu_start = time.perf_counter(), time.process_time()
    scenes = score_pairs(pair_folders(truth, folders))
    scores = [summarise(own) for own in zip(*scenes, strict=True)]
    return Round(time.perf_counter() - start, time.process_time() - cpu_start, scores)


def run_peer(python: Path, truth: Path, folders: list[Path]) -> Round:
    script = Path(__file__).with_name("scoring_peer.py")
    return Round(**json.loads(subprocess.check_output([python, script, truth, *folders])))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=data_folder(), help="real data")
    scenes = parser.parse_args().data / "nyu-masks"
    truth = scenes / "gt"
    if not truth.is_dir():
        sys.exit(f"no masks at {truth}: set SALIENCY_TEST_DATA")
    python = peer_python()
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        folders = write_maps(scenes, Path(scratch))
        # They take turns, so that other load on the machine slows both alike.
        for number in range(1, ROUNDS + 1):
            ours, theirs = run_ours(truth, folders), run_peer(python, truth, folders)
            ratios.append(theirs.seconds / ours.seconds)
            print(f"round {number}: ours {ours}, peer {theirs}", flush=True)
    differences = [
        abs(our_scores[key] - value)
        for our_scores, their_scores in zip(ours.scores, theirs.scores, strict=True)
        for key, value in their_scores.items()
    ]
    ratio = statistics.median(ratios)
    met = ratio >= TARGET and all(difference <= TOLERANCE for difference in differences)
    print(
        f"{'met' if met else 'MISSED'}: {len(METHODS)} methods x {len(list(truth.iterdir()))} "
        f"masks scored {ratio:.1f}x as fast as {PEER} (target {TARGET}x), "
        f"scores within {max(differences):.0e} (target {TOLERANCE:.0e})"
    )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
