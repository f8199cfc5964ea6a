"""Every deletion is refused, or counts what will go."""

import shutil

from annotation.models import Marking, Viewing
from tests.support.client import finish_jobs
from tests.support.rooms import NAMES, box
from tests.support.viewers import gaze_study


def delete(lab, path, query="", status=None):
    return lab.api.delete(f"/api/v1/{path}/{query}", status)


def dry_run(lab, path, status=None):
    return delete(lab, path, "?dry_run=true", status)


def import_masks(lab, tmp_path):
    """Two people's masks of the three rooms."""
    for person in ("ann", "bob"):
        shutil.copytree(lab.folder / "gt", tmp_path / "answers" / person)
    upload = lab.upload(tmp_path / "answers", "answers")
    lab.finished(lab.api.post(f"{upload}/answers"))
    assert lab.finished(lab.api.post(f"{upload}/answers/accept"))["state"] == "done"
    return f"marking-studies/{lab.api.get(f'{lab.at}/marking-studies')[0]['id']}"


def test_imported_answers_go_only_once_their_number_is_confirmed(lab, tmp_path):
    study = import_masks(lab, tmp_path)
    assert dry_run(lab, study)["summary"] == "This also deletes 2 participants and 6 answers."
    assert dry_run(lab, lab.at)["summary"] == (
        "This also deletes 3 scenes, 3 imported masks, 1 study, 2 participants and 6 answers."
    )
    for path in (study, lab.at):
        for stale in ("", "?answers=3", "?answers=7"):
            assert "6 answers" in delete(lab, path, stale, 400)["detail"]
    assert Marking.objects.count() == 6
    delete(lab, lab.at, dry_run(lab, lab.at)["confirmation"], 204)
    assert not Marking.objects.exists()


def test_imported_fixations_are_answers_too(lab):
    study = gaze_study(lab)
    count = Viewing.objects.count()
    for path in (f"gaze-studies/{study}", lab.at):
        assert dry_run(lab, path)["deletes"]["answers"] == count > 0
        delete(lab, path, status=400)
    assert Viewing.objects.count() == count


def test_no_confirmation_deletes_answers_given_on_the_site(lab):
    study, (person, *_) = lab.study("marking")
    scene = person.scenes[0]
    person.mark(scene, box(1, 1, 50, 50))
    for path in (f"marking-studies/{study}", lab.at):
        assert "holds 1 answer " in dry_run(lab, path, 400)["detail"]
        delete(lab, path, "?answers=1", 400)
    dry_run(lab, f"scenes/{scene}", 400)
    assert dry_run(lab, f"participants/{person.id}")["summary"] == "This also deletes 1 answer."
    assert Marking.objects.count() == 1


def test_a_dry_run_counts_what_goes_with_an_upload_a_run_or_a_scene(lab):
    upload = lab.upload(lab.folder / "gt", "maps")
    assert dry_run(lab, upload)["deletes"] == {"files": 1}
    lab.finished(lab.api.post(f"{upload}/pairing"))
    run = f"runs/{lab.api.post(f'{upload}/accept', name='Theirs')['id']}"
    finish_jobs()
    assert dry_run(lab, run)["summary"] == "This also deletes 3 uploaded maps."
    scene = f"scenes/{lab.scenes[NAMES[0]]}"
    assert dry_run(lab, scene)["summary"] == "This also deletes 1 imported mask and 1 map."
    assert lab.api.get(run)
    assert lab.api.get(scene)
