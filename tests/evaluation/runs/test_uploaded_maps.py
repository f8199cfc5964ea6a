import html
import re

import cv2
import pytest
from PIL import Image

from tests.support.client import finish_jobs
from tests.support.definitions import mean_figures
from tests.support.rooms import HEIGHT, NAMES, WIDTH, read_picture


@pytest.fixture
def maps(project, tmp_path):
    """Colour PNGs of another size with a prefix and a suffix, for two of the three scenes."""
    folder = tmp_path / "results" / "theirs"
    folder.mkdir(parents=True)
    for name in NAMES[:2]:
        grey = Image.open(project.folder / "rgb" / f"{name}.png").convert("L").resize((96, 96))
        grey.convert("RGB").save(folder / f"test_{name}_sal.png")
    grey.save(folder / "test_elsewhere_sal.png")
    return folder


def pair(project, folder):
    upload = project.upload(folder, "maps")
    return upload, project.finished(project.api.post(f"{upload}/pairing"))


def accept(project, folder, name="Theirs"):
    return project.api.post(f"{pair(project, folder)[0]}/accept", name=name)["id"]


def test_the_pairing_is_shown_before_anything_counts(project, maps):
    upload, _ = pair(project, maps.parent)
    pairing = project.api.get(f"{upload}/pairing")
    assert [(p["name"], p["file"]) for p in pairing["pairs"]] == [
        (name, f"test_{name}_sal.png") for name in NAMES[:2]
    ]
    assert pairing["spare_files"] == ["test_elsewhere_sal.png"]
    assert pairing["scenes_without"] == [NAMES[2]]
    assert "2 of 3 scenes" in project.api.page(f"/{project.at}/runs/")
    assert project.api.get(f"{project.at}/runs") == []


def test_accepted_maps_are_scored_at_the_masks_size_with_their_coverage(project, maps):
    accept(project, maps)
    project.run("ft")
    pairs = [
        (
            cv2.resize(read_picture(maps / f"test_{name}_sal.png")[..., 0], (WIDTH, HEIGHT)),
            read_picture(project.folder / "gt" / f"{name}.png") > 0,
        )
        for name in NAMES[:2]
    ]
    leaderboard = project.board()
    for key, expected in mean_figures(pairs).items():
        assert leaderboard["by_name"]["Theirs"][key]["value"] == pytest.approx(expected, abs=1e-9)
    assert leaderboard["masks"]["coverage"]["left_out"] == {
        "Theirs has no uploaded map": [NAMES[2]]
    }
    assert {r["name"]: r["is_overlap_unknown"] for r in leaderboard["rows"]} == {
        "Theirs": True,
        "ft": False,
    }
    assert "training overlap unknown" in project.api.page(f"/{project.at}/")


def test_uploaded_maps_can_be_rated_and_outlast_new_depth(project, maps):
    run = accept(project, maps)
    project.import_folder(project.folder, depth_scale=2000)
    _, (viewer,) = project.study(
        "rating", run_ids=[run], viewers=1, asks_pointing=False, has_checks=False
    )
    shapes = [read_picture(viewer.api.get(item["summary"])).shape for item in viewer.items]
    assert shapes == [(HEIGHT, WIDTH, 3)] * 2


def test_an_unreadable_map_is_named_and_nothing_can_be_accepted(project, maps):
    (maps / f"test_{NAMES[0]}_sal.png").write_bytes(b"cut off")
    upload, job = pair(project, maps)
    assert job["problems"][0].startswith(f"test_{NAMES[0]}_sal.png: ")
    project.api.post(f"{upload}/accept", 400, name="Theirs")


def test_a_map_on_its_side_is_refused(project, maps):
    Image.new("L", (HEIGHT, WIDTH)).save(maps / f"test_{NAMES[0]}_sal.png")
    (problem,) = pair(project, maps)[1]["problems"]
    assert f"{NAMES[0]}_sal.png: the map is 120x160 but its picture is 160x120" in problem


def test_maps_of_other_pictures_are_refused_with_examples_from_both_sides(project, tmp_path):
    (tmp_path / "others").mkdir()
    Image.new("L", (8, 8)).save(tmp_path / "others" / "attic.png")
    message = pair(project, tmp_path / "others")[1]["message"]
    assert f"the files are attic.png; the scenes are {NAMES[0]}" in message


def test_a_name_that_is_taken_is_refused_and_the_upload_kept(project, maps):
    accept(project, maps)
    upload, _ = pair(project, maps)
    for name in ("Theirs", "rc"):
        assert "already called" in project.api.post(f"{upload}/accept", 400, name=name)["detail"]
    project.api.post(f"{upload}/accept", name="Again")
    finish_jobs()
    assert set(project.board()["by_name"]) == {"Theirs", "Again"}


@pytest.mark.slow
def test_runs_that_share_no_scene_say_what_to_do(project, maps, tmp_path):
    theirs = accept(project, maps)
    (tmp_path / "others").mkdir()
    Image.new("L", (8, 8)).save(tmp_path / "others" / f"{NAMES[2]}.png")
    accept(project, tmp_path / "others", "Others")
    (ft,) = project.run("ft")
    for page in ("", "curves/", "gallery/", "choices/", "publish/"):
        shown = project.api.page(f"/{project.at}/{page}?sort=s")
        assert "No scene has a map from every run" in shown
        assert "No scores yet" not in shown
        offers = re.findall(
            r'<li> ?<a href="(\?.*?)">(.*?)</a><span class="muted">(\d) scene', shown
        )
        assert [offer[1:] for offer in offers] == [
            ("Theirs and ft", "2"),
            ("Others and ft", "1"),
            ("ft", "3"),
        ]
    query = html.unescape(offers[0][0])
    assert query == f"?sort=s&runs={theirs}&runs={ft}"
    assert "has the best S" in project.api.page(f"/{project.at}/{query}")


def test_a_long_list_of_spare_files_is_counted(project, maps):
    for number in range(8):
        Image.new("L", (8, 8)).save(maps / f"test_spare{number}_sal.png")
    pair(project, maps)
    assert "test_spare4_sal.png and 3 more." in project.api.page(f"/{project.at}/runs/")


def test_an_upload_sent_as_scenes_becomes_maps_only_once_it_is_paired(project):
    scenes = project.upload(project.folder)
    project.finished(project.api.post(f"{scenes}/preview"))
    project.api.get(f"{scenes}/pairing", 404)
    project.api.post(f"{scenes}/accept", 400, name="mine")
    maps = project.upload(project.folder / "gt")
    project.finished(project.api.post(f"{maps}/pairing"))
    assert "3 of 3 scenes" in project.api.page(f"/{project.at}/runs/")
