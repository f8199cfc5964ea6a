import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from pipeline.backbones import dinov2
from pipeline.errors import InputError
from pipeline.formats.pictures import encode_png
from pipeline.methods.model import Model
from pipeline.overlap.fingerprint import fingerprint
from saliency_web.management import scene_batch
from tests.pipeline.dinov2_stand_in import describe_part_by_colour, require_weights
from tests.support.rooms import read_picture
from tools.demo_rooms.room import SHIPPED

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    return Path(shutil.copy(SHIPPED / "rgb/bedroom-1.jpg", "photos/a.jpg"))


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setattr(dinov2, "network", lambda name: None)
    monkeypatch.setattr(dinov2, "describe_part", describe_part_by_colour)


def test_one_picture_of_a_set_is_summarised_with_its_depth_and_camera(run):
    require_weights()
    picture = SHIPPED / "rgb/bedroom-1.jpg"
    ended = run("summarise --out out --json", picture)
    assert (ended.json()["problems"], "assumed camera" in ended.err) == ([], False)
    (scene,) = ended.json()["scenes"]
    assert list(scene) == ["name", "scene_type", "probability", "objects"]
    assert (scene["name"], scene["scene_type"]) == ("bedroom-1", "bedroom")
    bed = scene["objects"][0]
    assert list(bed) == ["class", "share", "volume_m3", "centre", "extent", "axes"]
    # The bed was built 2.1 m long, 1.7 m wide and 1.2 m high.
    assert (bed["class"], bed["extent"]) == ("bed", pytest.approx((2.1, 1.7, 1.2), abs=0.15))
    assert bed["volume_m3"] == pytest.approx(np.prod(bed["extent"]), rel=1e-3)
    summary = read_picture(Path("out/bedroom-1.png"))
    kept = summary.any(axis=2)
    np.testing.assert_array_equal(summary[kept], read_picture(picture)[kept])
    assert bed["share"] <= kept.mean() < 0.4


@pytest.mark.parametrize("folder", ["photos", "images"])
def test_the_folders_around_a_picture_without_depth_are_not_searched(
    run, photo, folder, monkeypatch
):
    Path(folder, "holiday").mkdir(parents=True)
    for name in ("b.jpg", "c.jpg", "holiday/d.jpg"):
        shutil.copy(photo, Path(folder, name))
    for beside in (".", folder):
        Path(beside, "in-depth report.pdf").write_text("No picture's depth.")
    shutil.copy(SHIPPED / "depth/bedroom-1.png", Path(folder, "c_depth.png"))
    searched, find = [], scene_batch.find_scenes
    monkeypatch.setattr(
        scene_batch, "find_scenes", lambda at, *a, **k: searched.append(at) or find(at, *a, **k)
    )
    assert run(f"predict centre-prior {folder}/b.jpg --out out").status == 0
    assert searched == [Path(folder, "b.jpg")]
    assert run(f"predict nearness {folder}/c.jpg --out out").status == 0
    assert sorted(path.name for path in Path("out").iterdir()) == ["b.png", "c.png"]


@pytest.mark.usefixtures("stand_in")
def test_relative_depth_gives_no_sizes_and_a_bad_file_stops_no_other(run):
    depth = read_picture(SHIPPED / "depth/bedroom-1.png")
    Path("photos/a_depth.png").write_bytes(encode_png(np.uint8(depth // 32)))
    Path("photos/b.jpg").write_bytes(b"")
    ended = run("summarize photos --out out --json --near dark --method nearness")
    told = json.loads(ended.out)
    assert (ended.status, told["problems"]) == (1, ["b.jpg: the file is empty"])
    (scene,) = told["scenes"]
    assert scene["objects"]
    for found in scene["objects"]:
        assert [found[key] for key in ("volume_m3", "centre", "extent", "axes")] == [None] * 4
    assert [path.name for path in Path("out").iterdir()] == ["a.png"]


@pytest.mark.usefixtures("stand_in")
def test_what_the_answer_rests_on_is_said(run, photo, monkeypatch):
    shutil.copy(SHIPPED / "depth/bedroom-1.png", "photos/a_depth.png")
    memory = Model({}, scenes=(fingerprint(read_picture(photo)),))
    monkeypatch.setattr("saliency_web.management.commands.summarise.shipped_model", lambda: memory)
    ended = run("summarise photos/a.jpg --out out")
    assert "assumed camera" in ended.err
    assert "no test of it (1): a." in ended.err
    assert ended.out.startswith("a: ")
    assert ended.out.endswith("Wrote 1 of 1 summaries to out\n")


@pytest.mark.usefixtures("stand_in")
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("photos --out out --method best", "there is no method 'best'"),
        ("photos --out out --method nearness", "a: this method needs depth"),
        ("photos/a.jpg --out photos", "choose another --out"),
        ("photos/gone.jpg --out out", "gone.jpg"),
    ],
)
def test_mistakes_get_one_line(run, line, cause):
    assert cause in run(f"summarise {line}").failure()


def test_missing_weights_are_reported_once(run, monkeypatch):
    def offline(name):
        raise InputError("the weights could not be downloaded")

    monkeypatch.setattr(dinov2, "network", offline)
    assert (
        run("summarise photos --out out").failure() == "Error: the weights could not be downloaded"
    )
