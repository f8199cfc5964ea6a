import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from pipeline.methods.meena import inception
from pipeline.methods.registry import METHODS
from pipeline.overlap.fingerprint import fingerprint
from pipeline.overlap.landmarks import landmarks_of
from tests.pipeline.painted_rooms import BOX, describe_by_colour, painted_room
from tools import report_meena, segment_head
from tools import train_segment_classifier as trainer
from tools.nyu import nyu_scenes


def save_as_nyu(folder, seeds):
    folder.mkdir()
    (folder / "classes40.csv").write_text("id,name\n1,wall\n2,floor\n3,bed\n")
    lines = ["name,group,scene_type", *(f"{seed},room{seed},bedroom" for seed in seeds)]
    (folder / "scenes.csv").write_text("\n".join(lines))
    for seed in seeds:
        frame, labels = painted_room(seed)
        # Blotches give each scene a fingerprint of its own.
        blotches = np.random.default_rng(seed).integers(0, 12, (12, 16, 1), np.uint8)
        rgb = frame.rgb + blotches.repeat(10, axis=0).repeat(10, axis=1)
        pictures = rgb, np.uint16(1000 * frame.depth), np.uint8(labels), labels == BOX
        for part, picture in zip(("rgb", "depth", "labels", "gt"), pictures, strict=True):
            (folder / part).mkdir(exist_ok=True)
            Image.fromarray(picture).save(folder / part / f"{seed}.png")


@pytest.fixture
def rebuilt(tmp_path, monkeypatch):
    """A data folder, with the registry's two methods using models rebuilt from it."""
    save_as_nyu(tmp_path / "nyu", [0, 2, 3])
    save_as_nyu(tmp_path / "nyu-masks", [4, 9])
    for module in (trainer, inception):
        monkeypatch.setattr(module, "describe", describe_by_colour)
    monkeypatch.setattr(sys, "argv", ["train", str(tmp_path), "--out", str(tmp_path)])
    trainer.main()
    for name in ("volume-only", "volumetric"):
        method = replace(METHODS[name], default_model=tmp_path / f"{name}.npz")
        monkeypatch.setitem(METHODS, name, method)
    return tmp_path


@pytest.mark.slow
def test_rebuilt_models_are_reported_on_other_rooms_only(rebuilt, monkeypatch, capsys):
    trained = nyu_scenes(rebuilt / "nyu")
    model = METHODS["volumetric"].shipped_model
    assert model.scenes == tuple(fingerprint(scene.frame().rgb) for scene in trained)
    assert model.landmarks == tuple(landmarks_of(scene.frame().rgb) for scene in trained)
    with pytest.raises(SystemExit, match="trained on some of the scenes"):
        report_meena.saliency_table(trained)

    monkeypatch.setattr(sys, "argv", ["report", str(rebuilt)])
    report_meena.main()
    printed = capsys.readouterr().out
    assert "Table I: 2 frames" in printed
    assert "Figure 4: 2 frames" in printed
    row = next(line for line in printed.splitlines() if line.startswith("| volumetric |"))
    assert float(row.split()[3]) > 0.95


def test_accuracy_is_measured_by_heads_that_never_saw_the_room():
    # Each room's descriptions give away the room, and nothing else gives away its class.
    scenes = [
        trainer.Described("", b"", np.ones(1), 1000 * np.eye(2)[[room % 2]], np.eye(10)[[room]])
        for room in np.repeat(range(10), 2)
    ]
    groups = [str(room) for room in np.repeat(range(10), 2)]
    training = trainer.Training(scenes, groups, np.array(["wall", "bed"]))
    answers = np.vstack(training._on_unseen_rooms(True)).argmax(axis=1)
    assert (answers == np.repeat(range(10), 2) % 2).mean() <= 0.6


def test_the_head_equals_scikit_learn_logistic_regression():
    random = np.random.default_rng(0)
    classes, sizes = random.integers(0, 3, 300), random.integers(1, 50, 300)
    inputs = random.normal(size=(300, 5)) * (1, 2, 3, 4, 5) + 2 * np.eye(5)[classes] + 7
    weights, biases = segment_head.fit_softmax(inputs, np.eye(3)[classes] * sizes[:, None] ** 2)
    scaled = (inputs - inputs.mean(axis=0)) / (inputs.std(axis=0) + segment_head._LEAST_SPREAD)
    peer = LogisticRegression(C=1 / segment_head._PENALTY, tol=1e-8)
    peer.fit(scaled, classes, sizes / sizes.sum())
    found = softmax(inputs @ weights + biases, axis=1)
    assert found == pytest.approx(peer.predict_proba(scaled), abs=0.005)
