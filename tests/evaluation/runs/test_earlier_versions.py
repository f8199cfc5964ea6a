"""Runs that release 0.2.0 made of volumetric-plus, whose first version can no longer be run."""

import hashlib
import json
from dataclasses import replace
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
from django.apps import apps
from django.db import connection

from annotation.core import blobs
from annotation.models import Project, Scene
from evaluation.models import Run, TrainedModel
from evaluation.receivers import catch_up
from evaluation.runs.configuration import _groups_seen
from evaluation.runs.files import store_model
from pipeline.methods.model import Model
from pipeline.methods.registry import METHODS
from tests.support.client import finish_jobs
from tests.support.reports import download
from tests.support.rooms import NAMES, write_rooms

PLUS, PARAMETERS = "volumetric-plus", {"mirror": True, "snap": True}
# What `sha256sum` prints of the volumetric-plus.npz in release 0.2.0.
SHIPPED = "01061d5d940a4efb8cc463b30493148f3aff3672f6e7999b050909a781f7a337"
MIGRATION = import_module("evaluation.migrations.0008_runs_of_first_volumetric_plus")


def test_the_shipped_model_begins_with_the_first_versions_training_scenes():
    """Stored runs of the first version count on that. The digest is of release 0.2.0's list."""
    first = " ".join(sorted(METHODS[PLUS].shipped_model.scenes[: MIGRATION.SCENES]))
    expected = "cd4cf5f98d33fbb45a7006fdbbcd2fdb848d3f284a9b83f0f18ab0004a7d39bb"
    assert hashlib.sha256(first.encode()).hexdigest() == expected


def store_maps(scenes, model):
    """Stores a map of each scene under the key that release 0.2.0 gave it."""
    parts = [[PLUS, 1, "", []], PARAMETERS, ["facebook/dinov2-small"], "", model]
    key = hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
    for scene in scenes:
        picture = blobs.store_picture(blobs.load_mask(scene.truths.get().mask) * np.uint8(255))
        scene.maps.create(content_key=scene.content_key, recipe=key, picture=picture, seconds=1)


@pytest.mark.slow
def test_they_keep_their_maps_scores_and_votes_and_never_reach_the_new_code(
    project, monkeypatch, tmp_path
):
    new = replace(METHODS[PLUS], version=2, module="tests.support.leak_detecting_method")
    monkeypatch.setitem(METHODS, PLUS, new)
    api, scenes = project.api, list(Scene.objects.all())
    fields = {"project_id": project.id, "method": PLUS, "parameters": PARAMETERS, "colour": 0}
    plan = {"scheme": "folds", "folds": 3, "seed": 0, "source": "imported", "masks": {}}
    shipped = Run.objects.create(label=PLUS, **fields)
    folds = Run.objects.create(label="adapted", training=plan, **fields)
    untrained = Run.objects.create(label="later", training=plan, is_cancelled=True, **fields)
    store_maps(scenes, SHIPPED)
    for scene in scenes:
        file = store_model(Model({}, {"Held out": scene.name}))
        groups = [other.group_key for other in scenes if other != scene]
        TrainedModel.objects.create(run=folds, file=file, card=[], fingerprints=[], groups=groups)
        store_maps([scene], file)
    MIGRATION.record_keys(apps, SimpleNamespace(connection=connection))
    assert api.get(f"runs/{untrained.pk}")["earlier_version"] is None

    catch_up(Project.objects.get())
    _, (viewer,) = project.study("rating", run_ids=[shipped.pk, folds.pk], viewers=1)
    for item in viewer.items:
        if item["step"] == "votes":
            viewer.vote(item["id"], 4)
    project.import_folder(write_rooms(tmp_path / "more", NAMES[3:4]))
    for run in (shipped, folds):
        api.post(f"runs/{run.pk}/retry")
        api.post(f"runs/{run.pk}/scenes/{scenes[0].pk}/stages", 400)
        finish_jobs()
        scores = project.board()["by_name"][run.label]
        assert (scores["mae"]["value"], scores["mae"]["n"], scores["mos"]["value"]) == (0, 3, 4)
        absences = [found["absence"] for found in api.get(f"runs/{run.pk}/maps")]
        assert sorted(absences) == ["", "", "", "was run on other scenes only"]
        assert "by version 1 of volumetric-plus" in api.page(f"/runs/{run.pk}/")
    assert b"volumetric-plus v1" in download(project, "protocol", "provenance.csv")
    (again,) = api.post(f"{project.at}/runs", methods=[PLUS])
    assert (again["label"], again["earlier_version"]) == (f"{PLUS} #2", None)

    # Only the second version has learnt from ECSSD, whose pictures end its record.
    like_ecssd = [Scene(pk=10**6, name="a", fingerprint=new.shipped_model.scenes[-1])]
    runs = Run.objects.get(pk=shipped.pk), Run.objects.get(pk=again["id"])
    assert [bool(_groups_seen(run, like_ecssd)[0]) for run in runs] == [False, True]
