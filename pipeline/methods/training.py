"""What a caller gives to a method's training, and what it hears of it. This loads no torch."""

import math
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FROZEN, TRAINED = "frozen", "trained"
MOST_EPOCHS = 1000
# Few scenes give few steps, so their default is raised until this many are seen, up to a limit.
_FEWEST_SEEN, _MOST_RAISED_EPOCHS = 800, 20


@dataclass(frozen=True)
class Schedule:
    """How a network learns, with its backbones frozen or trained.

    `side` is that of the squares that it sees. The rate is multiplied by `decay` after each epoch.
    `cpu_seconds` is what a scene takes in an epoch on one core, and `feature_seconds` what it takes
    once before the first. They are rough, for an estimate where no step can be timed.
    """

    side: int
    epochs: int
    batch: int
    rate: float
    cpu_seconds: float
    feature_seconds: float = 0
    decay: float = 1
    betas: tuple[float, float] = (0.9, 0.999)

    def epochs_for(self, scenes: int) -> int:
        """The default number of epochs."""
        return max(self.epochs, min(math.ceil(_FEWEST_SEEN / max(scenes, 1)), _MOST_RAISED_EPOCHS))


@dataclass(frozen=True)
class Network:
    """A method that is trained in epochs, from pretrained backbones."""

    backbone: str
    frozen: Schedule
    trained: Schedule

    def schedule(self, backbones: str) -> Schedule:
        return self.frozen if backbones == FROZEN else self.trained

    def rough_cpu_seconds(self, scenes: int, backbones: str, epochs: int | None = None) -> float:
        """How long the training takes on one core, if it does not stop early."""
        schedule = self.schedule(backbones)
        epochs = epochs or schedule.epochs_for(scenes)
        return scenes * (schedule.feature_seconds + epochs * schedule.cpu_seconds)


@dataclass(frozen=True)
class Epoch:
    """A point of the curve: the mean training loss, and the MAE on the held-out groups."""

    loss: float
    validation_mae: float
    seconds: float


@dataclass(frozen=True)
class Status:
    """How far a network's training is.

    `done` and `total` count the scenes of the present `step`, such as "Epoch 2 of 8". `curve` has
    the epochs that are finished and saved. `seconds_left` assumes that it does not stop early.
    """

    step: str
    done: int
    total: int
    seconds_left: float
    curve: tuple[Epoch, ...]
    epochs: int
    backbones: str
    device: str


def _ignore(status: Status) -> None:
    pass


@dataclass(frozen=True)
class Training:
    """The settings of a network's training. None leaves the choice to the device.

    `folder` holds its state and cached features, and is the caller's to delete. Given the same
    folder, samples and settings again, training goes on from its last finished epoch. `report` is
    called before the first step, after each batch and after each epoch. Whatever it raises ends
    the training. Trainings on the same scenes can share their cache, by naming one `features`.
    """

    folder: Path | None = None
    epochs: int | None = None
    backbones: str | None = None
    report: Callable[[Status], object] = _ignore
    features: Path | None = None


class SampleFiles(Sequence[Any]):
    """Samples that stay on disk, so that memory does not grow with the scenes.

    The files are pickles: list only those that `write` has made in a folder of your own.
    """

    def __init__(self, files: Sequence[Path]) -> None:
        self.files = list(files)

    @staticmethod
    def write(sample: object, file: Path) -> Path:
        draft = file.with_suffix(".part")
        draft.write_bytes(pickle.dumps(sample))
        return draft.replace(file)

    def __getitem__(self, index: Any) -> Any:
        return pickle.loads(self.files[index].read_bytes())

    def __len__(self) -> int:
        return len(self.files)
