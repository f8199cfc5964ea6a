from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from pipeline.backbones import dinov2
from pipeline.methods.plus import VOLUMETRIC_PLUS, saliency
from pipeline.overlap.fingerprint import fingerprint
from tests.pipeline.box_rooms import box_room
from tests.pipeline.dinov2_stand_in import describe_by_colour, require_weights
from tools import plus_training, report_plus, train_plus

IDS = {name: n for n, name in enumerate(("wall", *train_plus.STATIONARY, *train_plus.CARRIED), 1)}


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
    np.testing.assert_array_equal(train_plus.large_stationary(classes, points, IDS), expected)


@pytest.mark.long
def test_a_rebuilt_model_finds_beds_in_other_rooms_and_is_reported(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(dinov2, "describe", describe_by_colour)
    monkeypatch.setattr(plus_training, "SNAPPING_STEPS", 3)
    monkeypatch.setattr("tools.nyu.INTRINSICS", box_room(0)[0].intrinsics)
    write_rooms(tmp_path / "nyu", range(6))
    write_rooms(tmp_path / "nyu-masks", range(10, 12))
    write_rooms(tmp_path / "nyu-masks-8bit", [20])
    options = [str(tmp_path), "--cache", str(tmp_path / "cache")]
    train_plus.main([*options, "--out", str(tmp_path / "model.npz")])

    rebuilt = replace(VOLUMETRIC_PLUS, default_model=tmp_path / "model.npz")
    learnt, held_out = train_plus.split_rooms(tmp_path / "nyu")
    assert (len(learnt), len(held_out)) == (4, 2)
    assert rebuilt.shipped_model.scenes == tuple(fingerprint(s.frame().rgb) for s in learnt)
    for scene in held_out:
        assert ((rebuilt.predict(scene.frame()) > 127) != scene.mask()).mean() < 0.02

    for module in (report_plus, saliency):
        monkeypatch.setattr(module, "VOLUMETRIC_PLUS", rebuilt)
    monkeypatch.setattr(plus_training, "EPOCHS", 1)
    monkeypatch.setattr(report_plus, "is_among", lambda one, known: one in known)
    report_plus.main(options)
    rows = rows_of(capsys.readouterr().out)
    assert [row[2] for row in rows[1:5]] == ["2", "2", "1", "1"]
    assert all(float(row[3].split()[0]) > 0.8 for row in rows[1:5])
    assert [row[0].strip() for row in rows].count("One head, no volume cues") == 2

    write_rooms(tmp_path / "seen" / "nyu-masks", [int(learnt[0].name)])
    with pytest.raises(SystemExit, match="trained on one of the test scenes"):
        report_plus.main([str(tmp_path / "seen")])


@pytest.mark.long
def test_the_targets_are_met_on_the_published_masks(real_data, capsys):
    require_weights()
    report_plus.main([str(real_data), "--no-ablation"])
    for row in rows_of(capsys.readouterr().out)[1:3]:
        f, e, s, mae = (float(cell.split()[0]) for cell in row[3:])
        assert (f >= 0.87, e >= 0.91, s >= 0.82, mae <= 0.075) == (True,) * 4, row
