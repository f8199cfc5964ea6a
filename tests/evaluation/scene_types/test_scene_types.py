import numpy as np
import pytest

from evaluation.models import Finding, Memo
from pipeline import isolation
from pipeline.errors import InputError
from pipeline.scene_types import CLASSIFIERS, bag_of_words, shown_patches
from pipeline.scene_types.nyu_types import CLASSIFIER
from tests.pipeline.scene_files import object_mask, write
from tests.support.client import finish_jobs
from tests.support.reports import cells, download, report_items
from tests.support.rooms import NAMES, read_picture, write_rooms

TYPED = [(name, "", name.rsplit("-", 1)[0]) for name in NAMES[:6]]
COLUMN = "accuracy_bag_of_words"


@pytest.fixture(autouse=True)
def only_the_light_classifier(monkeypatch):
    for name in CLASSIFIERS.keys() - {"bag-of-words"}:
        monkeypatch.delitem(CLASSIFIERS, name)


def classify(project):
    project.api.post(f"{project.at}/papers/meena-table-6")
    finish_jobs()


def replace_describe(monkeypatch, function):
    """The classifier then runs in this process, since a patch does not reach a child."""
    monkeypatch.setattr(isolation, "call", lambda called, *arguments, **_: called(*arguments))
    monkeypatch.setattr(bag_of_words, "describe", function)


@pytest.mark.slow
def test_scenes_with_types_get_a_column_a_reference_row_and_a_confusion_matrix(make_project):
    project = make_project(NAMES[:7], manifest=TYPED)
    (run,) = project.run("centre-prior")
    classify(project)
    board = project.board()
    (classified,) = board["types"]
    assert classified["coverage"]["left_out"] == {"No scene type": [NAMES[6]]}
    for found in (classified["whole"], classified["runs"]["centre-prior"]):
        confusion = found["confusion"]
        assert [sum(row.values()) for row in confusion.values()] == [3, 3]
        right = sum(row.get(true, 0) for true, row in confusion.items())
        assert found["accuracy"]["value"] == pytest.approx(right / 6)
    scores = board["by_name"]["centre-prior"]
    summary = read_picture(
        project.api.get(project.api.get(f"runs/{run}/maps")[0]["picture"] + "summary/")
    )
    assert scores[COLUMN] == classified["runs"]["centre-prior"]["accuracy"]
    assert scores["kept"]["value"] == pytest.approx(summary.any(axis=2).mean(), abs=0.001)
    assert classified["whole"]["kept"]["value"] == 1
    table = project.api.get(f"{project.at}/papers/meena-table-6")
    assert [line["name"] for line in table["lines"]] == ["Whole picture", "centre-prior"]
    assert 'class="matrix"' in project.api.page(f"/{project.at}/scene-types/", run=run)


def test_no_prediction_comes_from_a_model_that_saw_the_group(make_project, monkeypatch, tmp_path):
    """This classifier knows its training scenes perfectly, and nothing else."""
    replace_describe(monkeypatch, lambda rgb: np.array(rgb.sum()))
    monkeypatch.setattr(
        bag_of_words,
        "fit",
        lambda seen, types, groups, seed: bag_of_words.Model(
            {"seen": np.array(seen), "types": np.array(types)}
        ),
    )
    monkeypatch.setattr(
        bag_of_words,
        "classify",
        lambda model, shown: [
            dict(zip(*model.arrays.values(), strict=True)).get(int(s), "unseen") for s in shown
        ],
    )
    project = make_project(NAMES[:6], manifest=TYPED)
    mask_alone = {"gt/bare.png": object_mask(), "scenes.csv": "name,scene_type\nbare,bedroom"}
    project.import_folder(write(tmp_path / "masks", mask_alone))
    classify(project)
    (classified,) = project.board()["types"]
    assert classified["coverage"]["left_out"] == {"No picture": ["bare"]}
    assert classified["whole"]["confusion"] == {
        "bedroom": {"unseen": 3},
        "dining-room": {"unseen": 3},
    }
    for name, scene_type in ((NAMES[0], "bedroom"), (NAMES[5], "dining-room")):
        scene = f"scenes/{project.scenes[name]}"
        project.api.patch(scene, tags=["dim"])
        (filtered,) = project.board(tag="dim")["types"]
        assert [true for true, row in filtered["whole"]["confusion"].items() if row] == [scene_type]
        project.api.patch(scene, tags=[])


@pytest.mark.slow
def test_a_changed_type_is_learnt_anew(make_project):
    project = make_project(NAMES[:6], manifest=TYPED)
    classify(project)
    project.api.patch(f"scenes/{project.scenes[NAMES[0]]}", scene_type="hall")
    assert project.board()["types"][0]["whole"] is None
    classify(project)
    assert "hall" in project.board()["types"][0]["whole"]["confusion"]


def test_a_classifier_without_weights_says_so_and_the_rest_carries_on(make_project, monkeypatch):
    def offline(rgb):
        raise InputError("the weights could not be downloaded")

    replace_describe(monkeypatch, offline)
    project = make_project(NAMES[:6], manifest=TYPED)
    project.run("ft")
    classify(project)
    assert "auc" in project.board()["by_name"]["ft"]
    assert "the weights could not be downloaded" in project.api.page(f"/{project.at}/")
    assert {job["state"] for job in project.api.get(f"{project.at}/jobs")} == {"done"}


def test_without_types_there_is_no_column(project):
    project.run("ft")
    assert project.board()["types"] == []
    refusal = project.api.post(f"{project.at}/papers/meena-table-6", 400)["detail"]
    assert "two or more types" in refusal


def test_scenes_are_classified_only_when_asked_for(make_project, monkeypatch):
    always_answer(monkeypatch, "bedroom")
    project = make_project(NAMES[:5], manifest=TYPED[:5])
    table = f"{project.at}/papers/meena-table-6"
    project.run("ft")
    assert not Finding.objects.exists()
    assert project.api.get(table)["lacks"] == "1 classifier"
    project.api.post(f"{project.at}/snapshots", name="Nothing to wait for")
    classify(project)
    assert project.api.get(table)["lacks"] == ""

    project.run("lc")
    by_name = project.board()["by_name"]
    assert (by_name["ft"][COLUMN]["value"], COLUMN in by_name["lc"]) == (3 / 5, False)
    assert "for lc: not classified yet" in project.api.page(f"/{project.at}/", columns=COLUMN)
    assert project.api.get(table)["lacks"] == "1 classifier"


@pytest.mark.slow
def test_a_run_with_no_map_of_a_typed_scene_does_not_empty_the_column(make_project, tmp_path):
    project = make_project(NAMES[:6], parts=["rgb"], manifest=TYPED)
    project.import_folder(write_rooms(tmp_path / "untyped", NAMES[6:7]))
    project.run("ft", "nearness")
    classify(project)
    assert {name: COLUMN in found for name, found in project.board()["by_name"].items()} == {
        "ft": True,
        "nearness": False,
    }


def always_answer(monkeypatch, scene_type):
    replace_describe(monkeypatch, lambda rgb: np.zeros(1))
    monkeypatch.setattr(bag_of_words, "fit", lambda *_: bag_of_words.Model({}))
    monkeypatch.setattr(bag_of_words, "classify", lambda model, shown: [scene_type] * len(shown))


def test_table_6_keeps_the_papers_protocol_in_rows_of_its_own(make_project, monkeypatch):
    """The paper's classifier always says bedroom, and the other dining room."""
    always_answer(monkeypatch, "bedroom")
    monkeypatch.setitem(CLASSIFIERS, CLASSIFIER.name, CLASSIFIER)
    monkeypatch.setattr(shown_patches, "describe", lambda rgb: np.eye(2)[0])
    monkeypatch.setattr(shown_patches, "describe_for_training", lambda rgb: np.eye(2))
    monkeypatch.setattr(
        shown_patches, "classify", lambda model, shown: ["dining-room"] * len(shown)
    )
    project = make_project(NAMES[:5], manifest=TYPED[:5])  # three bedrooms and two dining rooms
    project.run("centre-prior")
    classify(project)
    lines = project.api.get(f"{project.at}/papers/meena-table-6")["lines"]
    found = {line["name"]: [cell and cell["value"] for cell in line["cells"]] for line in lines}
    kept = found["centre-prior"][2]
    assert 0 < kept < 0.5
    assert found == {
        "Whole picture": [0.6, None, 1, 0.6],
        "centre-prior": [0.6, None, kept, 0.6],
        "Whole picture, trained on summaries too": [None, 0.4, 1, 0.6],
        "centre-prior, trained on summaries too": [None, 0.4, kept, 0.6],
    }


def accuracy_column(project):
    ranking = report_items(project, "ranking", columns=COLUMN)["ranking"]
    return next(column for column in ranking["columns"] if column["key"] == COLUMN)


def test_an_accuracy_that_is_only_the_share_of_bedrooms_is_shown_as_chance(
    make_project, monkeypatch
):
    always_answer(monkeypatch, "bedroom")
    project = make_project(NAMES[:5], manifest=TYPED[:5])  # three bedrooms and two dining rooms
    project.run("ft", "centre-prior")
    classify(project)
    assert project.board()["types"][0]["chance"] == 3 / 5
    found = report_items(project, "everything", sort=COLUMN)
    assert [row["Chance accuracy"] for row in cells(found["ranking"]).values()] == [3 / 5] * 2
    assert rb"\textbf{0.600}" not in download(project, "ranking", "ranking.tex", all="true")
    assert "is above chance" in found["verdict"]["text"]
    chance = "Chance is 0.600: always answering “bedroom” is right for 3 of 5 scenes."
    assert chance in found["protocol"]["text"]
    for page in ("", "scene-types/", "papers/"):
        assert chance in project.api.page(f"/{project.at}/{page}", columns=COLUMN)


@pytest.mark.slow
def test_a_snapshot_waits_for_scene_accuracy_or_says_what_it_lacks(make_project, monkeypatch):
    always_answer(monkeypatch, "")
    project = make_project(NAMES[:6], manifest=TYPED)
    project.run("ft", "lc", "centre-prior")
    classify(project)
    for finding in Finding.objects.select_related("scene"):
        finding.value["type"] = finding.scene.scene_type
        finding.save()
    Memo.objects.all().delete()
    assert accuracy_column(project)["marks_best"]

    Finding.objects.order_by("id").last().delete()
    project.api.post(f"{project.at}/papers/meena-table-6")
    refusal = project.api.post(f"{project.at}/snapshots", 400, name="A")["detail"]
    assert "Scene accuracy is still being computed" in refusal
    assert 'name="may_lack"' in project.api.page(f"/{project.at}/publish/")
    snapshot = project.api.post(f"{project.at}/snapshots", name="A", may_lack=True)["id"]
    page = project.api.page(f"/snapshots/{snapshot}/")
    assert "for centre-prior: still being computed" in page
    assert f'data-metric="{COLUMN}" class="best"' not in page
    assert b"still being computed" in project.api.get(f"/api/v1/snapshots/{snapshot}/ranking.csv")
