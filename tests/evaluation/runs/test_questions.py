"""The site says which question a trained method answers, and when the ground truth differs."""

import hashlib
import json
import re
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
from django.apps import apps
from django.db import connection

from annotation.core import blobs
from annotation.models import Scene
from evaluation.models import Run, SaliencyMap
from pipeline.methods.method import ATTRACTS, DEFINES, QUESTIONS, Method, Parameter
from pipeline.methods.model import Model
from pipeline.methods.registry import METHODS
from pipeline.overlap.fingerprint import fingerprint
from pipeline.overlap.landmarks import landmarks_of
from tests.support.rooms import NAMES, ROOMS, read_picture

ASKS_ATTRACTS = "answers another question: “What attracts you in this scene?”"


@pytest.fixture
def two_models(monkeypatch, tmp_path):
    """Installs `memo`, which ships a model for each question, each trained on a room's crop."""
    for question, room in zip(QUESTIONS, NAMES, strict=False):
        rgb = read_picture(ROOMS / "rgb" / f"{room}.jpg")[30:450, 60:600]
        seen = (fingerprint(rgb),), (landmarks_of(rgb),)
        card = {"Made for": f"only {question}"}
        Model({"seen": np.zeros(0)}, card, *seen).save(tmp_path / f"{question}.npz")
    method = Method(
        *("memo", "Memo", "", "", "tests.support.leak_detecting_method"),
        parameters=(Parameter("question", ATTRACTS, "", choices=tuple(QUESTIONS)),),
        default_model=tmp_path / "attracts.npz",
        question=ATTRACTS,
        other_models=((DEFINES, tmp_path / "defines.npz"),),
    )
    monkeypatch.setitem(METHODS, "memo", method)


def part(page, start, end):
    """Returns the words of the page from `start` to the next `end`."""
    found = page[page.index(start) :]
    return " ".join(re.sub(r"<[^>]*>", " ", found[: found.index(end)]).split())


def in_dialog(project, name, dialog="new-runs"):
    page = project.api.page(f"/projects/{project.id}/runs/")
    return part(page[page.index(f'<dialog id="{dialog}"') :], f'value="{name}"', "</label>")


def on_methods_page(project, name):
    return part(project.api.page("/methods/"), f'id="{name}"', "</section>")


def test_the_api_gives_each_methods_questions(project):
    questions = {method["name"]: method["questions"] for method in project.api.get("methods")}
    assert questions["rc"] == questions["depth3d"] == []
    assert questions["fusion-rc"] == ["attracts", "defines"]
    for name in ("volume-only", "volumetric", "volumetric-plus"):
        assert questions[name] == ["defines"]
    for name in ("d3net", "bianet", "c2dfnet", "mirv"):
        assert questions[name] == ["attracts"]
    assert all(questions[m.name] for m in METHODS.values() if m.default_model or m.checkpoint)


def test_the_pages_point_out_a_study_that_asks_the_other_question(project, make_project):
    stranger = make_project(username="stranger")
    stranger.study("marking", name="Theirs", question=ATTRACTS)
    project.study("marking", name="Own words", own_question="What would you pick up?")
    for text in (in_dialog(project, "volume-only"), on_methods_page(project, "volume-only")):
        assert "“What defines this scene?”" in text
        assert "another question" not in text

    project.study("marking", name="Desks <b>", question=ATTRACTS)
    assert f"“Desks &lt;b&gt;” {ASKS_ATTRACTS}" in in_dialog(project, "volume-only")
    assert f"“owner&#x27;s project” {ASKS_ATTRACTS}" in on_methods_page(project, "volume-only")
    assert "stranger" not in project.api.page("/methods/")
    for text in (in_dialog(project, "d3net"), on_methods_page(project, "d3net")):
        assert "“What attracts you in this scene?”" in text
        assert "another question" not in text
    assert "answer" not in in_dialog(project, "rc")
    assert "answer" not in in_dialog(project, "volume-only", "train")


def test_a_run_answers_its_models_question_or_that_of_the_ground_truth_it_learnt(
    project, two_models
):
    study, _ = project.study("marking", name="Desks", question=ATTRACTS)
    project.run("memo", "centre-prior")
    (other,) = project.run("memo", parameters={"memo": {"question": DEFINES}})
    for source in (str(study), "imported"):
        plan = {"scheme": "split", "seed": 0, "source": source, "masks": {}}
        Run.objects.create(
            project_id=project.id, method="volume-only", label=source, colour=0, training=plan
        )
    runs = project.api.get(f"{project.at}/runs")
    assert [run["question"] for run in runs] == [ATTRACTS, "", DEFINES, ATTRACTS, ""]
    assert {run["id"]: run["question_mismatch"] for run in runs if run["question_mismatch"]} == {
        other: f"The ground truth of “Desks” {ASKS_ATTRACTS}"
    }
    page = project.api.page(f"/runs/{other}/")
    assert ASKS_ATTRACTS in page
    assert "only defines" in page


def test_each_shipped_model_is_kept_from_its_own_training_scenes(project, two_models):
    for question, room in zip(QUESTIONS, NAMES, strict=False):
        (run,) = project.run("memo", parameters={"memo": {"question": question}})
        maps = project.api.get(f"runs/{run}/maps")
        assert [found["name"] for found in maps if found["absence"]] == [room]


def test_the_question_of_a_model_that_is_trained_here_is_not_chosen(project, two_models):
    asked = {"methods": ["memo"], "training": {"folds": 3}}
    chosen = {"memo": {"question": DEFINES}}
    refusal = project.api.post(f"{project.at}/runs", 400, parameters=chosen, **asked)
    assert "answers the question of its ground truth" in refusal["detail"]
    (run,) = project.api.post(f"{project.at}/runs", **asked)
    assert (run["label"], run["parameters"]) == ("memo (3-fold)", {})
    page = project.api.page(f"/projects/{project.id}/runs/")
    assert page.count('name="parameters/memo/question"') == 1


def test_a_stored_fusion_run_keeps_its_model_and_its_maps(project):
    # The key that release 0.2.0 gave these maps, with what `sha256sum` prints of its model.
    model = "0bc27d9da05577970a0bd349ab4d51cec17b5ffba6ef76f4e0392db4ad785f21"
    parts = [["fusion-rc", 1, "", [["rc", 1], ["depth3d", 1]]], {"inputs": "all"}, [], "", model]
    key = hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
    for scene in Scene.objects.all():
        picture = blobs.store_picture(blobs.load_mask(scene.truths.get().mask) * np.uint8(255))
        scene.maps.create(content_key=scene.content_key, recipe=key, picture=picture, seconds=1)
    fields = {"project_id": project.id, "method": "fusion-rc", "parameters": {"inputs": "all"}}
    plan = {"scheme": "folds", "folds": 3, "seed": 0, "source": "imported", "masks": {}}
    shipped = Run.objects.create(label="fusion-rc", colour=0, **fields)
    own = Run.objects.create(label="own", colour=1, training=plan, is_cancelled=True, **fields)
    migration = import_module("evaluation.migrations.0009_fusion_runs_keep_their_question")
    migration.name_question(apps, SimpleNamespace(connection=connection))
    assert project.api.get(f"runs/{own.pk}")["parameters"] == {"inputs": "all"}
    assert project.api.get(f"runs/{shipped.pk}")["question"] == DEFINES

    assert project.run("fusion-rc", parameters={"fusion-rc": {"question": DEFINES}}) == [shipped.pk]
    assert project.board()["by_name"]["fusion-rc"]["mae"]["value"] == 0
    assert SaliencyMap.objects.count() == 3
    table = project.api.get(f"{project.at}/papers/desingh-table-3", training="shipped")
    assert f"as shipped for “{QUESTIONS[DEFINES]}”: fusion-rc" in json.dumps(
        table, ensure_ascii=False
    )
    (new,) = project.api.post(f"{project.at}/runs", methods=["fusion-rc"])
    assert (new["id"] != shipped.pk, new["question"]) == (True, ATTRACTS)


def test_a_papers_table_starts_the_shipped_model_for_its_ground_truths_question(project):
    study, _ = project.study("marking", question=DEFINES)
    project.api.post(f"{project.at}/papers/desingh-table-3", truth=str(study), training="shipped")
    assert Run.objects.get(method="fusion-rc").parameters["question"] == DEFINES
