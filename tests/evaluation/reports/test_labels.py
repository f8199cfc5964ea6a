"""What is said beside a figure is true of it, in pages, files and snapshots."""

import csv
import io

import pytest

from annotation.models import Participant
from tests.support.client import finish_jobs
from tests.support.reports import download, report_items
from tests.support.rooms import HEIGHT, NAMES, WIDTH, box, write_rooms


def first_row(project, report, file, **query):
    text = download(project, report, file, **query).decode("utf-8-sig")
    return next(csv.DictReader(io.StringIO(text)))


def upload_masks_as_maps(project, name):
    upload = project.upload(project.folder / "gt", "maps")
    project.finished(project.api.post(f"{upload}/pairing"))
    project.api.post(f"{upload}/accept", name=name)


def test_equal_methods_share_the_best_figure(project):
    project.run("ft")
    for name in ("one", "two"):
        upload_masks_as_maps(project, name)
    verdict = report_items(project, "ranking")["verdict"]["text"]
    assert verdict.startswith("one and two share the best Adaptive F: 1.000,")


def test_a_breakdown_names_its_metric_and_flags_binary_maps(project):
    upload_masks_as_maps(project, "binary")
    project.api.patch(f"scenes/{project.scenes[NAMES[0]]}", tags=["dim"])
    by_auc, by_s = (report_items(project, "curves", sort=key)["by-tag"] for key in ("auc", "s"))
    assert (by_auc["rows"][0]["flagged"], by_s["rows"][0]["flagged"]) == ([0], [])
    assert ["†" in table["notes"][-1] for table in (by_auc, by_s)] == [True, False]
    assert first_row(project, "curves", "by-tag.csv", sort="auc")["AUC by method"] == "binary"


def test_a_verdict_on_auc_counts_only_the_scenes_that_have_one(make_project):
    project = make_project(NAMES[:4])
    project.run("ft", "lc")
    study, (person,) = project.study("marking", annotators=1, min_votes=1)
    answers = [[box(10, 10, 60, 60)], [box(50, 40, 120, 100)], [], [box(0, 0, WIDTH, HEIGHT)]]
    for name, regions in zip(NAMES, answers, strict=False):
        person.mark(project.scenes[name], *regions)
    verdict = report_items(project, "ranking", truth=study, sort="auc")["verdict"]["text"]
    assert "on 2 scenes in 2 groups" in verdict
    assert (
        "1 full mask did not count"
        in report_items(project, "protocol", truth=study)["protocol"]["text"]
    )


@pytest.mark.slow
def test_files_of_mos_count_scenes_and_hold_only_the_chosen_runs(project):
    runs = project.run("ft", "lc", "nearness")
    study, viewers = project.study("rating", run_ids=runs, viewers=2)
    for number, shown in enumerate(project.api.get(f"rating-studies/{study}/stimuli")):
        for viewer in viewers if shown["role"] == "summary" else ():
            viewer.vote(shown["id"], 1 + number % 5)
    choice = {"runs": runs[:2], "sort": "mos"}
    corrected = report_items(project, "viewers", **choice)["opinion-models"]
    assert {row["label"] for row in corrected["rows"]} == {"ft", "lc"}
    assert first_row(project, "ranking", "ranking.csv", **choice)["MOS n"] == "3"
    assert first_row(project, "viewers", "mos.csv", **choice)["MOS n"] == "3"
    assert first_row(project, "ranking", "differences.csv", **choice)["Difference in MOS n"] == "3"


def test_the_protocol_and_the_figure_say_what_their_masks_are(project):
    project.run("ft")
    scenes, (study, people) = project.scenes, project.study("marking", annotators=2, min_votes=1)
    for person, name in ((0, NAMES[0]), (1, NAMES[0]), (0, NAMES[1])):
        people[person].mark(scenes[name], box(10, 10, 60, 60))
    for name, caveats in ((NAMES[0], []), (NAMES[1], ["Provisional"])):
        found = report_items(project, "comparison", truth=study, scenes=scenes[name])
        assert found["comparison"]["caveats"] == caveats
    Participant.objects.filter(pk=people[0].id).update(is_imported=True)
    text = report_items(project, "protocol", truth=study)["protocol"]["text"]
    assert "Annotators outlined" in text
    assert "Some of the outlines were imported" in text


@pytest.mark.slow
def test_a_pilots_results_say_whose_they_are_while_the_real_study_is_open(make_project):
    project = make_project(parts=("rgb", "depth"))
    api, runs, pages = project.api, project.run("ft"), [f"/{project.at}/", f"/{project.at}/papers/"]
    pilot, (annotator,) = project.study("marking", name="Pilot", annotators=1, min_votes=1)
    annotator.mark(annotator.scenes[0], box(10, 10, 60, 60))
    _, (viewer,) = project.study("rating", name="Trial", run_ids=runs, viewers=1, has_checks=False)
    viewer.vote(next(item["id"] for item in viewer.items if item["step"] == "votes"), 4)
    assert report_items(project, "ranking")["ranking"]["caveats"] == []
    protocol = report_items(project, "protocol")["protocol"]["text"]
    assert "The annotators read the task's standard texts in English." in protocol
    assert "The viewers read the task's standard texts in English." in protocol

    real, _ = project.study("marking", name="Real")
    project.study("rating", name="Panel", run_ids=runs)
    assert b"Ranking (Ground truth: Pilot, Ratings: Trial)" in download(
        project, "ranking", "ranking.tex"
    )
    assert first_row(project, "scene-scores", "scene-scores.csv")["Notes"] == "Ground truth: Pilot"
    assert report_items(project, "comparison")["comparison"]["caveats"] == ["Ground truth: Pilot"]
    said = "the ground truth of “Pilot”.</strong> A later study, “Real”, is still collecting"
    assert all(said in api.page(page) for page in pages)
    assert "the ratings of “Trial”.</strong> A later study, “Panel”" in api.page(pages[0])
    assert "the ground truth of “" not in api.page(pages[0], truth=real)
    api.patch(f"marking-studies/{real}", state="closed")
    assert "the ground truth of “" not in api.page(pages[0])

    # A caption may be published, so it never names a participant.
    api.patch(f"participants/{annotator.id}", label="Zelinda")
    api.patch(f"marking-studies/{pilot}", name="Pilot with Zelinda")
    assert "Ground truth: Marking study" in report_items(project, "ranking")["ranking"]["caveats"]


def test_the_provenance_keeps_the_servers_errors_to_itself(project, tmp_path):
    project.import_folder(write_rooms(tmp_path / "flat", NAMES[3:4], parts=("rgb", "gt")))
    project.run("ft", "nearness")
    assert (
        "Left out (1): nearness failed." in report_items(project, "protocol")["provenance"]["notes"]
    )


def test_a_snapshot_waits_for_scenes_that_are_being_scored(project):
    project.run("ft")
    asked = {"name": "A", "profile": "ji"}
    assert "being scored" in project.api.post(f"{project.at}/snapshots", 400, **asked)["detail"]
    finish_jobs()
    project.api.post(f"{project.at}/snapshots", 201, **asked)


def test_a_run_without_scenes_is_not_called_uninstalled(project):
    project.run("ft")
    for scene in project.scenes.values():
        project.api.delete(f"scenes/{scene}")
    assert project.board()["set_aside"] == {"ft": "has no scenes"}
