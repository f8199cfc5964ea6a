"""A method that remembers the scenes it saw shows whether any of them reaches a score."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from annotation.models import Scene
from evaluation.models import Run, SceneLandmarks, TrainedModel
from evaluation.results import matrix
from evaluation.results.statistics_cache import Cost, NotReady, StatisticsCache
from evaluation.runs import overlap
from evaluation.runs.files import load_model, store_model
from pipeline.methods.method import Method
from pipeline.methods.model import Model
from pipeline.methods.registry import METHODS
from pipeline.overlap.fingerprint import fingerprint
from tests.support.rooms import NAMES, read_picture, write_rooms

ROOMS = {name: name.rsplit("-", 1)[0] for name in NAMES}
# Left, top, right and bottom, as shares of the picture.
CROP = (0.12, 0.05, 0.95, 0.9)


@pytest.fixture
def project(make_project):
    return make_project(NAMES, manifest=[(name, room, "") for name, room in ROOMS.items()])


@pytest.fixture
def ship(monkeypatch, tmp_path):
    def install(*scenes):
        path = tmp_path / f"shipped-{len(scenes)}.npz"
        Model({"seen": np.zeros(0)}, {"Trained on": "Nothing much"}, scenes).save(path)
        method = Method(
            "memo", "Memo", "", "", "tests.support.leak_detecting_method", default_model=path
        )
        monkeypatch.setitem(METHODS, "memo", method)

    install()
    return install


def absences(project, run):
    return {m["name"]: m["absence"] for m in project.api.get(f"runs/{run}/maps") if m["absence"]}


def test_cross_validation_is_one_row_of_maps_from_models_that_never_saw_the_group(project, ship):
    (run,) = project.run("memo", training={"folds": 4})
    assert absences(project, run) == {}
    assert project.board()["by_name"]["memo (4-fold)"]["auc"]["n"] == 12
    models = project.api.get(f"runs/{run}")["trained_models"]
    assert [len(model["groups"]) for model in models] == [3, 3, 3, 3]
    assert len({tuple(model["groups"]) for model in models}) == 4
    assert "Model card, fold 4" in project.api.page(f"/runs/{run}/")


@pytest.mark.slow
def test_a_fixed_split_is_not_scored_on_the_groups_that_it_learnt_from(project, ship):
    chosen = [project.scenes["bedroom-1"], project.scenes["office-2"]]
    (run,) = project.run("memo", training={"scheme": "split", "scene_ids": chosen})
    project.run("ft")
    seen = [name for name, room in ROOMS.items() if room in ("bedroom", "office")]
    assert absences(project, run) == dict.fromkeys(seen, "was trained on the same group")
    assert [scores["auc"]["n"] for scores in project.board()["by_name"].values()] == [6, 6]


@pytest.mark.slow
def test_the_seed_chooses_the_split(project, ship):
    runs = [
        project.run("memo", training={"scheme": "split", "seed": seed})[0] for seed in (0, 0, 1, 2)
    ]
    assert runs[0] == runs[1]
    assert len({tuple(absences(project, run)) for run in runs}) > 1


def test_a_training_scene_is_known_again_under_another_name(project, ship, tmp_path):
    chosen = [project.scenes["bedroom-1"], project.scenes["office-2"]]
    (run,) = project.run("memo", training={"scheme": "split", "scene_ids": chosen})
    copy = write_rooms(tmp_path / "copy", ["bedroom-1"])
    for path in copy.rglob("*.png"):
        path.rename(path.with_stem("a-new-name"))
    project.import_folder(copy)
    assert absences(project, run)["a-new-name"] == "was trained on the same group"


def import_crop(project, folder, picture, name="cropped"):
    (folder / "rgb").mkdir(parents=True)
    with Image.open(picture) as whole:
        box = [round(side * share) for side, share in zip(whole.size * 2, CROP, strict=True)]
        whole.crop(box).save(folder / "rgb" / f"{name}.jpg", quality=85)
    project.import_folder(folder)


def test_a_crop_is_known_even_after_its_training_scene_was_deleted(project, ship, tmp_path):
    chosen = [project.scenes["bedroom-1"], project.scenes["office-2"]]
    (run,) = project.run("memo", training={"scheme": "split", "scene_ids": chosen})
    Scene.objects.filter(name="bedroom-1").delete()
    import_crop(project, tmp_path / "crop", project.folder / "rgb" / "bedroom-1.png")
    assert absences(project, run)["cropped"] == "was trained on the same group"


def test_scenes_and_models_that_were_stored_without_landmarks_are_checked_too(
    project, ship, tmp_path, monkeypatch
):
    import_crop(project, tmp_path / "crop", project.folder / "rgb" / "bedroom-1.png")
    chosen = [project.scenes["bedroom-1"], project.scenes["office-2"]]
    (pk,) = project.run("memo", training={"scheme": "split", "scene_ids": chosen})
    old_model = replace(load_model(TrainedModel.objects.get().file), landmarks=())
    TrainedModel.objects.update(file=store_model(old_model))
    SceneLandmarks.objects.all().delete()
    overlap._seen_cache.cache_clear()

    # A large project's pages show no score until a worker has looked.
    monkeypatch.setattr(matrix, "FEW_NEW_SCENES", 5)
    run = Run.objects.get(pk=pk)
    with pytest.raises(NotReady):
        matrix.ResultMatrix(StatisticsCache(run.project, Cost.QUICK), [run])
    assert matrix.ResultMatrix(StatisticsCache(run.project), [run], can_wait=False).counts(run) == {
        "waiting": 13
    }
    assert matrix.ResultMatrix(StatisticsCache(run.project), [run]).counts(run)["seen"] == 7
    assert SceneLandmarks.objects.count() == 13
    assert absences(project, pk)["cropped"] == "was trained on the same group"


def test_lost_files_leave_the_check_to_what_remains(project, ship):
    chosen = [project.scenes["bedroom-1"], project.scenes["office-2"]]
    (run,) = project.run("memo", training={"scheme": "split", "scene_ids": chosen})
    TrainedModel.objects.update(file=f"00/{'0' * 62}.npz", groups=[])
    Scene.objects.update(thumbnail=f"00/{'0' * 62}.jpg")
    SceneLandmarks.objects.all().delete()
    assert list(absences(project, run).values()).count("was trained on the same group") == 6


@pytest.mark.slow
def test_a_model_trained_here_is_not_scored_on_what_its_method_was_tuned_on(
    project, ship, monkeypatch
):
    tuned_on = fingerprint(read_picture(project.folder / "rgb" / "office-1.png"))
    ship(tuned_on)
    (earlier,) = project.run("memo", training={"folds": 4})
    assert absences(project, earlier) == {}
    monkeypatch.setitem(METHODS, "memo", replace(METHODS["memo"], is_tuned_on_shipped_scenes=True))
    (run,) = project.run("memo", training={"folds": 2})
    assert all(tuned_on in model.fingerprints for model in TrainedModel.objects.filter(run=run))
    for each in (earlier, run):
        assert list(absences(project, each)) == ["office-1", "office-2", "office-3"]
    assert all(METHODS[name].tuning_scenes for name in ("fusion-rc", "volume-only"))


def test_a_shipped_model_makes_no_map_of_a_cropped_nyu_frame(make_project, real_data, tmp_path):
    project = make_project(NAMES[:1], username="small")
    import_crop(project, tmp_path / "crop", real_data / "nyu" / "rgb" / "0001.jpg")
    (run,) = project.run("volume-only")
    assert absences(project, run) == {"cropped": "was trained on the same group"}
    assert "official test split" in project.api.page(f"/runs/{run}/")


def test_regrouping_withdraws_maps_that_would_now_leak(project, ship):
    (run,) = project.run("memo", training={"folds": 4})
    for scene in Scene.objects.filter(group="office"):
        project.api.patch(f"scenes/{scene.pk}", group="bedroom")
    assert {ROOMS[name] for name in absences(project, run)} == {"bedroom", "office"}


def test_a_shipped_model_is_not_scored_on_its_own_training_rooms(project, ship):
    ship(fingerprint(read_picture(project.folder / "rgb" / "office-1.png")))
    (run,) = project.run("memo")
    assert list(absences(project, run)) == ["office-1", "office-2", "office-3"]
    assert "Nothing much" in project.api.page(f"/runs/{run}/")


def test_too_few_groups_are_explained(make_project, ship):
    project = make_project(NAMES[:2], username="small")
    refusal = project.api.post(f"{project.at}/runs", 400, methods=["memo"], training={})
    assert "at least 3 groups" in refusal["detail"]


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fusion-rc", "volume-only"])
def test_the_papers_methods_train_from_the_site(project, method):
    (run,) = project.run(method, training={"folds": 2})
    scores = project.board()["by_name"][f"{method} (2-fold)"]
    assert scores["auc"]["n"] == 12
    assert "Model card, fold 2" in project.api.page(f"/runs/{run}/")


@pytest.mark.slow
def test_the_no_depth_control_has_the_same_folds_when_a_scene_lacks_depth(make_project, tmp_path):
    project = make_project(NAMES[:5], username="small")
    project.import_folder(write_rooms(tmp_path / "flat", NAMES[5:6], parts=("rgb", "gt")))
    runs = [
        project.run(
            "fusion-rc", parameters={"fusion-rc": {"inputs": inputs}}, training={"folds": 2}
        )[0]
        for inputs in ("all", "no-depth")
    ]
    full, control = (
        [m["groups"] for m in project.api.get(f"runs/{r}")["trained_models"]] for r in runs
    )
    assert full == control
    assert sum(map(len, full)) == 5
