import gc
import tracemalloc

import numpy as np
import pytest
from django.core.management import call_command

from annotation.core import blobs
from annotation.jobs.progress import Progress
from annotation.models import (
    GroundTruth,
    Job,
    Marking,
    Participant,
    Project,
    Scene,
    Stimulus,
    Study,
)
from evaluation.models import Run, SaliencyMap, Score, Snapshot
from pipeline.errors import InputError
from pipeline.methods import checkpoints
from pipeline.methods.method import Checkpoint, Method
from pipeline.methods.registry import METHODS
from saliency_web.archive import contents, importing
from saliency_web.archive.exporting import export_project
from saliency_web.storage.zip_files import save_whole
from tests.support.archives import (
    differences,
    exported,
    import_job,
    imported,
    members_of,
    rows_in,
    send,
)
from tests.support.client import Api, ParticipantClient, finish_jobs
from tests.support.description import describe, reports
from tests.support.rooms import NAMES, box, write_rooms
from tests.support.sample_project import sample_project

REPORTS = ("everything", "scene-scores", "papers", "attention")
# Written with ids: what they mean is compared through the API.
RENUMBERED = {"id", "marking_ids", "agreement", "key", "training", "recipe"}


def without_ids(archive):
    members = members_of(archive)
    return {
        label: [
            {k: v for k, v in row.items() if k not in RENUMBERED and not k.endswith("_id")}
            for row in rows_in(members, label)
        ]
        for label in contents.CARRIED
    }


@pytest.mark.slow
def test_a_project_beside_itself_has_the_same_answers_and_figures(db, memo, tmp_path):
    project = sample_project("owner", tmp_path, trained=memo, staged=None)
    told, archive = (
        describe(project.api, project.id),
        exported(project.api, project.id, identities=True),
    )
    assert told["boards"][1]["rows"][0]["figures"]["auc"]["low"] > 0
    assert any("mos" in row["figures"] for row in told["boards"][1]["rows"])
    guest = Api("guest")
    copy = imported(guest, archive)
    assert not GroundTruth.objects.filter(mask="").exists(), "nothing has to be drawn again"
    again = exported(guest, copy, identities=True)
    assert without_ids(again) == without_ids(archive)
    for found, expected in (
        (reports(guest, copy, *REPORTS), reports(project.api, project.id, *REPORTS)),
        (describe(guest, copy), told),
    ):
        assert found == expected, differences(found, expected)
    assert [member["username"] for member in guest.get(f"projects/{copy}/members")] == ["guest"]

    # Asking for the same training finds the run again, so its plan names the copy's rows.
    study = Study.objects.get(project=copy, kind="marking")
    plan = {"scheme": "split", "truth": str(study.pk)}
    (run,) = guest.post(f"projects/{copy}/runs", methods=[memo], training=plan)
    assert run["label"] == "memo (fixed split)"
    folds = Run.objects.get(project=copy, label="memo (2-fold)").training["masks"]
    named = Scene.objects.filter(pk__in=map(int, folds))
    assert (len(folds), [scene.project_id for scene in named]) == (6, [copy] * 5)

    # Neither shares a row with the other.
    guest.delete(f"runs/{Run.objects.get(project=copy, label='theirs').pk}")
    guest.delete(f"participants/{study.participants.first().pk}")
    assert describe(project.api, project.id) == told


@pytest.mark.slow
def test_stimuli_keep_the_order_of_their_random_ids(project):
    project.study("rating", run_ids=project.run("ft", "lc"))
    copy = imported(project.api, exported(project.api, project.id))
    shown = Stimulus.objects.order_by("id").values_list("scene__name", "condition", "role")
    assert list(shown.filter(study__project=copy)) == list(shown.filter(study__project=project.id))
    assert shown.count() == 2 * 3 * 6


def test_an_archive_holds_no_account_and_no_way_into_the_old_site(project):
    study, _ = project.study("marking", open_places=2)
    (person,) = map(ParticipantClient, project.api.post(f"studies/{study}/participants"))
    person.mark(person.scenes[0], box(1, 1, 50, 50))
    project.api.patch(project.at, name="Rooms")
    public = "5ec2e7" * 5
    Snapshot.objects.create(
        project_id=project.id, public_token=public, sections=[], scene_scores=b"1"
    )
    archive = exported(project.api, project.id)
    everything = b"".join(members_of(archive).values())
    for secret in (person.token, Study.objects.get().open_token, public, "owner"):
        assert secret.encode() not in everything
    copy = imported(project.api, archive)
    assert Snapshot.objects.get(project=copy).public_token == ""
    twin = Participant.objects.get(study__project=copy)
    assert (twin.held, twin.held_until) == ([], None)
    # With their new link, they go on where they stopped.
    assert len(ParticipantClient({"link": twin.get_absolute_url()}).scenes) == 2


def test_only_researchers_export(project):
    reader = Api("reader")
    project.api.post(f"{project.at}/members", username="reader", role="reader")
    reader.get(f"{project.at}/archive", 403)
    Api("admin").get(f"{project.at}/archive", 404)
    assert "Download the archive" in project.api.page(f"/{project.at}/settings/")
    assert "Download the archive" not in reader.page(f"/{project.at}/settings/")


@pytest.mark.slow
@pytest.mark.parametrize("lacking", ["checkpoint", "plug-in"])
def test_a_run_that_this_site_cannot_make_keeps_its_figures(
    project, monkeypatch, tmp_path, lacking
):
    needs = {"checkpoint": Checkpoint("", "")} if lacking == "checkpoint" else {"package": "net 1"}
    monkeypatch.setitem(METHODS, "net", Method("net", "", "", "", METHODS["ft"].module, **needs))
    monkeypatch.setitem(checkpoints.PARTS, "net", ("net.pth",))
    monkeypatch.setattr(checkpoints, "part_digest", lambda *_: "trained")
    project.run("net")
    figures, archive = project.board()["by_name"], exported(project.api, project.id)
    assert figures["net"]["auc"]["n"] == 3
    monkeypatch.setattr(checkpoints, "part_digest", lambda *_: "")
    if lacking == "plug-in":
        monkeypatch.delitem(METHODS, "net")
    for _ in range(2):  # also when it is passed on
        project.id = imported(project.api, archive)
        project.at = f"projects/{project.id}"
        assert project.board()["by_name"] == figures
        archive = exported(project.api, project.id)
    project.import_folder(write_rooms(tmp_path / "more", NAMES[3:4]))
    assert list(project.board()["masks"]["coverage"]["left_out"].values()) == [[NAMES[3]]]
    assert not Job.objects.filter(state="failed").exists()


def test_work_that_was_waiting_is_done_on_the_new_site(project, memo):
    project.api.post(f"{project.at}/runs", methods=[memo], training={"folds": 3})
    project.api.post(f"{project.at}/runs", methods=["ft"])
    copy = imported(project.api, exported(project.api, project.id))
    assert not SaliencyMap.objects.exists()
    told, original = describe(project.api, copy), describe(project.api, project.id)
    assert len(told["boards"][0]["rows"]) == 2
    for board in told["boards"] + original["boards"]:
        for row in board["rows"]:  # each site timed its own maps
            del row["seconds"]
    assert told == original, differences(told, original)


def test_a_rating_study_must_have_its_summaries_first(project):
    project.api.post(f"{project.at}/rating-studies", name="Ratings", run_ids=project.run("ft"))
    assert "summaries of Ratings" in project.api.get(f"{project.at}/archive", 400)["detail"]


@pytest.mark.slow
def test_nothing_shows_before_the_end_and_a_failure_leaves_nothing(project, monkeypatch):
    _, (person, *_) = project.study("marking")
    person.mark(person.scenes[0], box(1, 1, 50, 50))
    copy = send(project.api, exported(project.api, project.id))["id"]

    def fail(project):
        raise OSError("No space left on device")

    def copy_rows(*arguments, real=importing._copy_rows):
        real(*arguments)
        assert Marking.objects.count() == 2
        assert len(project.api.get("projects")) == 2
        assert project.api.get(f"projects/{copy}/scenes") == []

    with monkeypatch.context() as patched:
        patched.setattr(importing, "_copy_rows", copy_rows)
        patched.setattr(importing, "catch_up", fail)
        job = import_job(project.api, copy)
    assert job["state"] == "failed"
    assert "space" in job["message"] or "full" in job["message"]
    assert (Project.objects.count(), Scene.objects.count(), Marking.objects.count()) == (2, 3, 1)
    project.api.post(f"jobs/{job['id']}/retry")
    finish_jobs()
    # As if the worker had died just after the project changed hands.
    Job.objects.filter(pk=job["id"]).update(state="queued")
    finish_jobs()
    assert project.api.get(f"jobs/{job['id']}")["state"] == "done"
    assert (Project.objects.count(), Scene.objects.count(), Marking.objects.count()) == (2, 6, 2)


def test_a_project_that_was_filled_meanwhile_is_left_alone(project):
    copy = send(project.api, exported(project.api, project.id))["id"]
    project.api.post(f"projects/{copy}/marking-studies", name="Mine")
    assert "no longer empty" in import_job(project.api, copy)["message"]
    assert Scene.objects.count() == 3


def test_the_commands_name_a_project_and_overwrite_nothing(project, tmp_path, capsys):
    project.api.patch(project.at, name="Räume / 2")
    call_command("export_project", "Räume / 2", str(tmp_path))
    (file,) = tmp_path.glob("räume-2-*.zip")
    assert capsys.readouterr().out.strip() == str(file)
    with pytest.raises(InputError, match="exists already"):
        call_command("export_project", str(project.id), str(file))
    call_command("import_project", str(file), "--user", "owner")
    assert [row["name"] for row in project.api.get("projects")] == ["Räume / 2"] * 2
    with pytest.raises(InputError, match=f"several projects are named .* {project.id} "):
        call_command("export_project", "Räume / 2")
    with pytest.raises(InputError, match="no project is named 'Other'"):
        call_command("export_project", "Other")


@pytest.mark.long
def test_neither_way_holds_a_table_or_all_files_at_once(project, tmp_path):
    random, scene = np.random.default_rng(0), Scene.objects.first()
    files = [blobs.store(random.bytes(10**6), "png") for _ in range(40)]
    scene.findings.create(key="large", value=files)
    curves = random.bytes(12_288)
    Score.objects.bulk_create(
        Score(scene=scene, protocol=str(n), values={}, curves=curves) for n in range(2500)
    )
    # The more objects earlier tests left, the longer Python lets garbage lie.
    gc.freeze()
    gc.collect()
    tracemalloc.start()
    try:
        save_whole(export_project(Progress(), scene.project), tmp_path / "large.zip")
        with (tmp_path / "large.zip").open("rb") as file:
            copy = importing.import_project(Progress(), project.api.user, file)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        gc.unfreeze()
    assert Score.objects.filter(scene__project=copy, curves=curves).count() == 2500
    assert peak < 25 * 10**6, "the files take 40 MB, and the table 30 MB"
