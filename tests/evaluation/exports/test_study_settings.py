"""A marking study keeps its settings when it is downloaded and imported again."""

import pytest

from annotation.models import GroundTruth, MarkingStudy
from pipeline.formats.answers import FORMATS
from pipeline.formats.pictures import encode_png
from tests.support.answer_files import block
from tests.support.answers import accept, check, download
from tests.support.client import finish_jobs
from tests.support.rooms import HEIGHT, NAMES, WIDTH, box

SETTINGS = {
    "question": "defines",
    "annotators": 8,
    "min_votes": 3,
    "max_regions": 2,
    "consensus": "vote",
    "shows_depth": True,
    "allows_selection": False,
}
MASKS = {
    f"answers/{person}/{NAMES[0]}.png": encode_png(block(0, 0, right, 50, WIDTH, HEIGHT))
    for person, right in (("Ann", 40), ("Bo", 80))
}
# As 0.2.0 wrote it, and then saved by Notepad.
OLD_README = (
    "\ufeffPilot: Masks\r\n\r\nQuestion: What defines this scene?\r\n"
    "Ground truth: at least 3 of 8\r\n"
).encode()


def outcome(study):
    truths = GroundTruth.objects.filter(study=study).values_list("scene", "state", "mask")
    return MarkingStudy.objects.values(*SETTINGS).get(pk=study), sorted(truths)


@pytest.mark.slow
@pytest.mark.parametrize(("consensus", "formats"), [("vote", FORMATS), ("staple", ["masks"])])
def test_a_three_of_eight_study_comes_back_the_same(project, tmp_path, consensus, formats):
    settings, scenes = SETTINGS | {"consensus": consensus}, project.scenes
    study, people = project.study("marking", **settings)
    for number, person in enumerate(people):
        person.mark(scenes[NAMES[0]], box(0, 0, 20 + 10 * number, 60))
    for person in people[:4]:
        person.mark(scenes[NAMES[1]], box(10, 10, 50, 50))
    finish_jobs()
    for format in formats:
        files = download(project, f"marking-studies/{study}/files", format=format)
        answers, state = check(project, tmp_path / format, files)
        assert state["preview"]["settings"] == settings
        accept(project, answers, name=format)
        copy = MarkingStudy.objects.get(name=format)
        assert outcome(copy.pk) == (settings, outcome(study)[1]), format
        project.api.delete(f"/api/v1/marking-studies/{copy.pk}/?answers=12")


def test_an_earlier_download_keeps_its_rule_unless_another_is_chosen(project, tmp_path):
    answers, _ = check(project, tmp_path / "old", MASKS | {"README.txt": OLD_README})
    page = project.api.page(f"/{project.at}/files/")
    assert '<option value="defines" selected>' in page
    assert "at least 3 of 8" in page
    assert "never agree" in project.api.post(f"{answers}/accept", 400, annotators=2)["detail"]
    accept(project, answers, min_votes=1)
    study = MarkingStudy.objects.get()
    assert (study.rule, study.question) == ("at least 1 of 8", "defines")


def test_settings_that_cannot_be_kept_are_named_in_the_preview(project, tmp_path):
    study, _ = project.study("marking")
    _, state = check(project, tmp_path / "a", MASKS | {"README.txt": OLD_README}, study=study)
    assert "keeps its own: at least 2 of 8" in " ".join(state["preview"]["notes"])
    two = {f"{folder}/{name}": png for folder in "ab" for name, png in MASKS.items()}
    two |= {"a/README.txt": OLD_README, "b/README.txt": OLD_README.replace(b"3 of", b"4 of")}
    _, state = check(project, tmp_path / "b", two)
    assert state["preview"]["settings"] == {}
    assert "different settings" in " ".join(state["preview"]["notes"])


def test_another_readme_sets_nothing(project, tmp_path):
    readme = "Question: wer war's?\nGround truth: später\n".encode("utf-16")
    answers, state = check(
        project, tmp_path / "a", MASKS | {"README.txt": readme, "answers.csv": b"a"}
    )
    assert "No README.txt gives the study's settings" in " ".join(state["preview"]["notes"])
    accept(project, answers)
    assert MarkingStudy.objects.get().rule == "at least 2 of 2"
