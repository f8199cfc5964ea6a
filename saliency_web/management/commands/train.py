import shutil
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tqdm import tqdm

from pipeline.errors import InputError
from pipeline.formats.folders import some_of
from pipeline.formats.scenes import LoadedScene, SceneFiles
from pipeline.methods.method import Method, Parameter, Value
from pipeline.methods.model import Model, read_model
from pipeline.methods.registry import METHODS, method_named
from pipeline.methods.training import FROZEN, MOST_EPOCHS, TRAINED, SampleFiles, Status, Training
from pipeline.overlap.fingerprint import fingerprint
from pipeline.overlap.landmarks import landmarks_of
from saliency_web.management.plain_command import PlainCommand, add_set_option, chosen_parameters
from saliency_web.management.scene_batch import SceneBatch, open_batch
from saliency_web.management.scene_options import add_scene_options, name_of_source

_EPOCHS = Parameter("--epochs", 1, "", limits=(1, MOST_EPOCHS))
_SEED = Parameter("--seed", 0, "", limits=(0, 999_999))


class Command(PlainCommand):
    help = (
        "Trains a method on a folder of scenes with masks, and writes a model for predict --model. "
        "If a network's training is stopped, the same command goes on from its last epoch."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("method", help=f"one of {_trainable()}")
        add_scene_options(parser)
        parser.add_argument("--out", type=Path, required=True, metavar="MODEL", help="the file")
        add_set_option(parser)
        parser.add_argument("--split", metavar="NAME", help="train on this split's scenes only")
        parser.add_argument("--seed", default=0, help="for all that is drawn at random")
        group = parser.add_argument_group("for d3net, bianet, c2dfnet and mirv")
        group.add_argument("--epochs", help="the most; training may stop earlier")
        group.add_argument(
            "--backbones",
            choices=(FROZEN, TRAINED),
            help="(default: trained on CUDA, and frozen on a CPU)",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        method, out = method_named(options["method"]), options["out"]
        if not method.is_trainable:
            raise InputError(f"{method.name} cannot be trained; these can: {_trainable()}")
        method.require_extra()
        parameters = method.own_parameters(chosen_parameters(options))
        seed, epochs = int(_SEED.parse(options["seed"])), options["epochs"]
        if not method.network and (epochs is not None or options["backbones"]):
            raise InputError(f"{method.name} takes neither --epochs nor --backbones")
        epochs = None if epochs is None else int(_EPOCHS.parse(epochs))
        _refuse_other_files(out)
        work = out.with_name(f"{out.name}.training")
        with open_batch(options, with_depth=method.uses_depth, with_truth=True) as batch:
            batch.listing.scenes = self._usable(batch.listing.scenes, method, options["split"])
            work.mkdir(parents=True, exist_ok=True)
            training = Training(work, epochs, options["backbones"], _Display(self.stderr))
            try:
                source = name_of_source(options["folder"])
                model = self._train(method, batch, source, seed, parameters, training)
            finally:
                with suppress(OSError):  # it stays if there is anything to go on from
                    work.rmdir()
        draft = out.with_name(f"{out.name}.part")
        model.save(draft)
        draft.replace(out)
        if work.exists():
            shutil.rmtree(work)
        for label, value in model.card.items():
            self.stdout.write(f"{label}: {value}")
        self.stdout.write(f"Wrote {out}")

    def _usable(
        self, scenes: list[SceneFiles], method: Method, split: str | None
    ) -> list[SceneFiles]:
        """Returns the scenes to train on, and names those that are left out."""
        splits = sorted({scene.split for scene in scenes} - {""})
        if split is not None:
            scenes = [scene for scene in scenes if scene.split.casefold() == split.casefold()]
            if not scenes:
                found = some_of(splits) or "none"
                raise InputError(f"no scene is in the split {split!r} (there are: {found})")
        needs = {"a mask": "truth", "a picture": "has_picture"}
        needs |= {"depth": "depth"} if method.needs_depth else {}
        notes = []
        for need, field in needs.items():
            lacking = [scene.full_name for scene in scenes if not getattr(scene, field)]
            if len(lacking) == len(scenes):
                raise InputError(f"{method.name} needs {need} for its scenes, and none has that")
            if lacking:
                notes.append(f"Left out for lack of {need} ({len(lacking)}): {some_of(lacking)}")
            scenes = [scene for scene in scenes if getattr(scene, field)]
        if len(splits := sorted({scene.split for scene in scenes} - {""})) > 1:
            notes.append(f"All these splits are trained on, unless --split says: {some_of(splits)}")
        for note in notes:
            self.stderr.write(note, str)
        return scenes

    def _train(
        self,
        method: Method,
        batch: SceneBatch,
        source: str,
        seed: int,
        parameters: dict[str, Value],
        training: Training,
    ) -> Model:
        def sample(scene: LoadedScene) -> tuple[Any, str, bytes, str]:
            assert scene.truth is not None
            learnt = method.sample(scene.frame, scene.truth, seed, parameters)
            return learnt, fingerprint(scene.rgb), landmarks_of(scene.rgb), scene.truth_remark

        files: list[Path] = []
        groups, fingerprints, landmarks = [], [], []
        remarks: dict[str, list[str]] = {}
        with TemporaryDirectory(dir=training.folder) as folder:
            for scene, result in batch.results(sample, method.most_at_once):
                if result:
                    files.append(SampleFiles.write(result[0], Path(folder, str(len(files)))))
                    fingerprints.append(result[1])
                    landmarks.append(result[2])
                    remarks.setdefault(result[3], []).append(scene.full_name)
                    groups.append(repr((scene.dataset, scene.group) if scene.group else len(files)))
            batch.raise_failures()
            if not files:
                raise InputError(f"no scene is left: {some_of(batch.notes(), between=' | ')}")
            remarks.pop("", None)
            for line in [*batch.notes(), *(f"{r}: {some_of(n)}" for r, n in remarks.items())]:
                self.stderr.write(line, str)
            model = method.fit(SampleFiles(files), groups, seed, parameters, training)
        card = {"Trained here on": f"{len(files)} scenes of {source}"}
        return method.with_scenes(model, fingerprints, landmarks, card)


class _Display:
    """Shows a network's training: how long it will take, a bar for each step, and the curve."""

    def __init__(self, stream: Any) -> None:
        self.stream, self.step, self.epochs_shown = stream, "", 0
        self.bar = tqdm(disable=True)

    def __call__(self, status: Status) -> None:
        if not self.step:
            device = "the CPU" if status.device == "cpu" else "CUDA"
            going_on = f" It goes on after epoch {len(status.curve)}." if status.curve else ""
            self.stream.write(
                f"Training on {device} with {status.backbones} backbones will take about "
                f"{_in_words(status.seconds_left)}, or less if it stops before epoch "
                f"{status.epochs}.{going_on}",
                str,
            )
        if status.step != self.step or status.done == status.total:
            self.bar.close()
        for epoch in status.curve[self.epochs_shown :]:
            self.epochs_shown += 1
            self.stream.write(
                f"Epoch {self.epochs_shown} of {status.epochs}: loss {epoch.loss:.4f}, "
                f"validation MAE {epoch.validation_mae:.4f}, {epoch.seconds:.0f} s",
                str,
            )
        if status.step != self.step:
            self.step = status.step
            self.bar = tqdm(None, status.step, status.total, False, unit="scene", disable=None)
        self.bar.update(status.done - self.bar.n)


def _in_words(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 2)} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.0f} hours"


def _trainable() -> str:
    return ", ".join(name for name, method in METHODS.items() if method.is_trainable)


def _refuse_other_files(out: Path) -> None:
    if out.is_dir():
        raise InputError(f"{out} is a folder: --out names the model's file")
    if out.exists() and not (out.is_file() and out.stat().st_size == 0):
        try:
            read_model(out)
        except InputError:
            raise InputError(f"{out} is not a model, so it is kept: choose another --out") from None
