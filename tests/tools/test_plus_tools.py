from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from pipeline.backbones import dinov2
from pipeline.geometry.cloud import back_project
from pipeline.methods.model import Model
from pipeline.methods.plus import SALIENT_OBJECT, VOLUMETRIC_PLUS, saliency
from pipeline.overlap.fingerprint import fingerprint
from pipeline.summarising.classes import NAMES
from tests.pipeline.box_rooms import box_room
from tests.pipeline.dinov2_stand_in import describe_by_colour, require_weights
from tools import plus_training, report_plus, train_plus, train_salient_object
from tools.nyu import nyu_scenes

IDS = {name: number for number, name in enumerate(NAMES, 1)}


def write_rooms(folder, seeds):
    """A brown bed before a grey wall, one room a seed."""
    for part in ("rgb", "depth", "labels", "gt"):
        (folder / part).mkdir(parents=True)
    for seed in seeds:
        room, bed = box_room(seed)
        pictures = {
            "rgb": np.uint8(np.where(bed[..., None], (90, 50, 20), 150) + room.rgb // 4),
            "depth": np.uint16(1000 * room.depth),
            "labels": np.uint8(np.where(bed, IDS["bed"], IDS["wall"])),
            "gt": bed,
        }
        for part, picture in pictures.items():
            Image.fromarray(picture).save(folder / part / f"{seed}.png")
    scenes = "".join(f"{seed},room{seed},bedroom\n" for seed in seeds)
    (folder / "scenes.csv").write_text(f"name,group,scene_type\n{scenes}")
    classes = "".join(f"{number},{name}\n" for name, number in IDS.items())
    (folder / "classes40.csv").write_text(f"id,name\n{classes}")


def rows_of(text):
    return [line.strip("|").split(" | ") for line in text.splitlines() if line.startswith("| ")]


def test_salient_is_what_is_large_and_stationary_with_what_it_surrounds():
    rows, columns = np.indices((100, 100))
    points = np.dstack([columns, rows, 200 + rows * columns % 40]) / 50
    classes = np.full((100, 100), IDS["wall"])
    classes[50:, :60] = IDS["bed"]
    classes[60:70, 10:30] = IDS["pillow"]
    expected = classes != IDS["wall"]
    classes[10:30, 10:30] = IDS["clothes"]
    classes[10:13, 80:83] = IDS["shelves"]
    classes[40:50, 30:50] = IDS["lamp"]
    np.testing.assert_array_equal(train_plus.large_stationary(classes, points, IDS), expected)
    classes[10:30, 10:30] = IDS["wall"]
    shares = expected + (classes == IDS["lamp"]) / 2
    np.testing.assert_array_equal(train_plus.salient_share(classes, points, IDS), shares)


def test_a_variation_moves_the_picture_its_labels_and_its_camera_together():
    room, _ = box_room(0)
    box = np.pad(
        np.ones((20, 30), bool), ((room.shape[0] // 2 - 10,) * 2, (room.shape[1] // 2 - 15,) * 2)
    )
    room.rgb[box] = 0
    frame, labels = plus_training.varied(room, box.astype(np.uint8), 3, np.random.default_rng(0))
    before = back_project(room.depth, room.intrinsics)[box].mean(axis=0)
    after = back_project(frame.depth, frame.intrinsics)[labels > 0].mean(axis=0)
    assert np.median(frame.rgb[labels > 0]) == 0
    assert labels.mean() > box.mean()
    assert after == pytest.approx(before * (-1, 1, 1), abs=0.05)


@pytest.mark.long
def test_a_rebuilt_model_finds_beds_in_other_rooms_and_is_reported(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(dinov2, "describe", describe_by_colour)
    monkeypatch.setattr(plus_training, "SNAPPING_STEPS", 3)
    monkeypatch.setattr("tools.nyu.INTRINSICS", box_room(0)[0].intrinsics)
    write_rooms(tmp_path / "nyu", range(6))
    write_rooms(tmp_path / "nyu-masks", range(10, 12))
    write_rooms(tmp_path / "nyu-masks-8bit", [20])
    monkeypatch.setattr(train_plus, "SCHEDULE", replace(train_plus.SCHEDULE, steps=30, batch=2))
    options = [str(tmp_path)]
    train_plus.main([*options, "--out", str(tmp_path / "model.npz")])

    rebuilt = replace(VOLUMETRIC_PLUS, default_model=tmp_path / "model.npz")
    learnt, held_out = train_plus.split_rooms(tmp_path / "nyu")
    assert (len(learnt), len(held_out)) == (4, 2)
    own = tuple(fingerprint(scene.frame().rgb) for scene in learnt)
    assert rebuilt.shipped_model.scenes == own + SALIENT_OBJECT.shipped_model.scenes
    for scene in held_out:
        assert ((rebuilt.predict(scene.frame()) > 127) != scene.mask()).mean() < 0.02

    monkeypatch.setattr(report_plus, "VOLUMETRIC_PLUS", rebuilt)
    monkeypatch.setattr(saliency, "METHODS", [rebuilt])
    monkeypatch.setattr(train_plus, "SCHEDULE", replace(train_plus.SCHEDULE, steps=3))
    monkeypatch.setattr(report_plus, "is_among", lambda one, known: one in known)
    report_plus.main(options)
    rows = rows_of(capsys.readouterr().out)
    assert [row[2] for row in rows[1:5]] == ["2", "2", "1", "1"]
    assert all(float(row[3].split()[0]) > 0.8 for row in rows[1:5])
    assert [row[0].strip() for row in rows].count("One head, no 3D cues") == 1

    write_rooms(tmp_path / "seen" / "nyu-masks", [int(learnt[0].name)])
    with pytest.raises(SystemExit, match="trained on one of the test scenes"):
        report_plus.main([str(tmp_path / "seen")])


@pytest.mark.long
def test_a_rebuilt_salient_object_finds_the_same_thing_in_other_pictures(tmp_path, monkeypatch):
    monkeypatch.setattr(dinov2, "describe", describe_by_colour)
    monkeypatch.setattr(plus_training, "SNAPPING_STEPS", 3)
    schedule = replace(train_salient_object.SCHEDULE, steps=40, batch=2)
    monkeypatch.setattr(train_salient_object, "SCHEDULE", schedule)
    write_rooms(tmp_path / "ecssd", range(5))
    write_rooms(tmp_path / "other", [9])
    train_salient_object.main([str(tmp_path), "--out", str(tmp_path / "model.npz")])
    model, (scene,) = Model.load(tmp_path / "model.npz"), nyu_scenes(tmp_path / "other")
    assert len(model.scenes) == 5 + len(VOLUMETRIC_PLUS.shipped_model.scenes)
    assert (
        (SALIENT_OBJECT.predict(scene.frame(), model=model) > 127) != scene.mask()
    ).mean() < 0.02


@pytest.mark.long
def test_the_targets_are_met_on_the_published_masks(real_data, capsys):
    require_weights()
    report_plus.main([str(real_data), "--no-ablation"])
    for row in rows_of(capsys.readouterr().out)[1:3]:
        f, e, s, mae = (float(cell.split()[0]) for cell in row[3:])
        assert (f >= 0.87, e >= 0.91, s >= 0.82, mae <= 0.075) == (True,) * 4, row
