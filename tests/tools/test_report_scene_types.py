from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from pipeline.backbones import dinov2
from pipeline.methods.model import Model
from pipeline.methods.registry import METHODS
from pipeline.overlap.fingerprint import fingerprint
from pipeline.scene_types import CLASSIFIERS
from tests.pipeline.dinov2_stand_in import describe_part_by_colour
from tools import train_scene_types
from tools.nyu import nyu_scenes
from tools.report_scene_types import main

# Types are stripes in one direction. Scene 8 is mislabelled, and so cannot be answered rightly.
SCENES = """name,group,split,scene_type
0,a,train,upright
1,b,train,upright
2,c,train,upright
3,d,train,level
4,e,train,level
5,f,test,upright
6,f,test,level
7,g,test,level
8,h,test,level
9,a,test,upright
"""
UPRIGHT = {0, 1, 2, 5, 8, 9}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SALIENCY_TEST_DATA", str(tmp_path))
    folder = tmp_path / "nyu"
    for part in ("rgb", "depth"):
        (folder / part).mkdir(parents=True)
    (folder / "scenes.csv").write_text(SCENES)
    rows, columns = np.mgrid[:96, :128]
    for n in range(10):
        noise = np.random.default_rng(n).normal(0, 6, (96, 128, 3))
        wave = np.sin((columns if n in UPRIGHT else rows) / 1.5)[..., None]
        Image.fromarray((128 + 60 * wave + noise).astype(np.uint8)).save(folder / f"rgb/{n}.png")
        if n != 5:
            depth = np.where(columns < 32, 1000, 3000).astype(np.uint16)
            Image.fromarray(depth).save(folder / f"depth/{n}.png")
    return folder


@pytest.fixture
def train_on(folder, monkeypatch):
    def register(*numbers):
        scenes = nyu_scenes(folder)
        path = folder / "model.npz"
        Model({}, scenes=tuple(fingerprint(scenes[n].frame().rgb) for n in numbers)).save(path)
        trained = replace(METHODS["nearness"], name="trained", default_model=path)
        monkeypatch.setitem(METHODS, "trained", trained)
        derived = replace(METHODS["nearness"], name="derived", upstream=("trained",))
        monkeypatch.setitem(METHODS, "derived", derived)

    return register


def run(capsys, *arguments):
    main(["--classifier", "bag-of-words", *arguments])
    text = capsys.readouterr().out
    rows = [line.strip("| ").split(" | ") for line in text.splitlines() if line.startswith("| ")]
    return text, {row[0]: (row[1].split()[0], row[2]) for row in rows[1:]}


def test_whole_pictures_of_unseen_rooms_stand_beside_the_commonest_type(capsys):
    text, rows = run(capsys)
    assert "4 scenes of 3 other rooms" in text
    assert rows == {"whole picture": ("0.750", "100%"), "always upright": ("0.250", "0%")}


def test_all_rows_are_on_the_scenes_that_every_method_can_run_on(capsys):
    text, rows = run(capsys, "nearness")
    assert "1 test scenes, because they have no depth" in text
    assert rows["whole picture"] == ("0.667", "100%")
    assert rows["nearness"] == ("0.667", "25%")


def test_a_room_that_an_upstream_model_learnt_from_is_left_out_whole(capsys, train_on):
    train_on(5)
    text, _ = run(capsys, "derived")
    assert "2 test scenes, because trained knows their rooms" in text
    assert "2 scenes of 2 other rooms" in text


def test_a_method_that_knows_every_test_room_gets_no_score(train_on):
    train_on(5, 7, 8)
    with pytest.raises(SystemExit, match="no test scenes are left, because trained knows"):
        main(["trained"])


def test_the_splits_can_be_swapped_and_the_test_scenes_limited(capsys):
    assert "4 scenes of 4 other rooms" in run(capsys, "--train-on", "test")[0]
    assert "1 scenes of 1 other rooms" in run(capsys, "--limit", "1")[0]


def test_every_classifier_has_its_own_column(capsys, monkeypatch):
    """This DINOv2 sees nothing, and so answers the commonest type."""

    def blind(rgb, chosen, blocks, name=dinov2.BASE):
        width = dinov2.WIDTHS[name] * len(blocks)
        return np.ones(width), np.ones((chosen.sum(), width))

    monkeypatch.setattr(dinov2, "describe_part", blind)
    main([])
    titles, _, whole, _ = capsys.readouterr().out.splitlines()[-4:]
    assert titles.split(" | ")[1:4] == [each.title for each in CLASSIFIERS.values()]
    cells = [cell.split()[0] for cell in whole.split(" | ")[1:]]
    assert cells == ["0.750", "0.250", "0.250", "100%"]


@pytest.mark.slow
def test_a_rebuilt_classifier_is_tested_only_on_the_rooms_that_it_held_out(
    capsys, folder, monkeypatch
):
    monkeypatch.setattr(dinov2, "describe_part", describe_part_by_colour)
    monkeypatch.setattr(train_scene_types, "split_rooms", lambda _: ([], nyu_scenes(folder)[5:6]))
    train_scene_types.main(["--out", str(folder / "types.npz")])
    model = Model.load(folder / "types.npz")
    assert (len(model.scenes), len(model.landmarks), model.card["Rooms held out"]) == (8, 8, 1)
    monkeypatch.setattr("tools.report_scene_types.shipped_model", lambda: model)
    main(["--shipped"])
    text = capsys.readouterr().out
    assert "2 test scenes, because the shipped classifier knows their rooms" in text
    assert "2 scenes of 1 other rooms" in text
