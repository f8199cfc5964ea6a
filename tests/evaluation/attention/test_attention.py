"""The attention figures on the site, from scripted viewers in rooms made for the purpose."""

import csv
import io

import numpy as np
import pytest

from tests.pipeline.attention.made_fixations import fixations, maps
from tests.pipeline.scene_files import write
from tests.saliency_web.management.test_score_fixations import PYSALIENCY
from tests.support.client import ProjectClient, finish_jobs
from tests.support.rooms import NAMES, read_picture
from tests.support.viewers import gaze_study, look, pointer_study

LEFTS = {"left": 0, "centre": 60, "right": 120}
SCENES = [(f"{position}{n}", position) for n in range(3) for position in LEFTS]


def report(project, **query):
    project.api.get(f"{project.at}/reports/attention", **query)
    finish_jobs()
    found = project.api.get(f"{project.at}/reports/attention", **query)
    assert found["is_whole"]
    return {item["key"]: item for item in found["exhibits"]}


def column(table, place):
    cells = {row["label"]: row["cells"][place] for row in table["rows"]}
    return {name: cell["value"] if isinstance(cell, dict) else cell for name, cell in cells.items()}


@pytest.fixture
def rooms(db, tmp_path):
    """In each, a 40x60 object at 0.5 m covers an eighth of a wall at 3 m."""
    files, random = {}, np.random.default_rng(0)
    for name, position in SCENES:
        depth = np.full((120, 160), 3000, np.uint16)
        depth[30:90, LEFTS[position] : LEFTS[position] + 40] = 500
        files[f"rgb/{name}.png"] = random.integers(0, 256, (120, 160, 3), np.uint8)
        files[f"depth/{name}.png"] = depth
    write(tmp_path / "rooms", files)
    project = ProjectClient("owner")
    assert project.import_folder(tmp_path / "rooms", depth_scale=1000)["state"] == "done"
    for name, position in SCENES:
        project.api.post(f"scenes/{project.scenes[name]}/position", position=position)
    return project


def biased_rows(scenes=SCENES):
    """Of four fixations the first is on the object, and the second too if it is in the centre."""
    return [
        f"p{person},{name},{x},{y},{onset},200"
        for person in range(3)
        for name, position in scenes
        for x, y, onset in (
            (LEFTS[position] + 10, 40, 100),
            (LEFTS[position] + 11, 40 if position == "centre" else 10, 500),
            (50, 100, 1200),
            (110, 100, 1600),
        )
    ]


@pytest.mark.slow
def test_the_figures_are_what_the_script_did(rooms):
    gaze_study(rooms, biased_rows())
    found = report(rooms)
    levels = found["depth-levels"]
    assert list(column(levels, 0).values()) == pytest.approx([1, 0, 0, 0, 8 / 3])
    assert list(column(levels, 2).values()) == pytest.approx([1 / 3, 0, 0, 0, 0])
    assert column(levels, 4)["1: 0.50–1.00 m"] == pytest.approx((1 / 3) / (1 / 8))
    assert column(found["over-time"], 0) == pytest.approx({"0–1 s": 200 / 3, "1–2 s": 0})
    assert column(found["foreground"], 0)["No blur (9 scenes)"] == pytest.approx(4e6 / 3 / 2400)
    assert column(found["foreground"], 2)["centre0"] == pytest.approx(87.5)
    assert list(column(found["positions"], 0).values()) == [25, 50, 25, None]
    assert list(column(found["positions"], 2).values()) == [12.5, 37.5, 12.5, 25]
    assert [bar["value"] for bar in found["figure-4b"]["spec"]["data"]["values"]] == [25, 50, 25]
    assert column(report(rooms, tag="left")["depth-levels"], 2)["1: 0.50–1.00 m"] == 0


@pytest.mark.slow
def test_the_figures_follow_settings_tags_exclusions_and_blurs(rooms):
    variant = rooms.api.post(f"scenes/{rooms.scenes['left0']}/blurred", beyond_m=2)["name"]
    study = gaze_study(rooms, biased_rows([*SCENES, (variant, "left")]))
    assert len(report(rooms)["depth-levels"]["rows"]) == 5
    rooms.api.patch(f"gaze-studies/{study}", depth_levels=2, foreground_m=4)
    found = report(rooms)
    assert len(found["depth-levels"]["rows"]) == 2
    assert column(found["foreground"], 2) == {"Blurred background (1 scene)": 70, variant: 70}
    assert "9 scenes that are all foreground" in " ".join(found["foreground"]["notes"])
    rooms.api.post(f"scenes/{rooms.scenes[variant]}/position", position="")
    person = rooms.api.get(f"studies/{study}/participants")[0]["id"]
    rooms.api.patch(f"participants/{person}", exclusion_reason="poor calibration")
    found = report(rooms)
    assert "figure-4b" not in found
    assert "2 viewers and 10 scenes in 9 groups" in " ".join(found["figure-3a"]["notes"])


@pytest.mark.slow
def test_gaze_and_pointer_data_are_labelled_and_kept_apart(project):
    scene = project.scenes[NAMES[0]]
    project.run("centre-prior")
    gaze = gaze_study(project, [f"p1,{NAMES[0]},140,100,0,200"])
    before = report(project, study=gaze)
    pointer, _ = pointer_study(project)
    assert report(project, study=gaze) == before
    for study, source, hottest in ((gaze, "gaze", (100, 140)), (pointer, "pointer", (30, 120))):
        found = report(project, study=study)
        assert {tuple(shown["caveats"]) for shown in found.values()} == {
            (f"{source.title()} data",)
        }
        files = f"/api/v1/{project.at}/reports/attention/"
        table = project.api.get(f"{files}fixation-scores.csv", study=study).decode("utf-8-sig")
        assert [row["Notes"] for row in csv.DictReader(io.StringIO(table))] == [
            f"{source.title()} data"
        ]
        heat = read_picture(project.api.get(f"{source}-studies/{study}/scenes/{scene}/heat-map"))
        red, green, _ = heat[hottest].astype(int)
        assert red - green > 80
        assert np.ptp(heat[5, 5]) == 0
        assert "Figure 3a" in project.api.page(f"/projects/{project.id}/attention/", study=study)
    for chart in ("3a", "3c", "4a"):
        assert b"(Pointer data)" in project.api.get(f"{files}figure-{chart}.svg", study=pointer)


@pytest.mark.parametrize(("viewers", "short"), [(2, 3), (1, 2)])
def test_a_study_short_of_viewers_is_provisional(project, viewers, short):
    _, (person, *_) = project.study("pointer", viewers=viewers)
    assert "No viewings yet" in project.api.page(f"/projects/{project.id}/attention/")
    look(person, person.scenes[0], (5, 5))
    figure = report(project)["figure-3a"]
    assert figure["caveats"] == ["Pointer data", "Provisional"]
    assert f"{short} scenes with fewer viewers" in figure["notes"][0]


@pytest.mark.slow
def test_the_sites_scores_are_pysaliencys_and_need_no_depth(db, tmp_path):
    pictures = {f"rgb/{name}.png": np.dstack([grey] * 3) for name, grey in maps()["noise"].items()}
    write(tmp_path / "rooms", pictures)
    project = ProjectClient("owner", tmp_path / "rooms")
    for method in ("blob", "binary"):
        write(tmp_path / method, {f"{name}.png": grey for name, grey in maps()[method].items()})
        upload = project.upload(tmp_path / method, "maps")
        project.finished(project.api.post(f"{upload}/pairing"))
        project.api.post(f"{upload}/accept", name=method)
    rows = [
        f"p{n % 4},{scene},{x},{y},{100 * n},200"
        for scene, places in fixations().items()
        for n, (x, y) in enumerate(places)
    ]
    study = gaze_study(project, rows)
    for sigma in (None, 12.0):
        project.api.patch(f"gaze-studies/{study}", density_sigma=sigma)
        (table,) = report(project).values()
        for row in table["rows"]:
            found = {
                c["key"]: v["value"] for c, v in zip(table["columns"], row["cells"], strict=True)
            }
            assert found == pytest.approx(PYSALIENCY[str(sigma)][row["label"]], abs=1e-9)
    assert {row["label"]: bool(row["flagged"]) for row in table["rows"]} == {
        "blob": False,
        "binary": True,
    }
    assert "need depth" in project.api.page(f"/projects/{project.id}/attention/")
