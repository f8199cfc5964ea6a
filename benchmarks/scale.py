"""Time and memory of import, run and dashboards at three sizes: python -m benchmarks.scale

Each step is a process of its own. Scenes are small, so that what grows with their number shows.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import django
import numpy as np

from benchmarks.serving import ROOT, use_data_folder

SIZES = (150, 1500, 15_000)
WIDTH, HEIGHT = 96, 72
METHODS = ("ft", "nearness")
STEPS = ("import", "run", "statistics", "pages")
PAGES = ("", "curves/", "gallery/", "scenes/", "runs/", "studies/")
# Ten times the scenes may take this many times as long, and as much memory.
MOST_GROWTH = 13, 10


def main() -> int:
    measured: dict[str, list[tuple[float, float]]] = {step: [] for step in STEPS}
    for size in (3, *SIZES):  # the first round compiles
        with tempfile.TemporaryDirectory() as folder:
            write_scenes(Path(folder) / "scenes", size)
            for step in STEPS:
                command = [sys.executable, "-m", "benchmarks.scale", step, folder]
                output = subprocess.check_output(command, cwd=ROOT, text=True)
                if size in SIZES:
                    measured[step].append(json.loads(output.splitlines()[-1]))
    print(f"{'scenes':<12}" + "".join(f"{size:>22,}" for size in SIZES))
    missed = []
    for step, found in measured.items():
        print(f"{step:<12}" + "".join(f"{f'{s:.2f} s, {mb:.0f} MB':>22}" for s, mb in found))
        if (np.divide(found[-1], found[-2]) > MOST_GROWTH).any():
            missed.append(step)
    goal = "ten times the scenes take at most {} times the time and {} times the memory"
    print(f"{f'MISSED by {missed}' if missed else 'Met'}: {goal.format(*MOST_GROWTH)}")
    return int(bool(missed))


def write_scenes(folder: Path, count: int) -> None:
    random = np.random.default_rng(0)
    for part in ("rgb", "depth", "gt"):
        (folder / part).mkdir(parents=True)
    for number in range(count):
        rgb = cv2.resize(random.integers(256, size=(6, 8, 3), dtype=np.uint8), (WIDTH, HEIGHT))
        mask = np.zeros((HEIGHT, WIDTH), np.uint8)
        cv2.circle(
            mask, random.integers(20, 50, 2).tolist(), int(random.integers(8, 20)), [255], -1
        )
        depth = (3000 - 4 * mask.astype(int) + rgb[..., 0]).astype(np.uint16)
        for part, picture in {"rgb": rgb, "depth": depth, "gt": mask}.items():
            cv2.imwrite(str(folder / part / f"{number:05}.png"), picture)


def do_step(step: str, folder: Path) -> float:
    """Runs one step, and returns the seconds that it took without the program's start."""
    use_data_folder(folder)
    django.setup()
    from django.core.management import call_command
    from django.test import Client

    from annotation.jobs.worker import perform
    from annotation.models import Job, Project
    from evaluation.reports.catalogue import EVERYTHING
    from evaluation.results.statistics_cache import StatisticsCache
    from evaluation.runs.actions import start_run
    from saliency_web.accounts.credentials import account
    from saliency_web.server.startup import prepare_site

    prepare_site()
    client = Client(SERVER_NAME="localhost")
    client.force_login(account())
    client.get("/")
    started = time.perf_counter()
    if step == "import":
        call_command("import_scenes", folder / "scenes")
    elif step == "run":
        for method in METHODS:
            start_run(Project.objects.get(), method)
        waiting = Job.objects.filter(state=Job.State.QUEUED).exclude(kind="statistics")
        while job := waiting.order_by("id").first():
            perform(job.pk)
        assert not Job.objects.filter(state=Job.State.FAILED)
    elif step == "statistics":
        assert EVERYTHING.build(StatisticsCache(Project.objects.get()), {})
    else:
        for page in PAGES:
            assert client.get(f"/projects/{Project.objects.get().pk}/{page}").status_code == 200
    return time.perf_counter() - started


if __name__ == "__main__":
    if len(sys.argv) == 1:
        sys.exit(main())
    seconds = do_step(sys.argv[1], Path(sys.argv[2]))
    unit = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit]))
