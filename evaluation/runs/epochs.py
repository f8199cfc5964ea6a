"""Follows a network's training in its subprocess, and says how long it will take."""

import os
import time
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from django.conf import settings
from django.template.defaultfilters import pluralize

from annotation.core.keys import key_of
from annotation.core.storage import room_in
from annotation.jobs.progress import Progress
from evaluation.models import Run
from pipeline import isolation
from pipeline.errors import InputError
from pipeline.methods.model import Model
from pipeline.methods.registry import method_named
from pipeline.methods.training import FROZEN, Network, SampleFiles, Status, Training
from pipeline.reporting.chart_specs import Series, Spec, number, run_lines, tip

# The fields of `Training` that a researcher can choose.
NETWORK_SETTINGS = ("epochs", "backbones")
SECONDS_BETWEEN_REPORTS = 1
# A training has no time limit of its own: it is stopped when one of its steps takes too long.
MOST_SECONDS = 365 * 24 * 3600
# Its state is written in one piece, which must not take the space that is kept for answers.
LEAST_ROOM_BYTES = 10**9
# Each further core helps less, and beyond this many hardly at all.
MOST_CORES, GAIN_FROM_CORES = 8, 0.75


class NetworkTraining:
    """Trains a run's folds in turn, and records their progress in the job and their curves."""

    def __init__(self, progress: Progress, run: Run, folder: Path, folds: int) -> None:
        self.progress, self.run, self.folder, self.folds = progress, run, folder, folds
        self.finished: list[Status] = []

    def fit(self, samples: SampleFiles, groups: Sequence[str]) -> Model:
        """Trains the next fold's model, from the last epoch that an earlier attempt saved."""
        run = self.run
        assert run.training
        inputs = samples, groups, run.training["seed"], run.parameters
        own = self.folder / key_of([f.name for f in samples.files], groups, run.training_settings)
        own.mkdir(exist_ok=True)
        self.status_file, self.status = own.with_suffix(".status"), None
        self.changed_at, self.read_at = time.monotonic(), float("-inf")
        training = Training(
            own,
            # The subprocess has no database, so it reports through a file, written like a sample.
            report=partial(SampleFiles.write, file=self.status_file),
            features=self.folder / "features",
            **run.training_settings,
        )
        self._wait()
        model = isolation.call(
            method_named(run.method).fit, *inputs, training, seconds=MOST_SECONDS, wait=self._wait
        )
        self._read_status()
        assert self.status
        self.finished.append(self.status)
        return model

    def _wait(self) -> None:
        self.progress.wait()
        if room_in(self.folder) < LEAST_ROOM_BYTES:
            raise InputError(
                f"Training needs {LEAST_ROOM_BYTES / 10**9:g} GB of free space in the server's "
                "data folder. Free some and try again: it goes on from its last epoch."
            )
        if time.monotonic() - self.read_at > SECONDS_BETWEEN_REPORTS:
            self._read_status()
        if time.monotonic() - self.changed_at > (limit := settings.METHOD_SECONDS):
            raise isolation.Crash(f"it was stopped after {limit:g} seconds without progress")

    def _read_status(self) -> None:
        self.read_at = time.monotonic()
        status = SampleFiles([self.status_file])[0] if self.status_file.exists() else None
        if status and status != self.status:
            self.status, self.changed_at = status, self.read_at
            self._record(status)

    def _record(self, status: Status) -> None:
        fold = len(self.finished) + 1
        step = f"Fold {fold} of {self.folds}: {status.step}" if self.folds > 1 else status.step
        folds = [*self.finished, status]
        times = [epoch.seconds for each in folds for epoch in each.curve]
        whole_fold = status.epochs * fmean(times) if times else status.seconds_left
        left = status.seconds_left + (self.folds - fold) * whole_fold
        self.progress.report(step, status.done, status.total, f"Up to {duration(left)} left.")
        stored = {
            "epochs": status.epochs,
            "backbones": status.backbones,
            "device": status.device,
            "curves": [list(map(asdict, each.curve)) for each in folds],
        }
        if stored != self.run.training_status:
            self.run.training_status = stored
            Run.objects.filter(pk=self.run.pk).update(training_status=stored)


def cpu_seconds(
    network: Network,
    scenes: int,
    folds: Sequence[int],
    epochs: int | None = None,
    backbones: str = FROZEN,
) -> float:
    """Returns roughly how long this machine's CPU takes. `folds` has each model's scene count."""
    apart = sum(network.rough_cpu_seconds(count, backbones, epochs) for count in folds)
    shared = (sum(folds) - scenes) * network.schedule(backbones).feature_seconds
    return (apart - shared) / min(os.cpu_count() or 1, MOST_CORES) ** GAIN_FROM_CORES


def duration(seconds: float) -> str:
    """Returns a length of time in round words, such as "25 minutes" or "3.5 hours"."""
    minutes = max(1, round(seconds / 60))
    if minutes < 90:
        return f"{minutes} minute{pluralize(minutes)}"
    hours = round(minutes / 30) / 2
    return f"{hours:g} hours" if hours < 48 else f"{round(hours / 24):,} days"


def curve_charts(status: dict[str, Any] | None) -> list[tuple[str, Spec]]:
    """Returns the title and chart of each of a run's curves, with a line for each fold."""
    curves = [curve for curve in status["curves"] if curve] if status else []
    folds = [Series(f"Fold {place + 1}", place) for place in range(len(curves))]
    axis = {"format": "d", "tickMinStep": 1}
    x = number("epoch", "Epoch", axis=axis, scale={"domainMin": 1, "nice": False})
    charts = []
    for key, title in {"validation_mae": "Validation MAE", "loss": "Training loss"}.items():
        lines = [
            {"run": fold.label, "epoch": list(range(1, len(c) + 1)), key: [e[key] for e in c]}
            for fold, c in zip(folds, curves, strict=True)
        ]
        if lines:
            tips = [tip("epoch", "Epoch"), tip(key, title, ".3f")]
            spec = run_lines(folds, lines, x, number(key, title), tips)
            charts.append((title, spec | {"height": 240}))
    return charts
