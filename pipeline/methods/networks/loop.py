"""The training loop of all four networks."""

import hashlib
import math
import os
import time
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import Tensor

from pipeline.backbones.device import best_device
from pipeline.backbones.pretrained import pretrained_file
from pipeline.errors import InputError
from pipeline.isolation import timed
from pipeline.methods.model import Model
from pipeline.methods.networks.batches import Batches
from pipeline.methods.networks.inference import ENTRIES, code_of, of_parts
from pipeline.methods.networks.pictures import Sample
from pipeline.methods.training import FROZEN, MOST_EPOCHS, TRAINED, Epoch, Status, Training
from pipeline.stats.folds import assign_folds

# One group in this many is held out.
_VALIDATION_FOLDS = 8
# Training stops after this many epochs without a lower validation error.
PATIENCE = 6
_CALIBRATION_SCENES = 8
# With frozen backbones, the rate rises over this share of the steps and then falls to zero.
_WARM_UP = 0.1
# Adam's first steps move every weight by the whole rate, so a short training rises as slowly.
_FEWEST_WARM_UP_STEPS = 10


def train(
    name: str, samples: Sequence[Sample], groups: Sequence[str], seed: int, training: Training
) -> Model:
    """Trains the network `name`, and returns it as it was after its best epoch."""
    if len(set(groups)) < 2:
        raise InputError("training needs scenes from at least 2 groups, to hold one out")
    if training.backbones not in (None, FROZEN, TRAINED):
        raise InputError(f"backbones must be {FROZEN} or {TRAINED}, not {training.backbones!r}")
    if training.epochs is not None and not 1 <= training.epochs <= MOST_EPOCHS:
        raise InputError(f"epochs must be from 1 to {MOST_EPOCHS}, not {training.epochs}")
    for marked, level in (("nothing", 0), ("everything", 255)):
        if all((sample.truth == level).all() for sample in samples):
            raise InputError(f"the training scenes' ground truth marks {marked} as salient")
    device = best_device()
    # Maps are computed in full precision, but learning does not need it.
    fast_kernels = torch.backends.cudnn.flags(enabled=True, allow_tf32=True)
    with TemporaryDirectory() as spare, fast_kernels:
        folder = training.folder or Path(spare)
        try:
            return _Loop(name, samples, groups, seed, training, folder, device).run()
        except torch.OutOfMemoryError as error:
            raise InputError(
                "the GPU has too little free memory for this training: freeze the backbones"
            ) from error


def held_out(groups: Sequence[str], seed: int) -> np.ndarray:
    """Whether each scene is for validation. The smallest fold is, as groups may differ in size."""
    folds = np.array(assign_folds(groups, _VALIDATION_FOLDS, seed))
    return folds == np.bincount(folds).argmin()


class _Loop:
    """One training. Its state is on disk after each epoch, and is all that the next one needs."""

    def __init__(
        self,
        name: str,
        samples: Sequence[Sample],
        groups: Sequence[str],
        seed: int,
        training: Training,
        folder: Path,
        device: torch.device,
    ) -> None:
        network, code = ENTRIES[name].network, code_of(name)
        assert network
        self.network, self.groups, self.seed, self.device = network, groups, seed, device
        self.backbones = training.backbones or (TRAINED if device.type == "cuda" else FROZEN)
        self.schedule = network.schedule(self.backbones)
        self.epochs = training.epochs or self.schedule.epochs_for(len(samples))
        self.report, self.state_file = training.report, folder / "state.pt"
        is_held_out = held_out(groups, seed)
        self.taught, self.held_out = np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)

        self._seed(0)
        self.learner = code.Learner(is_frozen=self.backbones == FROZEN)
        self.learner.initialise()
        self.learner.load_backbones(pretrained_file(network.backbone))
        self.learner.to(device).train()
        for backbone in self.learner.backbones() if self.learner.is_frozen else ():
            backbone.to(memory_format=torch.channels_last)
        cache, purpose = training.features or folder / "features", f"{name} {ENTRIES[name].version}"
        side = self.schedule.side
        self.batches = Batches(self.learner, code.inputs, samples, side, cache, purpose)
        settings = (self.batches.digests, self.held_out.tolist(), seed, self.schedule, self.epochs)
        self.key = hashlib.sha256(repr(settings).encode()).hexdigest()

        self.curve: list[Epoch] = []
        self.best: dict[str, Tensor] = {}
        self.epoch_seconds = self.feature_seconds = 0.0
        weights = [x for x in self.learner.parameters() if x.requires_grad]
        by_rate = [[x] for x in weights] if self.learner.is_frozen else [weights]
        rates = [{"params": group} for group in by_rate]
        self.optimiser = torch.optim.Adam(rates, betas=self.schedule.betas, fused=True)

    def run(self) -> Model:
        if not self._resume():
            self._begin()
        if not self._is_finished:
            self._cache_features()
        while not self._is_finished:
            self._epoch()
        return self._model()

    @property
    def _best_epoch(self) -> int:
        return 1 + int(np.argmin([epoch.validation_mae for epoch in self.curve]))

    @property
    def _is_finished(self) -> bool:
        done = len(self.curve)
        return done > 0 and (done == self.epochs or done - self._best_epoch >= PATIENCE)

    def _seed(self, epoch: int) -> np.random.Generator:
        """Each epoch draws from a seed of its own, so that resuming changes nothing."""
        random = np.random.default_rng((self.seed % 2**64, epoch))
        torch.manual_seed(random.integers(2**63))
        return random

    def _begin(self) -> None:
        """Sets the layers' rates, and times a few steps without learning from them."""
        some = self._seed(0).permutation(self.taught)[:_CALIBRATION_SCENES].tolist()
        factors = {}
        if self.learner.is_frozen:
            for scene in some[:2]:  # the first call of a layer is slow
                _, self.feature_seconds = timed(self.batches.store, scene)
            self.batches.require_space(some[0])
            factors = self.learner.calibrate(self.batches.read(some)[0])
        for group in self.optimiser.param_groups:
            group["factor"] = factors.get(group["params"][0], 1)
        is_slow = self.device.type == "cpu" and not self.learner.is_frozen
        some = some[: 1 if is_slow else self.schedule.batch]
        for _ in range(2):
            _, seconds = timed(self._gradients, some, None)
        # A scene that is only looked at takes about a third as long.
        self.epoch_seconds = seconds / len(some) * (len(self.taught) + len(self.held_out) / 3)

    def _cache_features(self) -> None:
        scenes, started = self.batches.uncached(), time.perf_counter()
        for done, scene in enumerate(scenes):
            if done >= _CALIBRATION_SCENES:
                self.feature_seconds = (time.perf_counter() - started) / done
            seconds = (len(scenes) - done) * self.feature_seconds
            self._report("Computing features", done, len(scenes), seconds)
            self.batches.store(scene)

    def _epoch(self) -> None:
        number, started = len(self.curve) + 1, time.perf_counter()
        random, step = self._seed(number), f"Epoch {number} of {self.epochs}"
        total = len(self.groups)
        done, loss, error = 0, 0.0, 0.0
        self.learner.train()
        for scenes in self._in_batches(random.permutation(self.taught)):
            self._report(step, done, total, -self.epoch_seconds * done / total)
            rate = self._rate(number - 1 + (done + len(scenes) / 2) / len(self.taught))
            for group in self.optimiser.param_groups:
                group["lr"] = rate * group["factor"]
            loss += self._gradients(scenes, random) * len(scenes) / len(self.taught)
            self.optimiser.step()
            done += len(scenes)
        self.learner.eval()
        for scenes in self._in_batches(self.held_out):
            self._report(step, done, total, -self.epoch_seconds * done / total)
            with torch.no_grad():
                features, truth = self.batches.read(scenes)
                errors = (self.learner.saliency(features) - truth).abs().mean((1, 2, 3))
            error += float(errors.sum()) / len(self.held_out)
            done += len(scenes)
        if not math.isfinite(loss + error):
            raise InputError(f"the training diverged in epoch {number}: try another seed")
        self.epoch_seconds = time.perf_counter() - started
        self.curve.append(Epoch(loss, error, self.epoch_seconds))
        if self._best_epoch == number:
            self.best = {
                name: x.to("cpu", copy=True, memory_format=torch.contiguous_format)
                for name, x in of_parts(self.learner.learnt()).items()
            }
        self._save()
        self._report(step, total, total)

    def _in_batches(self, scenes: np.ndarray) -> list[list[int]]:
        """Of nearly equal size, since a last batch of one scene would upset the batch norms."""
        count = math.ceil(len(scenes) / self.schedule.batch)
        return [batch.tolist() for batch in np.array_split(scenes, count)]

    def _rate(self, epochs_done: float) -> float:
        if self.learner.is_frozen:
            share = epochs_done / self.epochs
            steps = self.epochs * math.ceil(len(self.taught) / self.schedule.batch)
            rising = share / max(_WARM_UP, _FEWEST_WARM_UP_STEPS / steps)
            return self.schedule.rate * min(rising, (1 - share) / (1 - _WARM_UP))
        return self.schedule.rate * self.schedule.decay ** int(epochs_done)

    def _gradients(self, scenes: list[int], random: np.random.Generator | None) -> float:
        self.optimiser.zero_grad()
        features, truth = self.batches.read(scenes, random)
        loss = self.learner.loss(features, truth, (len(self.curve) + 1) / self.epochs)
        loss.backward()
        return loss.item()

    def _report(self, step: str, done: int, total: int, more_seconds: float = 0) -> None:
        epochs_left = 0 if self._is_finished else self.epochs - len(self.curve)
        left = epochs_left * self.epoch_seconds + more_seconds
        settings = self.epochs, self.backbones, self.device.type
        self.report(Status(step, done, total, left, tuple(self.curve), *settings))

    def _save(self) -> None:
        state = {"key": self.key, "curve": list(map(astuple, self.curve)), "best": self.best}
        if not self._is_finished:
            state |= {"weights": self.learner.learnt(), "optimiser": self.optimiser.state_dict()}
        self.state_file.parent.mkdir(parents=True, exist_ok=True)
        draft = self.state_file.with_suffix(".part")
        with draft.open("wb") as stream:
            torch.save(state, stream)
            stream.flush()
            os.fsync(stream)
        draft.replace(self.state_file)

    def _resume(self) -> bool:
        if not self.state_file.exists():
            return False
        state = torch.load(self.state_file, map_location="cpu", weights_only=True)
        if state["key"] != self.key:
            return False
        self.curve, self.best = [Epoch(*epoch) for epoch in state["curve"]], state["best"]
        self.epoch_seconds = self.curve[-1].seconds
        if not self._is_finished:
            self.learner.load_state_dict(state["weights"], strict=False)
            self.optimiser.load_state_dict(state["optimiser"])
        return True

    def _model(self) -> Model:
        tensors, digest = {name: x.numpy() for name, x in self.best.items()}, hashlib.sha256()
        for tensor in tensors.values():
            digest.update(tensor.tobytes())
        side, groups = self.schedule.side, np.array(self.groups)
        card = {
            "Weights": "Trained here. They are not the authors', whose scores do not apply.",
            "Backbones": f"{self.network.backbone}, {self.backbones}",
            "Pictures": f"{side} by {side} pixels",
            "Training scenes": len(self.taught),
            "Training groups": len(set(groups[self.taught])),
            "Validation scenes": len(self.held_out),
            "Validation groups": len(set(groups[self.held_out])),
            "Epochs": f"{len(self.curve)} of at most {self.epochs}",
            "Epoch kept": self._best_epoch,
            "Validation mean absolute error": round(min(e.validation_mae for e in self.curve), 4),
            "Validation error by epoch": ", ".join(f"{e.validation_mae:.4f}" for e in self.curve),
            "Device": self.device.type.upper(),
            "Seed": self.seed,
        }
        about = {"side": side, "backbones": self.backbones, "digest": digest.hexdigest()}
        return Model({name: np.array(x) for name, x in about.items()}, card, tensors=tensors)
