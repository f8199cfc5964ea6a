import pytest

from annotation.models import Participant, Viewing
from tests.support.client import Api
from tests.support.rooms import NAMES
from tests.support.viewers import HEADER, gaze_study, pointer_study, send_fixations

A, B, _ = NAMES[:3]


def points(project, study):
    return [viewing["points"] for viewing in project.api.get(f"gaze-studies/{study}/viewings")]


def test_a_trackers_file_is_refused_mapped_previewed_and_accepted(project):
    # A 160x120 picture fits this screen nine times over, from x = 240.
    lines = ["Who\tMedia\tU\tV\tStart\tLength", f"=ann\t{A}.jpg\t1140\t450\t0,1\t0,25"]
    lines += [f"=ann\t{A}.jpg\t100\t450\t0,5\t0,25", "=ann\tcalibration\t5\t5\t1\t0,25"]
    lines += [f"bo\t{B}.jpg\t249\t18\t0\t0,3"]
    upload, job = send_fixations(project, {"eyes.tsv": lines})
    assert "say which of Who, Media" in job["message"]
    project.api.post(f"{upload}/fixations/accept", 400)
    assert '<option value="Media">' in project.api.page(f"/projects/{project.id}/attention/import/")
    columns = dict(zip(HEADER.split(","), lines[0].split("\t"), strict=True))
    screen = {"placement": "fit", "width": 1920, "height": 1080}
    project.finished(
        project.api.post(f"{upload}/fixations", columns=columns, screen=screen, time_unit="s")
    )
    preview = project.api.get(f"{upload}/fixations")
    assert preview["summary"].startswith("2 fixations of 2 participants on 2 scenes.")
    assert "Fixations off the picture, left out: 1" in preview["notes"]
    assert "calibration" in preview["notes"][-1]
    assert not Viewing.objects.exists()
    project.finished(project.api.post(f"{upload}/fixations/accept", name="ProjectClient"))
    (study,) = project.api.get(f"{project.at}/gaze-studies")
    assert points(project, study["id"]) == [[[100, 50, 100, 250]], [[1, 2, 0, 300]]]
    assert "off the picture" in project.api.page(study["page"])
    assert b"'=ann" in project.api.get(f"gaze-studies/{study['id']}/points", identities=True)
    assert project.api.get(f"{project.at}/uploads") == []


def test_each_participant_may_have_a_file(project):
    files = {f"{name}.csv": ["scene,x,y,onset,duration", f"{A},5,6,0,200"] for name in ("p1", "p2")}
    upload, _ = send_fixations(project, files, columns={"participant": ":file"})
    project.finished(project.api.post(f"{upload}/fixations/accept"))
    assert [person.label for person in Participant.objects.all()] == ["p1", "p2"]


def test_adding_to_a_study_stores_nothing_twice_and_overwrites_nothing(project):
    first, second = f"p1,{A},5,6,0,200", f"p2,{A},7,8,0,200"
    study = gaze_study(project, [first])
    gaze_study(project, [first, second], study=study)
    upload, _ = send_fixations(
        project, {"a.csv": [HEADER, f"p0,{A},1,9,0,99", f"p1,{A},9,9,0,200"]}
    )
    job = project.finished(project.api.post(f"{upload}/fixations/accept", study=study))
    assert "already has other fixations of p1" in job["message"]
    assert points(project, study) == [[[5, 6, 0, 200]], [[7, 8, 0, 200]]]
    assert Participant.objects.count() == 2


def test_pointer_data_cannot_come_back_in_as_gaze(project):
    study, _ = pointer_study(project)
    exported = project.api.get(f"pointer-studies/{study}/points").decode().splitlines()
    assert "pointer data" in send_fixations(project, {"a.csv": exported})[1]["message"]
    upload, _ = send_fixations(project, {"a.csv": [HEADER, f"p1,{A},5,6,0,200"]})
    project.api.post(f"{upload}/fixations/accept", 400, study=study)


def test_its_participants_are_imported_and_have_no_link(project):
    study = gaze_study(project)
    person, _ = project.api.get(f"studies/{study}/participants")
    assert (person["is_imported"], person["link"]) == (True, None)
    page = project.api.page(f"/gaze-studies/{study}/")
    assert ("imported</span>" in page, "Copy link" in page) == (True, False)
    Api().post(f"tasks/{Participant.objects.first().token}", 404)
    project.api.post(f"participants/{person['id']}/link", 400)
    project.api.post(f"studies/{study}/participants", 400)
    project.api.get(f"/task/preview-{study}/", 404)
    project.api.delete(f"/api/v1/gaze-studies/{study}/?answers={Viewing.objects.count()}")
    assert not Viewing.objects.exists()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.png": ["x"]}, "only CSV"),
        ({"a.csv": []}, "a.csv: the file is empty"),
        ({"a.csv": [HEADER, f"{'p' * 101},{A},5,6,0,200"]}, "too long"),
    ],
)
def test_a_refusal_names_its_cause(project, files, cause):
    assert cause in send_fixations(project, files)[1]["message"]
    assert cause in project.api.page(f"/projects/{project.id}/attention/import/")


def test_a_file_without_scenes_is_put_on_one_and_its_units_are_shown(project):
    lines = ["Subject ID,Fixation X,Fixation Y,Timestamp,Fixation duration"]
    lines += ["ann,5,6,0,200", "ann,50,60,230000,300"]
    upload, job = send_fixations(project, {"a.csv": lines})
    assert "name the one scene" in job["message"]
    job = project.finished(project.api.post(f"{upload}/fixations", scene="nowhere"))
    assert "the file's scenes are nowhere; the project's are " in job["message"]
    project.finished(project.api.post(f"{upload}/fixations", scene=A))
    notes = project.api.get(f"{upload}/fixations")["notes"]
    assert "Durations were read as milliseconds, and onsets as microseconds" in notes
    project.finished(project.api.post(f"{upload}/fixations/accept"))
    (study,) = project.api.get(f"{project.at}/gaze-studies")
    assert points(project, study["id"]) == [[[5, 6, 0, 200], [50, 60, 230, 300]]]
