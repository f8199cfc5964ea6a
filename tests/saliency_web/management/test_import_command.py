import json
import shutil

import numpy as np
import pytest

from tests.pipeline.scene_files import object_mask, photo, write
from tests.support.rooms import HEIGHT, NAMES, WIDTH, read_picture, write_rooms, zipped
from tests.support.server import manage


@pytest.mark.slow
def test_a_dry_run_prints_the_scenes_and_stores_nothing(tmp_path):
    folder = write_rooms(tmp_path / "rooms", NAMES[:1], parts=["rgb"])
    ended = manage(tmp_path / "data", "import", folder, "--dry-run", "--json")
    scene = {"name": NAMES[0], "width": WIDTH, "height": HEIGHT, "median_depth_m": None}
    assert json.loads(ended.stdout) == {"scenes": [scene], "problems": []}
    assert (ended.returncode, (tmp_path / "data").exists()) == (0, False)


def test_a_dry_run_gives_the_published_medians(real_data, tmp_path):
    ended = manage(tmp_path, "import", real_data / "sensors" / "uw-scenes", "--dry-run", "--json")
    medians = sorted(scene["median_depth_m"] for scene in json.loads(ended.stdout)["scenes"])
    assert medians == pytest.approx([0.925, 1.181], abs=0.001)


@pytest.mark.slow
def test_a_bad_file_is_one_line_and_leaves_no_project(tmp_path):
    folder = write_rooms(tmp_path / "rooms")
    (folder / "depth" / f"{NAMES[1]}.png").write_bytes(b"")
    ended = manage(tmp_path / "data", "import", folder)
    assert (ended.returncode, ended.stderr.count("\n")) == (1, 1)
    assert f"depth/{NAMES[1]}.png" in ended.stderr
    assert not (tmp_path / "data").exists()


@pytest.mark.slow
def test_a_folder_and_its_zip_go_to_the_project_of_that_name(tmp_path):
    folder = write_rooms(tmp_path / "rooms")
    (tmp_path / "rooms.zip").write_bytes(zipped(folder))
    said = [
        manage(tmp_path / "data", "import", tmp_path / n).stdout for n in ("rooms", "rooms.zip")
    ]
    assert said[0].startswith("Project rooms. Scenes: 3 added.")
    assert said[1].startswith("Project rooms. Scenes: 3 already there.")


@pytest.mark.slow
def test_predict_takes_an_archive_of_sets_and_can_leave_bad_files_out(tmp_path):
    depths = {"up_1": object_mask(), "up_2": object_mask(), "down_1": ~object_mask()}
    files = {f"{name}_depth.png": near * np.uint8(200) for name, near in depths.items()}
    files |= {f"{name}.png": photo() for name in depths} | {"up_2.png": b""}
    packed = shutil.make_archive(tmp_path / "set", "gztar", write(tmp_path / "set", files))
    options = "--near", "bright", "--near", "down=dark", "--skip-bad", "--out", tmp_path / "maps"
    ended = manage(tmp_path / "data", "predict", "nearness", packed, *options)
    assert (ended.returncode, ended.stderr) == (0, "Left out: up_2.png: the file is empty\n")
    assert ended.stdout.startswith("Wrote 2 maps")
    for name in ("up_1", "down_1"):
        assert np.array_equal(read_picture(tmp_path / "maps" / f"{name}.png") == 255, object_mask())
