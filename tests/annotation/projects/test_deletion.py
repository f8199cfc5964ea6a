"""Every deletion is refused, or counts what will go."""

import shutil

from annotation.models import Marking, Viewing
from tests.support.client import finish_jobs
from tests.support.rooms import NAMES, box
from tests.support.viewers import gaze_study


def delete(project, path, query="", status=None):
    return project.api.delete(f"/api/v1/{path}/{query}", status)


def dry_run(project, path, status=None):
    return delete(project, path, "?dry_run=true", status)


def import_masks(project, tmp_path):
    """Two people's masks of the three rooms."""
    for person in ("ann", "bob"):
        shutil.copytree(project.folder / "gt", tmp_path / "answers" / person)
    upload = project.upload(tmp_path / "answers", "answers")
    project.finished(project.api.post(f"{upload}/answers"))
    assert project.finished(project.api.post(f"{upload}/answers/accept"))["state"] == "done"
    return f"marking-studies/{project.api.get(f'{project.at}/marking-studies')[0]['id']}"


def test_imported_answers_go_only_once_their_number_is_confirmed(project, tmp_path):
    study = import_masks(project, tmp_path)
    assert dry_run(project, study)["summary"] == "This also deletes 2 participants and 6 answers."
    assert dry_run(project, project.at)["summary"] == (
        "This also deletes 3 scenes, 3 imported masks, 1 study, 2 participants and 6 answers."
    )
    for path in (study, project.at):
        for stale in ("", "?answers=3", "?answers=7"):
            assert "6 answers" in delete(project, path, stale, 400)["detail"]
    assert Marking.objects.count() == 6
    delete(project, project.at, dry_run(project, project.at)["confirmation"], 204)
    assert not Marking.objects.exists()


def test_imported_fixations_are_answers_too(project):
    study = gaze_study(project)
    count = Viewing.objects.count()
    for path in (f"gaze-studies/{study}", project.at):
        assert dry_run(project, path)["deletes"]["answers"] == count > 0
        delete(project, path, status=400)
    assert Viewing.objects.count() == count


def test_no_confirmation_deletes_answers_given_on_the_site(project):
    study, (person, *_) = project.study("marking")
    scene = person.scenes[0]
    person.mark(scene, box(1, 1, 50, 50))
    for path in (f"marking-studies/{study}", project.at):
        assert "holds 1 answer " in dry_run(project, path, 400)["detail"]
        delete(project, path, "?answers=1", 400)
    dry_run(project, f"scenes/{scene}", 400)
    assert dry_run(project, f"participants/{person.id}")["summary"] == "This also deletes 1 answer."
    assert Marking.objects.count() == 1


def test_a_dry_run_counts_what_goes_with_an_upload_a_run_or_a_scene(project):
    upload = project.upload(project.folder / "gt", "maps")
    assert dry_run(project, upload)["deletes"] == {"files": 1}
    project.finished(project.api.post(f"{upload}/pairing"))
    run = f"runs/{project.api.post(f'{upload}/accept', name='Theirs')['id']}"
    finish_jobs()
    assert dry_run(project, run)["summary"] == "This also deletes 3 uploaded maps."
    scene = f"scenes/{project.scenes[NAMES[0]]}"
    assert dry_run(project, scene)["summary"] == "This also deletes 1 imported mask and 1 map."
    assert project.api.get(run)
    assert project.api.get(scene)
