"""Trains the four networks on NYU's furniture, and prints Table II of Meena et al. (2024).

Run as: python -m tools.train_networks --out FOLDER
"""

import argparse
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from tqdm import tqdm

from pipeline.errors import InputError
from pipeline.formats.pictures import encode_png, read_grey
from pipeline.methods import networks
from pipeline.methods.method import Method
from pipeline.methods.model import Model
from pipeline.methods.plus.view import View
from pipeline.methods.registry import METHODS
from pipeline.methods.training import FROZEN, TRAINED, SampleFiles, Training
from pipeline.metrics.scoring import Truth
from pipeline.overlap.fingerprint import among, fingerprint
from pipeline.overlap.landmarks import landmarks_of
from pipeline.stats.intervals import estimate
from tools.nyu import CREDIT, NyuScene, class_ids, data_folder, nyu_scenes
from tools.printing import failing_in_one_line, print_head, print_row, with_interval
from tools.train_plus import cell_classes, large_stationary, split_rooms

SEED = 0
NETWORKS = [method.name for method in networks.METHODS]
TABLE_II = ("cns", "dtm", *NETWORKS, "volumetric")
_COLUMNS = {
    "f_adaptive": "Adaptive F",
    "e_adaptive": "Adaptive E",
    "s": "S",
    "mae": "MAE",
    "auc": "AUC",
}


def furniture(scene: NyuScene, folder: Path) -> np.ndarray:
    """HxW bool: the large stationary objects. It is kept in `folder` for the next network."""
    stored = folder / f"{scene.name}.png"
    if not stored.is_file():
        frame = scene.frame()
        view = View.of(frame)
        classes = cell_classes(scene.labels(), view)
        cells = large_stationary(classes, view.points, class_ids(scene.folder))
        mask = cv2.resize(cells.astype(np.float32), frame.shape[::-1]) > 0.5
        folder.mkdir(parents=True, exist_ok=True)
        stored.write_bytes(encode_png(mask.astype(np.uint8) * 255))
    return read_grey(stored) > 0


def rebuild(method: Method, scenes: Sequence[NyuScene], options: argparse.Namespace) -> Model:
    with TemporaryDirectory(dir=options.out) as name:
        folder, files, fingerprints, landmarks = Path(name), [], [], []
        for scene in tqdm(scenes, "Reading", disable=None):
            frame, mask = scene.frame(), furniture(scene, options.out / "masks")
            files.append(SampleFiles.write(method.sample(frame, mask, SEED), folder / scene.name))
            fingerprints.append(fingerprint(frame.rgb))
            landmarks.append(landmarks_of(frame.rgb))
        training = Training(folder, options.epochs, options.backbones)
        model = method.fit(SampleFiles(files), [s.group for s in scenes], SEED, None, training)
    card = {"Trained on": f"The furniture in {len(scenes)} labelled frames of {CREDIT}"}
    return method.with_scenes(model, fingerprints, landmarks, card)


def print_table(names: Sequence[str], models: Mapping[str, Model], data: Path) -> None:
    scenes = nyu_scenes(data / "nyu-masks", "depth", "gt")
    frames, groups = [scene.frame() for scene in scenes], [scene.group for scene in scenes]
    truths = [Truth(scene.mask()) for scene in scenes]
    print(f"\nTable II: {len(groups)} frames of {len(set(groups))} rooms, with 95% intervals")
    print_head("", *_COLUMNS.values())
    for name in names:
        method = METHODS[name]
        model = models.get(name) or method.shipped_model
        if model and among([fingerprint(frame.rgb) for frame in frames], model.scenes):
            raise InputError(f"{name} was trained on some of the scenes that would score it")
        maps = (method.predict(frame, model=model) for frame in frames)
        scores = [truth.score(grey, False) for truth, grey in zip(truths, maps, strict=True)]
        estimates = estimate(scores, groups)
        label = f"{name}, trained here" if method.network else name
        print_row(label, *(with_interval(estimates[key]) for key in _COLUMNS))


@failing_in_one_line()
def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=data_folder(), help="real data")
    parser.add_argument("--out", type=Path, required=True, help="models already here are kept")
    parser.add_argument("--only", nargs="+", choices=TABLE_II, default=TABLE_II)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--backbones", choices=(FROZEN, TRAINED))
    parser.add_argument("--no-table", action="store_true", help="train, and score nothing")
    options = parser.parse_args(arguments)
    options.out.mkdir(parents=True, exist_ok=True)
    files = {name: options.out / f"{name}.safetensors" for name in options.only if name in NETWORKS}
    for name, file in files.items():
        if not file.exists():
            started = time.process_time()
            rebuild(METHODS[name], split_rooms(options.data / "nyu")[0], options).save(file)
            print(f"Wrote {file} after {(time.process_time() - started) / 60:.1f} CPU minutes")
    if not options.no_table:
        models = {name: Model.load(file) for name, file in files.items()}
        print_table(options.only, models, options.data)


if __name__ == "__main__":
    main()
