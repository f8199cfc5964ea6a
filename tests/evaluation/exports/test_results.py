import io
import json
import uuid
from dataclasses import astuple

import numpy as np
import pytest

from annotation.models import Scene
from evaluation.models import SaliencyMap
from pipeline.formats.pictures import encode_png
from pipeline.formats.votes import read_votes
from pipeline.metrics.dataset import summarise
from pipeline.metrics.folders import pair_folders, score_pairs
from tests.support.answer_files import save
from tests.support.answers import ODD, download, rows_of
from tests.support.client import ParticipantClient, finish_jobs
from tests.support.rooms import NAMES, box, read_picture, write_rooms


def test_a_benchmark_holds_the_votes_and_imports_with_no_question(
    odd_project, marked, make_project, tmp_path
):
    camera = {"fx": 130.5, "fy": 131.0, "cx": 80.0, "cy": 60.0}
    details = {"group": "-1", "scene_type": "office", "split": "test", "tags": ["a b", "c"]}
    Scene.objects.filter(name=ODD).update(intrinsics=camera, intrinsics_assumed=True, **details)
    files = download(odd_project, f"{odd_project.at}/truth-files")
    counts, shares, mask = (
        read_picture(files[f"{part}/{ODD}.png"]) for part in ("votes", "vote-shares", "GT")
    )
    # In both answers, in the second alone, and in neither.
    places = [55, 100, 100], [15, 15, 100]
    assert (counts[*places].tolist(), shares[*places].tolist()) == ([2, 1, 0], [255, 128, 0])
    assert np.array_equal(mask, (counts >= 2) * 255)

    other = make_project(None, "other")
    job = other.import_folder(save(tmp_path / "benchmark", files))
    assert job["state"] == "done", job
    fields = ("rgb", "depth", "depth_settings", "intrinsics", *details, "truths__mask")
    fields += ("depth_unit_assumed", "intrinsics_assumed")
    ours, theirs = (
        Scene.objects.filter(project=project.id).values(*fields) for project in (odd_project, other)
    )
    assert list(theirs) == list(ours)
    assert sorted(other.scenes) == ["=1+1", ODD, "what_"]


def test_exported_maps_and_masks_score_as_on_the_site(project, tmp_path):
    (run,) = project.run("ft")
    save(tmp_path, download(project, f"{project.at}/truth-files", content="masks"))
    save(tmp_path, download(project, f"runs/{run}/files"))
    scored = summarise(
        [s for (s,) in score_pairs(pair_folders(tmp_path / "GT", [tmp_path / "maps"]))]
    )
    board = project.board()["by_name"]["ft"]
    for key in ("mae", "s", "f_max"):
        assert scored[key] == pytest.approx(board[key]["value"], abs=1e-12)


def test_provisional_ground_truth_is_kept_apart_and_none_goes_out_stale(project):
    study, (first, second) = project.study("marking", annotators=2, min_votes=1)
    address, scenes = f"{project.at}/truth-files", project.scenes
    for person, name in ((first, NAMES[0]), (second, NAMES[0]), (first, NAMES[1])):
        person.mark(scenes[name], box(0, 0, 9, 9))
    assert "being counted" in project.api.get(address, 400, truth=study)["detail"]
    finish_jobs()
    for state, name in (("complete", NAMES[0]), ("provisional", NAMES[1])):
        files = download(project, address, truth=study, state=state)
        assert [path for path in files if path.startswith(("GT", "RGB"))] == [
            f"GT/{name}.png", f"RGB/{name}.png"
        ]  # fmt: skip


def test_summaries_are_those_that_the_site_shows(project):
    (run,) = project.run("ft")
    found = SaliencyMap.objects.get(scene__name=NAMES[0])
    path, address = f"summaries/{NAMES[0]}.png", f"runs/{run}/files"
    shown = project.api.get(f"maps/{found.pk}/summary")
    assert download(project, address, content="summaries")[path] == shown
    half = download(project, address, content="summaries", rule="equal-area", share=0.5)[path]
    assert read_picture(half).any(axis=2).mean() == pytest.approx(0.5, abs=0.01)
    for share in (0, "nan"):
        project.api.get(address, 400, share=share)


def test_open3d_reads_the_salient_points_with_their_colours(project, tmp_path):
    import open3d

    save(tmp_path, download(project, f"{project.at}/truth-files", content="clouds"))
    path = tmp_path / "clouds" / f"{NAMES[0]}.ply"
    cloud = open3d.io.read_point_cloud(str(path))
    rgb, depth, mask = (
        read_picture(project.folder / part / f"{NAMES[0]}.png") for part in ("rgb", "depth", "gt")
    )
    camera = Scene.objects.get(name=NAMES[0]).camera
    expected = open3d.geometry.PointCloud.create_from_depth_image(
        open3d.geometry.Image(depth * (mask > 0)),
        open3d.camera.PinholeCameraIntrinsic(160, 120, camera.fx, camera.fy, camera.cx, camera.cy),
    )
    assert len(cloud.points) > 500
    np.testing.assert_allclose(cloud.points, expected.points, atol=1e-5)
    assert np.array_equal(np.rint(np.array(cloud.colors) * 255), rgb[(mask > 0) & (depth > 0)])
    assert b"intrinsics are assumed" in path.read_bytes()


def test_a_scene_without_a_file_is_listed_with_the_reason(make_project, tmp_path):
    folder = write_rooms(tmp_path / "rooms", NAMES[:2])
    (folder / "depth" / f"{NAMES[1]}.png").unlink()
    project = make_project(None)
    project.import_folder(folder)
    (run,) = project.run("ft")
    files = download(project, f"runs/{run}/files", content="clouds")
    assert [(row["file"], row["why_none"]) for row in rows_of(files["contents.csv"])] == [
        (f"clouds/{NAMES[0]}.ply", ""), ("", "the scene has no depth")
    ]  # fmt: skip
    with_depth, without = SaliencyMap.objects.order_by("scene__name")
    assert download(project, f"maps/{with_depth.pk}/ply") == files[f"clouds/{NAMES[0]}.ply"]
    project.api.get(f"maps/{without.pk}/ply", 400)


@pytest.fixture
def rated(odd_project):
    """Of one scene: two viewers who count, and then one for each reason not to."""
    runs, scene = odd_project.run("ft", "centre-prior"), odd_project.scenes["=1+1"]
    study, _ = odd_project.study("rating", run_ids=runs, viewers=2, scene_ids=[scene])
    odd_project.api.post(f"studies/{study}/participants", count=4)
    people = [
        ParticipantClient(found) for found in odd_project.api.get(f"studies/{study}/participants")
    ]
    stimuli = odd_project.api.get(f"rating-studies/{study}/stimuli")
    shown = {(found["role"], found["condition"]): found["id"] for found in stimuli}
    for person, scores in zip(people, [(1, 1), (2,), (4, 1), (5, 2), (3, 3)], strict=False):
        for condition, score in zip(("ft", "centre-prior"), scores, strict=False):
            person.vote(shown["summary", condition], score)
    people[2].vote(shown["summary", "ft"], 1)
    people[2].vote(shown["bad", ""], 1)
    pointing = {"key": uuid.uuid4(), "item": scene, "points": [[1, 2], [3, 4]], "names": "@lamp"}
    people[2].api.post(f"{people[2].at}/pointings", **pointing)
    odd_project.api.patch(f"participants/{people[0].id}", exclusion_reason="hasty")
    odd_project.api.patch(f"rating-studies/{study}", state="closed")
    people[5].vote(shown["summary", "ft"], 1)
    return f"rating-studies/{study}/files"


def test_either_table_of_votes_reads_back_as_the_votes_that_count(odd_project, rated):
    counted, everything = (
        download(odd_project, rated),
        download(odd_project, rated, everything=True),
    )
    for table in (counted, everything):
        assert [astuple(vote) for vote in read_votes(io.BytesIO(table))] == [
            ("=1+1/centre-prior", "Viewer 3", 1), ("=1+1/centre-prior", "Viewer 4", 2),
            ("=1+1/ft", "Viewer 3", 4), ("=1+1/ft", "Viewer 4", 5),
        ]  # fmt: skip
    assert odd_project.api.get(f"{rated.removesuffix('/files')}/opinions")[0]["scores"]["ft"] == 4.5
    assert [row["status"] for row in rows_of(everything) if row["condition"] != "centre-prior"] == [
        "check", "excluded", "unfinished", "counted", "repeat", "counted", "surplus", "late"
    ]  # fmt: skip
    assert {row["scene"] for row in rows_of(everything)} == {"'=1+1"}


def test_sureal_gets_the_votes_that_count_and_the_paths_of_their_pictures(odd_project, rated):
    dataset = json.loads(download(odd_project, rated, format="sureal", everything=True))
    assert dataset["ref_videos"] == [{"content_id": 0, "content_name": "=1+1", "path": "=1+1.png"}]
    assert [(v["asset_id"], v["content_id"], v["os"]) for v in dataset["dis_videos"]] == [
        (0, 0, {"Viewer 3": 1, "Viewer 4": 2}), (1, 0, {"Viewer 3": 4, "Viewer 4": 5})
    ]  # fmt: skip
    pictures = download(odd_project, rated, format="pictures")
    assert pictures.keys() == {
        "README.txt",
        "votes.csv",
        *(v["path"] for v in dataset["dis_videos"]),
    }
    points = rows_of(download(odd_project, rated, format="pointings"))
    assert [(float(row["y"]), row["names"]) for row in points] == [(2, "'@lamp"), (4, "'@lamp")]


def test_relative_and_floating_point_depth_come_back_unchanged(make_project, tmp_path):
    folder = write_rooms(tmp_path / "rooms", NAMES[:2], parts=("rgb", "depth", "gt", "labels"))
    first, second = sorted((folder / "depth").iterdir())
    first.write_bytes(encode_png((read_picture(first) // 32).astype(np.uint8)))
    np.save(second.with_suffix(".npy"), read_picture(second) / np.float32(1001))
    second.unlink()
    project, other = make_project(None), make_project(None, "other")
    assert project.import_folder(folder, near="dark")["state"] == "done"
    other.import_folder(
        save(tmp_path / "benchmark", download(project, f"{project.at}/truth-files"))
    )
    ours, theirs = (
        list(Scene.objects.filter(project=each.id).values("depth", "depth_settings", "labels"))
        for each in (project, other)
    )
    assert [scene["depth_settings"]["scale"] for scene in theirs] == [None, 1]
    assert theirs == ours
