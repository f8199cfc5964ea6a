"""What is said beside a figure is true of it, in pages, files and snapshots."""

import csv
import io

from annotation.models import Participant
from tests.support.client import finish_jobs
from tests.support.reports import download, exhibits
from tests.support.rooms import HEIGHT, NAMES, WIDTH, box, write_rooms


def first_row(lab, report, file, **query):
    text = download(lab, report, file, **query).decode("utf-8-sig")
    return next(csv.DictReader(io.StringIO(text)))


def upload_masks_as_maps(lab, name):
    upload = lab.upload(lab.folder / "gt", "maps")
    lab.finished(lab.api.post(f"{upload}/pairing"))
    lab.api.post(f"{upload}/accept", name=name)


def test_equal_methods_share_the_best_figure(lab):
    lab.run("ft")
    for name in ("one", "two"):
        upload_masks_as_maps(lab, name)
    verdict = exhibits(lab, "ranking")["verdict"]["text"]
    assert verdict.startswith("one and two share the best Adaptive F: 1.000,")


def test_a_breakdown_names_its_metric_and_flags_binary_maps(lab):
    upload_masks_as_maps(lab, "binary")
    lab.api.patch(f"scenes/{lab.scenes[NAMES[0]]}", tags=["dim"])
    by_auc, by_s = (exhibits(lab, "curves", sort=key)["by-tag"] for key in ("auc", "s"))
    assert (by_auc["rows"][0]["flagged"], by_s["rows"][0]["flagged"]) == ([0], [])
    assert ["†" in table["notes"][-1] for table in (by_auc, by_s)] == [True, False]
    assert first_row(lab, "curves", "by-tag.csv", sort="auc")["AUC by method"] == "binary"


def test_a_verdict_on_auc_counts_only_the_scenes_that_have_one(make_lab):
    lab = make_lab(NAMES[:4])
    lab.run("ft", "lc")
    study, (person,) = lab.study("marking", annotators=1, min_votes=1)
    answers = [[box(10, 10, 60, 60)], [box(50, 40, 120, 100)], [], [box(0, 0, WIDTH, HEIGHT)]]
    for name, regions in zip(NAMES, answers, strict=False):
        person.mark(lab.scenes[name], *regions)
    verdict = exhibits(lab, "ranking", truth=study, sort="auc")["verdict"]["text"]
    assert "on 2 scenes in 2 groups" in verdict
    assert "1 full mask did not count" in exhibits(lab, "protocol", truth=study)["protocol"]["text"]


def test_files_of_mos_count_scenes_and_hold_only_the_chosen_runs(lab):
    runs = lab.run("ft", "lc", "nearness")
    study, viewers = lab.study("rating", run_ids=runs, viewers=2)
    for number, shown in enumerate(lab.api.get(f"rating-studies/{study}/stimuli")):
        for viewer in viewers if shown["role"] == "summary" else ():
            viewer.vote(shown["id"], 1 + number % 5)
    choice = {"runs": runs[:2], "sort": "mos"}
    corrected = exhibits(lab, "viewers", **choice)["opinion-models"]
    assert {row["label"] for row in corrected["rows"]} == {"ft", "lc"}
    assert first_row(lab, "ranking", "ranking.csv", **choice)["MOS n"] == "3"
    assert first_row(lab, "viewers", "mos.csv", **choice)["MOS n"] == "3"
    assert first_row(lab, "ranking", "differences.csv", **choice)["Difference in MOS n"] == "3"


def test_the_protocol_and_the_figure_say_what_their_masks_are(lab):
    lab.run("ft")
    scenes, (study, people) = lab.scenes, lab.study("marking", annotators=2, min_votes=1)
    for person, name in ((0, NAMES[0]), (1, NAMES[0]), (0, NAMES[1])):
        people[person].mark(scenes[name], box(10, 10, 60, 60))
    for name, caveats in ((NAMES[0], []), (NAMES[1], ["Provisional"])):
        found = exhibits(lab, "comparison", truth=study, scenes=scenes[name])
        assert found["comparison"]["caveats"] == caveats
    Participant.objects.filter(pk=people[0].id).update(is_imported=True)
    text = exhibits(lab, "protocol", truth=study)["protocol"]["text"]
    assert "Annotators outlined" in text
    assert "Some of the outlines were imported" in text


def test_the_provenance_keeps_the_servers_errors_to_itself(lab, tmp_path):
    lab.import_folder(write_rooms(tmp_path / "flat", NAMES[3:4], parts=("rgb", "gt")))
    lab.run("ft", "nearness")
    assert "Left out (1): nearness failed." in exhibits(lab, "protocol")["provenance"]["notes"]


def test_a_snapshot_waits_for_scenes_that_are_being_scored(lab):
    lab.run("ft")
    asked = {"name": "A", "profile": "ji"}
    assert "being scored" in lab.api.post(f"{lab.at}/snapshots", 400, **asked)["detail"]
    finish_jobs()
    lab.api.post(f"{lab.at}/snapshots", 201, **asked)


def test_a_run_without_scenes_is_not_called_uninstalled(lab):
    lab.run("ft")
    for scene in lab.scenes.values():
        lab.api.delete(f"scenes/{scene}")
    assert lab.board()["set_aside"] == {"ft": "has no scenes"}
