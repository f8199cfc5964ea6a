import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

from pipeline.methods.desingh import FEATURE_STEPS, FUSIONS
from pipeline.methods.registry import METHODS
from pipeline.overlap.fingerprint import fingerprint
from tests.pipeline.box_rooms import box_room
from tests.pipeline.scene_files import write
from tools import report_fusion, train_fusion
from tools.nyu import nyu_scenes


def write_rooms(folder, seeds):
    """In NYU's layout, two scenes to a group. The box is of class 2, a bed."""
    for seed in seeds:
        frame, box = box_room(seed, (45, 60))
        depth, labels = (1000 * frame.depth).astype(np.uint16), (1 + box).astype(np.uint8)
        for part, picture in {
            "rgb": frame.rgb,
            "depth": depth,
            "labels": labels,
            "gt": box,
        }.items():
            (folder / part).mkdir(parents=True, exist_ok=True)
            Image.fromarray(picture).save(folder / part / f"{seed}.png")
    rows = "".join(f"{seed},g{seed // 2},bedroom\n" for seed in seeds)
    (folder / "scenes.csv").write_text(f"name,group,scene_type\n{rows}")
    names = enumerate(["wall", "bed", *set(train_fusion.FURNITURE) - {"bed"}], 1)
    (folder / "classes40.csv").write_text("id,name\n" + "".join(f"{n},{c}\n" for n, c in names))


@pytest.fixture
def data(tmp_path, monkeypatch):
    write_rooms(tmp_path / "nyu", range(4))
    write_rooms(tmp_path / "nyu-masks", range(10, 18))
    monkeypatch.setattr(sys, "argv", ["tool", str(tmp_path)])
    return tmp_path


@pytest.mark.slow
def test_rebuilt_models_record_their_scenes_and_are_not_scored_on_them(data, monkeypatch):
    """The stand-in for salient-object marks all but the box, so the two questions are opposed."""
    frames, masks, labelled = data / "nlpr" / "train", data / "masks", []
    rooms = {f"{seed // 2}_{seed}": box_room(seed, (45, 60)) for seed in range(20, 26)}
    for name, (frame, _) in rooms.items():
        depth = (1000 * frame.depth).astype(np.uint16)
        write(frames, {f"rgb/{name}.png": frame.rgb, f"depth/{name}_Depth.png": depth})
    write(masks, {"10_20.png": np.where(rooms["10_20"][1], 100, 200).astype(np.uint8)})

    def label(frame):
        labelled.append(next(n for n, (f, _) in rooms.items() if (f.rgb == frame.rgb).all()))
        return np.where(rooms[labelled[-1]][1], 100, 200).astype(np.uint8)

    monkeypatch.setitem(METHODS, "salient-object", SimpleNamespace(predict=label))
    moved = [
        replace(
            method,
            default_model=data / f"{method.name}.npz",
            other_models=(("defines", data / f"{method.name}-defines.npz"),),
        )
        for method in FUSIONS
    ]
    monkeypatch.setattr(train_fusion, "FUSIONS", moved)
    sys.argv += ["--masks", str(masks)]
    train_fusion.main()
    assert labelled == list(rooms)[1:]
    assert sorted(path.stem for path in masks.iterdir()) == list(rooms)
    seen = tuple(fingerprint(scene.frame().rgb) for scene in nyu_scenes(data / "nyu"))
    own = tuple(fingerprint(frame.rgb) for frame, _ in rooms.values())
    for method in moved:
        defines, attracts = method.shipped_model_for({"question": "defines"}), method.shipped_model
        assert (defines.scenes, len(defines.landmarks)) == (seen, len(seen))
        assert (attracts.scenes, len(attracts.landmarks)) == (own + seen, len(own))
        assert method.tuning_scenes == seen
        assert attracts.card["Counted as salient"].startswith("Model-labelled")
        assert attracts.card["Training groups"] == 3
        assert report_fusion.MaskedScenes(data / "nyu-masks").score(method, attracts).mean() < 0.2
        assert report_fusion.MaskedScenes(data / "nyu-masks").score(method).mean() > 0.8
        with pytest.raises(SystemExit, match="trained on some of the scenes"):
            report_fusion.MaskedScenes(data / "nyu").score(method)


def test_cross_validation_scores_no_scene_with_a_model_of_its_group(data):
    scenes = report_fusion.MaskedScenes(data / "nyu-masks")
    group_of = dict(zip(scenes.frames, scenes.groups, strict=True))

    class Memoriser:
        """Right about the groups that it has seen, and blank about others."""

        def sample(self, frame, *_):
            return group_of[frame]

        def fit(self, samples, groups, *_):
            assert (samples, len(samples)) == (groups, 6)
            return samples

        def predict(self, frame, _, seen):
            mask = scenes.masks[scenes.frames.index(frame)]
            return (mask & (group_of[frame] in seen)).astype(np.uint8)

    assert scenes.cross_validate(Memoriser(), "all").tolist() == [0.5] * 8


@pytest.mark.long
def test_the_report_has_every_row_and_scikit_learns_auc(data, capsys):
    report_fusion.main()
    lines = capsys.readouterr().out.splitlines()
    rows = {cells[0]: cells[1:] for cells in (line[2:-2].split(" | ") for line in lines)}
    assert {"ft", "lc", "hc", "sr", "rc", "depth3d", *dict(FEATURE_STEPS).values()} <= set(rows)
    for column, (name, given) in enumerate([("lc", {}), ("fusion-lc", {"question": "defines"})]):
        aucs = [
            roc_auc_score(scene.mask().ravel(), METHODS[name].predict(scene.frame(), given).ravel())
            for scene in nyu_scenes(data / "nyu-masks")
        ]
        assert rows["lc"][column].startswith(f"{np.mean(aucs):.3f} (")
