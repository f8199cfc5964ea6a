"""A bad archive is refused with its cause, and leaves the site as it was."""

import hashlib
import io
import json
import pickle

import pytest
from django.core.files.storage import default_storage

from annotation.core import blobs
from annotation.jobs.progress import Progress
from annotation.models import Project, Scene
from pipeline.errors import InputError
from pipeline.reporting import Chart, Row, Table, to_json
from saliency_web.archive.importing import import_project
from tests.support.archives import (
    exported,
    members_of,
    packed,
    rows_in,
    send,
    with_manifest,
    with_rows,
)
from tests.support.rooms import NAMES, zipped


@pytest.fixture
def project(make_project):
    project = make_project(NAMES[:1])
    project.run("centre-prior")
    return project


def test_what_is_no_sound_archive_is_refused_at_once(project):
    archive = exported(project.api, project.id)
    members = members_of(archive)
    picture = f"files/{Scene.objects.get().rgb}"
    flipped = bytearray(archive)
    flipped[archive.index(members[picture]) + 500] ^= 1
    migrations = json.loads(members["manifest.json"])["migrations"]
    without_scenes = {k: v for k, v in members.items() if "annotation.Scene" not in k}
    causes = [
        (b"name,group\n", "not a Saliency Web project archive: it is no ZIP"),
        (zipped(project.folder), "not a Saliency Web project archive: it has no manifest"),
        (packed({"manifest.json": "[1]"}), "not a Saliency Web project archive"),
        (packed(with_manifest(members, format="Saliency Web backup")), "the command restore"),
        (archive[:-2000], "damaged: its end is missing"),
        (archive[2000:], "damaged"),
        (bytes(flipped), f"damaged: {picture} is changed or cut short"),
        (packed(members | {picture: b"another"}), f"{picture} is not the file that its name says"),
        (packed(without_scenes), "damaged: it lacks tables/annotation.Scene.jsonl"),
        (packed(members | {"files/../secret-key": b"x"}), "'../secret-key' is no stored file"),
        (packed(with_manifest(members, version=2)), "newer Saliency Web"),
        (packed(with_manifest(members, migrations=[*migrations, "annotation.0999_x"])), "newer"),
        (packed(with_manifest(members, migrations=None)), "gives no version"),
    ]
    for content, cause in causes:
        assert cause in send(project.api, content, 400)["detail"]
    assert Project.objects.count() == 1


def changed(members, label, **fields):
    return with_rows(members, label, [row | fields for row in rows_in(members, label)])


@pytest.mark.slow
def test_rows_that_do_not_fit_or_reach_outside_are_refused(project, make_project):
    members = members_of(exported(project.api, project.id))
    other = make_project(NAMES[1:2], username="other")
    theirs = Scene.objects.get(project=other.id)
    causes = [
        (changed(members, "annotation.Scene", rgb=theirs.rgb), f"lacks the file '{theirs.rgb}'"),
        (changed(members, "annotation.Scene", depth="../secret-key"), "lacks the file '../secret"),
        (changed(members, "evaluation.SaliencyMap", scene_id=theirs.pk), "one that is missing"),
        (changed(members, "annotation.Scene", width="wide"), "row 1 of tables/annotation.Scene"),
        (changed(members, "annotation.GroundTruth", marking_ids=7), "annotation.GroundTruth"),
        (changed(members, "evaluation.Run", parameters=7), "a run cannot be read"),
        (with_rows(members, "evaluation.Score", []), "has 0 rows, not 1"),
    ]
    for tampered, cause in causes:
        with pytest.raises(InputError, match="This project archive is damaged") as refusal:
            import_project(Progress(), project.api.user, io.BytesIO(packed(tampered)))
        assert cause in str(refusal.value)
    assert (Project.objects.count(), Scene.objects.count()) == (2, 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    "item",
    [
        Chart(key="a", title="", spec={"layer": [{"data": {"url": "rows.csv"}}]}),
        Table(key="a", title="", columns=[], rows=[Row("ft", [], link="/account/")]),
    ],
)
def test_a_snapshot_loads_and_links_to_nothing(project, item):
    Project.objects.get().snapshots.create(sections=[["", [to_json(item)]]], scene_scores=b"")
    with pytest.raises(InputError, match="a snapshot refers to something outside it"):
        import_project(Progress(), project.api.user, io.BytesIO(exported(project.api, project.id)))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_nothing_in_an_archive_is_unpickled(project, tmp_path):
    trap = pickle.dumps(Trap(tmp_path / "sprung"))
    digest = hashlib.sha256(trap).hexdigest()
    name = f"{digest[:2]}/{digest[2:]}.npz"
    members = changed(members_of(exported(project.api, project.id)), "annotation.Scene", depth=name)
    memo = {"id": 1, "project_id": project.id, "slot": "", "key": "", "made": "2026-01-01T00:00Z"}
    members = with_rows(members, "evaluation.Memo", [memo | {"value": "gARLAS4="}])
    rows = json.loads(members["manifest.json"])["rows"] | {"evaluation.Memo": 1}
    archive = packed(with_manifest(members, rows=rows) | {f"files/{name}": trap})
    copy = import_project(Progress(), project.api.user, io.BytesIO(archive))
    assert not copy.memos.exists()
    with pytest.raises(ValueError, match="pickle"):
        copy.scenes.get().load_frame()
    assert not (tmp_path / "sprung").exists()


def test_a_site_with_a_damaged_file_writes_no_archive(project):
    name = blobs.store(b"whole", "png")
    Scene.objects.update(thumbnail=name)
    default_storage.save(name, io.BytesIO(b"rotten"))
    with pytest.raises(InputError, match=f"{name} is missing or damaged"):
        exported(project.api, project.id)
