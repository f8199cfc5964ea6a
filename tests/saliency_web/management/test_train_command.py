"""`train`, and `predict --model` on what it wrote."""

from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file

import saliency_web as sw
from pipeline.formats.training_mark import is_marked
from pipeline.methods.model import Model
from pipeline.methods.networks.importer import accept
from pipeline.methods.networks.loop import _Loop
from tests.support.rooms import read_picture, write_rooms

GROUPS = {"bedroom-1": "bedroom", "bedroom-2": "bedroom", "office-1": "office", "living-room-1": ""}
TAUGHT = ["bedroom-1", "office-1"]


@pytest.fixture(autouse=True)
def rooms(tmp_path, monkeypatch):
    """`rooms` has every scene, and `taught` two of them."""
    monkeypatch.chdir(tmp_path)
    write_rooms(tmp_path / "rooms", GROUPS, manifest=[(*row, "") for row in GROUPS.items()])
    write_rooms(tmp_path / "taught", TAUGHT)


def files_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.slow
def test_a_model_is_never_scored_on_its_scenes_or_their_groups(run, tmp_path):
    trained = run("train volume-only taught --out models/own --set superpixels=50")
    assert "Trained here on: 2 scenes of taught" in trained.out
    assert files_in(tmp_path / "models") == ["own"]
    model = Model.load(tmp_path / "models" / "own")
    assert (model.method, model.parameters["superpixels"]) == ("volume-only", 50)

    assert run("predict volume-only rooms --model models/own --out maps").status == 0
    unmarked = [path.stem for path in (tmp_path / "maps").iterdir() if not is_marked(path)]
    assert unmarked == ["living-room-1"]
    assert run("score --truth rooms/gt --maps maps --json").json()["images"] == 1

    rgb, depth = (read_picture(f"rooms/{part}/office-1.png") for part in ("rgb", "depth"))
    with pytest.warns(UserWarning, match="was trained on 1 of the pictures"):
        saliency = sw.predict("volume-only", rgb, depth, depth_scale=1000, model="models/own")
    np.testing.assert_array_equal(np.rint(255 * saliency), read_picture("maps/office-1.png"))


def test_the_model_and_its_parameters_replace_the_shipped_ones(run, tmp_path):
    def salient_share(options):
        assert run(f"predict volume-only taught --out maps {options}").status == 0
        return read_picture("maps/office-1.png").mean() / 255

    lax = Model({"tau": np.array(0.001)}, method="volume-only")
    lax.save(tmp_path / "lax")
    replace(lax, arrays={"tau": np.array(1.0)}).save(tmp_path / "strict")
    replace(lax, parameters={"tau": 1.0}).save(tmp_path / "set")
    assert salient_share("--model strict") == salient_share("--model set") == 0
    assert salient_share("--model set --set tau=0.001") == salient_share("--model lax") > 0


@pytest.mark.slow
def test_a_network_goes_on_after_it_was_stopped(run, tmp_path, monkeypatch):
    line = "train mirv taught --out own.safetensors --epochs 2 --backbones frozen"
    with monkeypatch.context() as patch:
        save = _Loop._save

        def save_and_stop(loop):
            save(loop)
            raise KeyboardInterrupt

        patch.setattr(_Loop, "_save", save_and_stop)
        stopped = run(line)
    assert "with frozen backbones will take about" in stopped.err
    assert files_in(tmp_path) == ["own.safetensors.training", "rooms", "taught"]

    resumed = run(line)
    assert "It goes on after epoch 1." in resumed.err
    assert "Epoch 2 of 2: loss" in resumed.err
    assert "Weights: Trained here. They are not the authors'" in resumed.out
    assert files_in(tmp_path) == ["own.safetensors", "rooms", "taught"]
    assert not any("resnet" in name for name in load_file("own.safetensors"))

    predict = "predict mirv taught --model own.safetensors --out maps"
    assert "will not be scored (2)" in run(predict).err
    refusal = run(f"{predict} --set near_shown_as=dark").failure()
    assert "was trained with near_shown_as=bright" in refusal
    with pytest.raises(sw.InputError, match="must not pass for the authors'"):
        accept("mirv", tmp_path / "own.safetensors")


def test_scenes_that_are_left_out_are_named(run, memo, tmp_path):
    (tmp_path / "rooms" / "gt" / "bedroom-2.png").unlink()
    splits = zip(GROUPS, ("train", "train", "train", "test"), strict=True)
    (tmp_path / "rooms" / "scenes.csv").write_text(
        "\n".join(["name,split", *map(",".join, splits)])
    )
    trained = run("train memo rooms --out own")
    assert "Left out for lack of a mask (1): bedroom-2" in trained.err
    assert "All these splits are trained on" in trained.err
    assert "Scenes: 3" in trained.out
    assert "Scenes: 2" in run("train memo rooms --out own --split train").out


def test_a_bad_scene_stops_the_training_unless_it_may_be_skipped(run, memo, tmp_path):
    (tmp_path / "rooms" / "gt" / "office-1.png").write_text("no picture")
    assert "office-1.png" in run("train memo rooms --out own").failure()
    assert not list(tmp_path.glob("own*"))
    trained = run("train memo rooms --out own --skip-bad")
    assert "office-1.png" in trained.err
    assert "Scenes: 3" in trained.out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train rc rooms --out own", "rc cannot be trained; these can: fusion-"),
        ("train memo rooms/rgb --out own", "memo needs a mask for its scenes, and none has that"),
        ("train memo rooms --out rooms", "is a folder"),
        ("train memo rooms --out rooms/scenes.csv", "is not a model, so it is kept"),
        ("train memo rooms --out own --epochs 3", "takes neither --epochs nor --backbones"),
        ("train mirv rooms --out own --epochs 0", "--epochs must be a whole number from 1"),
        ("train memo rooms --out own --seed -1", "--seed must be a whole number from 0"),
        ("train memo rooms --out own --split train", "no scene is in the split 'train'"),
        ("predict memo rooms --out maps --model absent", "there is no model file absent"),
        ("predict memo rooms --out maps --model rooms/scenes.csv", "not a model that was trained"),
        ("predict memo rooms --out maps --model shipped.npz", "not a model that was trained"),
        ("predict rc rooms --out maps --model other", "is a model of mirv, not of rc"),
    ],
)
def test_a_wrong_call_names_its_cause_and_leaves_nothing(run, memo, tmp_path, line, cause):
    Model({}, method="mirv").save(tmp_path / "other")
    before = files_in(tmp_path)
    assert cause in run(line).failure()
    assert files_in(tmp_path) == before
