"""Results say where maps rest on an assumed camera, depth unit or depth range."""

import csv
import io
from dataclasses import replace

import numpy as np
import pytest

from annotation.models import Scene
from pipeline.formats.depth import DepthSettings, to_metres
from pipeline.frame import Frame, Intrinsics
from pipeline.methods.registry import METHODS
from tests.support.client import finish_jobs
from tests.support.reports import download, report_items
from tests.support.rooms import HEIGHT, NAMES, WIDTH, read_picture, write_rooms
from tests.support.viewers import gaze_study


def notes_in(content, *keys):
    rows = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    return {tuple(row[key] for key in keys): row["Notes"] for row in rows}


@pytest.mark.slow
def test_the_ranking_its_files_the_protocol_and_snapshots_count_the_scenes(make_project):
    project = make_project(NAMES[:4])
    project.run("ft", "nearness", "depth3d")
    camera = vars(Intrinsics.assumed(WIDTH, HEIGHT))
    Scene.objects.update(intrinsics=camera, depth_unit_assumed=False)
    assert "assumed" not in str(report_items(project, "everything"))

    Scene.objects.filter(name__in=NAMES[:2]).update(intrinsics=None)
    Scene.objects.filter(name=NAMES[2]).update(intrinsics_assumed=True)
    Scene.objects.filter(name__in=NAMES[:2]).update(depth_unit_assumed=True)
    Scene.objects.filter(name=NAMES[3]).update(depth_settings={"scale": None, "near": "dark"})
    assert {row["name"]: row["assumed"] for row in project.board()["rows"]} == {
        "ft": {},
        "nearness": {"depth range": 1},
        "depth3d": {"camera": 3, "depth unit": 2, "depth range": 1},
    }
    snapshot = f"/api/v1/snapshots/{project.api.post(f'{project.at}/snapshots', name='A')['id']}"
    texts = [
        project.api.page(f"/{project.at}/"),
        *(project.api.page(f"{snapshot}/{file}") for file in ("ranking.tex", "protocol.txt")),
        report_items(project, "ranking")["verdict"]["text"],
    ]
    for text in texts:
        assert "The maps of depth3d were made with an assumed camera in 3 of 4 scenes and" in text
        assert "and an assumed depth unit in 2 of 4 scenes" in text
        assert "nearness and depth3d were made with an assumed depth range in 1 of 4 scenes" in text
    assert "4 scenes (counting the scenes used for any metric)." in texts[1]
    assert "4 scenes (counting the scenes used for Adaptive F)." in texts[-1]
    by_run = notes_in(download(project, "ranking", "ranking.csv"), "Method")
    assert "assumed camera on 3 scenes; assumed depth unit on 2 scenes" in by_run["depth3d",]
    assert by_run["ft",] == ""
    by_map = notes_in(project.api.get(f"{snapshot}/scene-scores.csv"), "Scene", "Method")
    assert (by_map[NAMES[2], "depth3d"], by_map[NAMES[2], "nearness"]) == ("assumed camera", "")
    table = project.api.get(f"{project.at}/papers/desingh-table-1")
    assert "depth3d were made with an assumed camera in 3 of 4 scenes" in " ".join(table["notes"])

    gaze_study(project)
    project.api.get(f"{project.at}/reports/attention")
    finish_jobs()
    attention = report_items(project, "attention")
    notes = " ".join(attention["fixation-scores"]["notes"])
    assert "depth3d were made with an assumed camera in 3 of 4 scenes" in notes
    assert "The depth's unit is assumed for 2 scenes." in attention["depth-levels"]["notes"]
    by_run = notes_in(download(project, "attention", "fixation-scores.csv"), "Method")
    assert "assumed camera on 3 scenes" in by_run["depth3d",]


@pytest.mark.parametrize("name", ["nearness", "dtm", "volume-only"])
def test_a_method_names_just_the_assumptions_that_move_its_map(name, tmp_path):
    folder, method = write_rooms(tmp_path, NAMES[:1]), METHODS[name]
    rgb, raw = (read_picture(folder / part / f"{NAMES[0]}.png") for part in ("rgb", "depth"))
    camera, grey = Intrinsics.assumed(WIDTH, HEIGHT), (raw // 32).clip(0, 255).astype(np.uint8)
    metric = Frame(rgb, to_metres(raw, DepthSettings(1000, None)), camera)
    near, far = (to_metres(grey, DepthSettings(None, "dark", 1, end)) for end in (5, 17))
    pairs = {
        "camera": (metric, Frame(rgb, metric.depth, replace(camera, fx=50, fy=50))),
        "depth unit": (metric, Frame(rgb, metric.depth / 8, camera)),
        "depth range": (Frame(rgb, near, camera), Frame(rgb, far, camera)),
    }
    moved = [
        what
        for what, (first, second) in pairs.items()
        if not np.allclose(method.predict(first), method.predict(second), rtol=0, atol=1)
    ]
    assert tuple(moved) == method.depends_on
