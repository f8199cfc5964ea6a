import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from annotation.models import GroundTruth, Marking, MarkingStudy, Participant, Upload
from pipeline.formats.answers import FORMATS
from pipeline.formats.packing import zip_chunks
from pipeline.formats.pictures import encode_png
from tests.support.answer_files import block
from tests.support.answers import ODD, accept, check, download, drawn_in, rows_of
from tests.support.client import finish_jobs
from tests.support.rooms import HEIGHT, NAMES, WIDTH, box, read_picture

LEFT, TOP = (block(0, 0, *corner, WIDTH, HEIGHT) for corner in ((50, HEIGHT), (WIDTH, 30)))
TWO_PEOPLE = {f"Ann/{NAMES[0]}.png": encode_png(LEFT), f"Bo/{NAMES[0]}.png": encode_png(TOP)}


def truth_of(study):
    return dict(GroundTruth.objects.filter(study=study).values_list("scene__name", "mask"))


@pytest.mark.slow
def test_a_study_comes_back_from_every_format_with_its_people_and_ground_truth(
    odd_project, marked, tmp_path
):
    study, _ = marked
    for format in FORMATS:
        files = download(
            odd_project, f"marking-studies/{study}/files", format=format, pictures=True
        )
        assert {f"images/{ODD}.png", "images/=1+1.png", "images/what_.png"} < files.keys()
        answers, state = check(odd_project, tmp_path / format, files)
        assert (state["preview"]["new"], state["preview"]["blank"]) == (6, 0), format
        assert accept(odd_project, answers, name=format)["message"].startswith(
            "Added 6 answers by 2"
        )
        copy = MarkingStudy.objects.get(name=format)
        assert drawn_in(odd_project, copy.pk) == drawn_in(odd_project, study)
        assert truth_of(copy) == truth_of(study)
        odd_project.api.delete(f"/api/v1/marking-studies/{copy.pk}/?answers=6")


def test_nothing_is_stored_before_the_preview_is_accepted(project, tmp_path):
    answers, state = check(project, tmp_path / "pilot", TWO_PEOPLE)
    each = {"answers": 1, "regions": 1, "nothing": 0, "blank": 0, "new": 1}
    assert state["preview"]["people"] == [{"name": "Ann", **each}, {"name": "Bo", **each}]
    assert "Ann on " in project.api.page(f"/{project.at}/files/")
    assert not MarkingStudy.objects.exists()

    project.api.post(f"{answers}/accept", 400, annotators=2, min_votes=3)
    accept(project, answers, question="defines")
    study = MarkingStudy.objects.get()
    assert (study.state, study.question, study.rule) == ("closed", "defines", "at least 2 of 2")
    mask = read_picture(project.api.get(f"truths/{study.truths.get().pk}/mask"))
    assert ((mask > 0) == (LEFT & TOP)).all()
    assert not Upload.objects.exists()
    project.api.post(f"tasks/{study.participants.first().token}", 404)
    assert "Ann" in project.api.page(study.get_absolute_url())
    assert "Ann" in project.api.page(f"/scenes/{project.scenes[NAMES[0]]}/", truth=study.pk)


def test_importing_twice_adds_nothing(project, tmp_path):
    (first, _), (racing, _) = (check(project, tmp_path / name, TWO_PEOPLE) for name in "ab")
    accept(project, first)
    again, state = check(project, tmp_path / "c", TWO_PEOPLE)
    assert (state["preview"]["new"], state["preview"]["study"]) == (
        0,
        MarkingStudy.objects.get().pk,
    )
    for answers in (racing, again):
        assert accept(project, answers)["message"].startswith("No answers were added")
    assert (Marking.objects.count(), MarkingStudy.objects.count()) == (2, 1)


def test_someone_who_was_renamed_or_has_a_namesake_does_not_vote_twice(project, tmp_path):
    files = TWO_PEOPLE | {f"ann/{NAMES[1]}.png": encode_png(TOP)}
    accept(project, check(project, tmp_path / "a", files)[0])
    project.api.patch(f"participants/{Participant.objects.get(label='Bo').pk}", label="Second")
    files[f"Bo/{NAMES[2]}.png"] = encode_png(LEFT)
    answers, state = check(project, tmp_path / "b", files, study=MarkingStudy.objects.get().pk)
    assert state["preview"]["new"] == 1
    accept(project, answers)
    by = Marking.objects.values_list("participant__label", flat=True)
    assert list(by) == ["Ann", "Second", "ann", "Second"]


@pytest.mark.parametrize("seconds", [None, 4.5])
def test_an_imported_row_reads_back_like_any_other(project, tmp_path, seconds):
    said = {"result": [], "lead_time": seconds}
    tasks = [{"data": {"image": f"{NAMES[0]}.png"}, "annotations": [said]}]
    before = timezone.now()
    accept(project, check(project, tmp_path / "a", {"Ann.json": tasks})[0])
    row = Marking.objects.get(created__range=(before, timezone.now()), is_late=False)
    assert (row.regions, row.seconds, Marking.objects.get(key=row.key)) == ([], seconds, row)


def test_a_studys_own_export_does_not_double_its_votes(odd_project, marked, tmp_path):
    study, _ = marked
    files = download(odd_project, f"marking-studies/{study}/files", format="via")
    assert check(odd_project, tmp_path / "via", files, study=study)[1]["preview"]["new"] == 0


def test_more_people_join_a_study_but_no_answer_is_changed(project, tmp_path):
    accept(project, check(project, tmp_path / "a", TWO_PEOPLE)[0])
    study = MarkingStudy.objects.get().pk
    more = {f"Cy/{NAMES[0]}.png": encode_png(TOP), f"Ann/{NAMES[1]}.png": encode_png(TOP)}
    again = {f"ann/{NAMES[0]}.png": encode_png(LEFT)}
    assert check(project, tmp_path / "d", again, study=study)[1]["preview"]["new"] == 0
    changed = more | {f"Ann/{NAMES[0]}.png": encode_png(TOP)}
    answers, state = check(project, tmp_path / "b", changed, study=study)
    (problem,) = state["job"]["problems"]
    assert problem.startswith(f"Ann: Imported answers has another answer of theirs to {NAMES[0]}")
    project.api.post(f"{answers}/accept", 400)
    answers, state = check(project, tmp_path / "c", more, study=study)
    double, surplus = state["preview"]["notes"]
    assert double.startswith("Bo and Cy drew the very same")
    assert surplus.endswith("its first 2 to a scene: 1.")
    accept(project, answers)
    assert [person for person, _ in drawn_in(project, study)] == ["Ann", "Bo", "Ann", "Cy"]
    assert Participant.objects.count() == 3


def test_nobody_is_given_answers_under_the_name_of_someone_with_a_link(project, tmp_path):
    study, _ = project.study("marking")
    files = {f"Annotator 1/{NAMES[0]}.png": encode_png(TOP)}
    (problem,) = check(project, tmp_path / "a", files, study=study)[1]["job"]["problems"]
    assert "someone with a link" in problem


def test_one_bad_file_stops_all(project, tmp_path):
    answers, state = check(project, tmp_path / "a", TWO_PEOPLE | {f"Bo/{NAMES[1]}.png": b""})
    assert state["job"]["problems"] == [f"a/Bo/{NAMES[1]}.png: the file is empty"]
    assert "the file is empty" in project.api.page(f"/{project.at}/files/")
    project.api.post(f"{answers}/accept", 400)
    assert not Marking.objects.exists()


@pytest.mark.parametrize(("blank", "regions"), [("nothing", [1, 0]), ("skip", [1])])
def test_what_the_files_leave_open_must_be_decided(project, tmp_path, blank, regions):
    size = {"width": WIDTH, "height": HEIGHT}
    document = {
        "images": [{"id": n, "file_name": f"{n}.jpg", **size} for n in (*NAMES[:2], "stray")],
        "annotations": [{"image_id": n, "bbox": [0, 0, 9, 9]} for n in (NAMES[0], "stray")],
    }
    answers, state = check(project, tmp_path / "a", {"Ann.json": document})
    assert (state["preview"]["blank"], state["preview"]["unknown"]) == (1, ["stray.jpg"])
    assert "without shapes" in project.api.post(f"{answers}/accept", 400)["detail"]
    assert "stray.jpg" in project.api.post(f"{answers}/accept", 400, blank=blank)["detail"]
    accept(project, answers, blank=blank, skip_unknown=True)
    assert [len(marking.regions) for marking in Marking.objects.all()] == regions


def test_another_projects_study_and_another_kind_of_upload_are_refused(project, make_project):
    foreign, _ = make_project(NAMES[:1], "other").study("marking")
    project.api.post(f"{project.upload(project.folder, 'answers')}/answers", 400, study=foreign)
    project.api.post(f"{project.upload(project.folder, 'maps')}/answers", 400)


def test_a_table_of_scenes_is_refused_and_leaves_checked_answers_alone(project, tmp_path):
    answers, state = check(project, tmp_path / "a", TWO_PEOPLE)
    table = {"table": SimpleUploadedFile("scenes.csv", b"name")}
    project.api.call(
        "post", answers.replace("answers", "preview/table"), table, 400, format="multipart"
    )
    assert project.api.get(answers) == state


def test_only_answers_that_count_go_out_unless_all_are_asked_for(odd_project, marked, tmp_path):
    study, (first, second, third) = marked
    scene, api = odd_project.scenes[ODD], odd_project.api
    first.mark(scene, box(1, 1, 5, 5))
    first.mark(scene, box(1, 1, 6, 6))
    third.mark(scene)
    api.patch(f"marking-studies/{study}", state="closed")
    third.mark(odd_project.scenes["=1+1"])
    api.patch(f"participants/{third.id}", label="=annotator 1")
    api.patch(f"participants/{second.id}", label="annotator 1")
    Participant.objects.filter(pk=first.id).update(prolific_id="5f3a9c0ffee")
    address = f"marking-studies/{study}/files"

    counted = download(odd_project, address, identities=True)
    everything = download(odd_project, address, everything=True, identities=True)
    assert [row["status"] for row in rows_of(counted["answers.csv"])] == ["counted"] * 6
    assert f"answers/annotator 1 (2)/{ODD}.png" in counted
    assert everything.keys() - counted.keys() == {
        f"not-counted/repeat/Annotator 1/{ODD}.png",
        f"not-counted/repeat-2/Annotator 1/{ODD}.png",
        f"not-counted/surplus/=annotator 1/{ODD}.png",
        "not-counted/late/=annotator 1/=1+1.png",
    }
    (late,) = (row for row in rows_of(everything["answers.csv"]) if row["status"] == "late")
    assert (late["annotator"], late["scene"]) == ("'=annotator 1", "'=1+1")
    for secret in (first.token, "5f3a9c0ffee"):
        assert secret.encode() not in b"".join(everything.values())
    assert check(odd_project, tmp_path / "all", everything)[1]["preview"]["new"] == 6

    api.patch(f"participants/{second.id}", exclusion_reason="hasty")
    finish_jobs()
    rows = rows_of(download(odd_project, address, everything=True)["answers.csv"])
    statuses = [row["status"] for row in rows if row["scene"] == ODD]
    assert statuses == ["counted", "excluded", "repeat", "repeat", "counted"]


def test_simulated_answers_say_so_on_the_way_out_and_in(odd_project, marked, tmp_path):
    study, (first, *_) = marked
    Participant.objects.filter(pk=first.id).update(is_simulated=True)
    odd_project.api.patch(f"marking-studies/{study}", name='a"; b\\c/ü')
    address = f"marking-studies/{study}/files"
    assert odd_project.api.client.get(f"/api/v1/{address}/")["Content-Disposition"] == (
        "attachment; filename*=utf-8''simulated%20-%20a_%3B%20b_c_%C3%BC%20-%20masks.zip"
    )
    files = download(odd_project, address, format="coco")
    assert b"SIMULATED" in files["README.txt"]
    accept(odd_project, check(odd_project, tmp_path / "a", files)[0])
    imported = Participant.objects.filter(is_imported=True).values_list("label", "is_simulated")
    assert dict(imported) == {"Simulated Annotator 1": True, "Annotator 2": False}


def test_each_person_may_come_in_a_zip_of_their_own(project):
    made = project.api.post(f"{project.at}/uploads", name="Ann.zip", purpose="answers")
    upload = f"uploads/{made['id']}"
    image = f'<image name="{NAMES[0]}.jpg" width="{WIDTH}" height="{HEIGHT}"/>'
    packed = b"".join(
        zip_chunks([("annotations.xml", f"<annotations>{image}</annotations>".encode())])
    )
    files = [SimpleUploadedFile(f"{name}.zip", packed) for name in ("Ann", "Bo")]
    project.api.call("post", f"{upload}/files", {"files": files}, format="multipart")
    project.finished(project.api.post(f"{upload}/answers"))
    people = project.api.get(f"{upload}/answers")["preview"]["people"]
    assert [(person["name"], person["blank"]) for person in people] == [("Ann", 1), ("Bo", 1)]
