"""`predict` marks the maps of a model's training scenes, and nothing scores those."""

import numpy as np
import pytest
from PIL import Image

from pipeline.formats.pictures import read_grey, read_rgb
from pipeline.formats.training_mark import is_marked
from pipeline.methods.method import Method
from pipeline.methods.model import Model
from pipeline.methods.registry import METHODS
from pipeline.overlap.fingerprint import fingerprint
from pipeline.overlap.landmarks import landmarks_of
from tests.support.rooms import ROOMS, write_rooms

GROUPS = {"bedroom-1": "bedroom", "bedroom-2": "bedroom", "office-1": "office", "office-2": ""}
SEEN = ["bedroom-1", "bedroom-2"]


@pytest.fixture(autouse=True)
def predicted(tmp_path, monkeypatch, run):
    """The model was trained on a larger crop of bedroom-1."""
    monkeypatch.chdir(tmp_path)
    write_rooms(tmp_path / "rooms", GROUPS, manifest=[(*row, "") for row in GROUPS.items()])
    crop = read_rgb(ROOMS / "rgb" / "bedroom-1.jpg")[44:471, 40:601]
    model = Model({"seen": np.zeros(0)}, {}, (fingerprint(crop),), (landmarks_of(crop),))
    model.save(path := tmp_path / "memo.npz")
    method = Method(
        "memo", "Memo", "", "", "tests.support.leak_detecting_method", default_model=path
    )
    monkeypatch.setitem(METHODS, "memo", method)
    return run("predict memo rooms --out memo")


def test_predict_marks_the_whole_group_and_leaves_the_pixels_alone(predicted, tmp_path):
    assert "will not be scored (2): bedroom-1, bedroom-2" in predicted.err
    maps = sorted((tmp_path / "memo").iterdir())
    assert [path.stem for path in maps if is_marked(path)] == SEEN
    for path in maps:
        red = read_rgb(tmp_path / "rooms" / "rgb" / path.name)[..., 0]
        np.testing.assert_array_equal(read_grey(path), red)


def test_score_leaves_them_out_for_every_method_and_says_so(run, tmp_path):
    both = run("score --truth rooms/gt --maps memo rooms/gt --json")
    assert [scores["images"] for scores in both.json().values()] == [2, 2]
    assert "Training scenes of a model, left out for all (2): bedroom-1, bedroom-2" in both.err
    for name in SEEN:
        (tmp_path / "rooms" / "gt" / f"{name}.png").unlink()
    assert run("score --truth rooms/gt --maps memo --json").json() == both.json()["memo"]


def test_score_refuses_when_only_training_scenes_are_left(run, tmp_path):
    for name in GROUPS.keys() - SEEN:
        (tmp_path / "rooms" / "gt" / f"{name}.png").unlink()
    assert "trained on all 2 of them" in run("score --truth rooms/gt --maps memo").failure()


def test_scoring_against_fixations_leaves_them_out_too(run, tmp_path):
    rows = [f"{name},{10 * k + 5},{7 * k + 5}" for name in GROUPS for k in range(1, 9)]
    (tmp_path / "looks.csv").write_text("\n".join(["scene,x,y", *rows]))
    scored = run("score --fixations looks.csv --maps memo --json")
    assert scored.json()["images"] == 2
    assert "left out for all (2): bedroom-1, bedroom-2" in scored.err
    assert "without a fixation" not in scored.err


def test_uploaded_maps_leave_them_out_and_say_so(make_project, tmp_path):
    project = make_project(list(GROUPS))
    upload = project.upload(tmp_path / "memo", "maps")
    project.finished(project.api.post(f"{upload}/pairing"))
    pairing = project.api.get(f"{upload}/pairing")
    assert (pairing["training_scenes"], pairing["scenes_without"]) == (SEEN, [])
    assert "their model was trained on the scene" in project.api.page(f"/{project.at}/runs/")
    project.api.post(f"{upload}/accept", name="Ours")
    assert project.board()["by_name"]["Ours"]["auc"]["n"] == 2


def test_other_files_are_not_marked(tmp_path):
    Image.new("L", (4, 4)).save(tmp_path / "map.jpg")
    (tmp_path / "cut.png").write_bytes((tmp_path / "memo" / "office-1.png").read_bytes()[:20])
    assert not any(is_marked(tmp_path / name) for name in ("map.jpg", "cut.png", "absent.png"))
