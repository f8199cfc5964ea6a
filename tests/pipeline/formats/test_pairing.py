from pathlib import Path

import pytest

from pipeline.errors import InputError
from pipeline.formats.datasets import map_folders
from pipeline.formats.pairing import Matcher, pair_by_name


def paired(files, scenes):
    pairing = pair_by_name([Path(f"{name}.png") for name in files], scenes)
    return {scene: file.stem for scene, file in pairing.files.items()}


@pytest.mark.parametrize(
    "pattern", ["{}", "{}_sal", "pred_{}", "ours-{}.final", "{}_sal_fuse", "{} (copy)"]
)
def test_a_shared_prefix_or_suffix_is_looked_past(pattern):
    scenes = ["1", "11", "1_left", "Kitchen 2", "kitchen"]
    files = {scene: pattern.format(scene.lower()) for scene in scenes}
    assert paired(files.values(), scenes) == files


def test_letters_may_run_straight_into_a_number():
    assert paired(["img7sal", "img8sal"], ["7", "8"]) == {"7": "img7sal", "8": "img8sal"}


@pytest.mark.parametrize(("files", "scenes"), [(["11", "12"], ["1", "2"]), (["bedroom"], ["room"])])
def test_part_of_a_number_or_word_is_no_name(files, scenes):
    assert paired(files, scenes) == {}


@pytest.mark.parametrize(
    ("label", "scene"),
    [
        ("images/c374a449-raccoon-64.jpg", "raccoon-64"),
        ("12345678-raccoon-64.jpg", "raccoon-64"),
        ("c374a449__0a1b2c3d-raccoon-64.jpg", "raccoon-64"),
        ("raccoon-64_jpg.rf.0DmfAUtFuENCMdnEOE9V.jpg", "raccoon-64"),
        ("Living-room-2-_png.rf.9e107d9d372bb6826bd81d3542a419d6.jpg", "Living room (2)"),
        ("3f2b8c1e-9d4a-4b7e-8a21-0c5d6e7f8a9b_raccoon-64.png", "raccoon-64"),
        ("raccoon-64_9e107d9d372bb682.png", "raccoon-64"),
        ("C:\\data\\LIVING%20ROOM%20(2).JPG", "Living room (2)"),
        ("7", "007"),
        ("raccoon-0064", "raccoon-64"),
        ("shop", "shop_GT"),
        ("shop_sal", "shop_GT"),
        ("bedroom", "bedroom"),
        ("bedroom (2).png", "bedroom"),  # as downloads call it
    ],
)
def test_what_tools_add_to_a_name_or_drop_is_looked_past(label, scene):
    scenes = ["raccoon-64", "raccoon-6", "64", "Living room (2)", "007", "shop_GT"]
    assert Matcher([*scenes, "Bedroom", "bedroom"]).match([label]).names == {label: scene}


@pytest.mark.parametrize(
    "pattern", ["{}_sal", "0a1b2c3d-{}", "{}_jpg.rf.0DmfAU", "0a1b2c3d-{}_sal"]
)
def test_a_hash_or_date_that_is_part_of_a_scenes_name_stays(pattern):
    files = {
        scene: pattern.format(scene) for scene in ["9e107d9d372bb682", "20230101-hall", "hall"]
    }
    assert paired(files.values(), list(files)) == files


def test_the_scenes_may_be_the_ones_with_a_prefix():
    assert paired(["1", "2"], ["frame_001", "frame_002"]) == {"frame_001": "1", "frame_002": "2"}


@pytest.mark.parametrize(
    ("files", "scenes"),
    [
        (["ECSSD_1", "ECSSD_2"], ["DUT_1", "DUT_2"]),
        (["20230102-hall"], ["20230101-hall"]),
        (["room_2"], ["room", "hall"]),
        (["living_room", "shop", "yard"], ["room", "hall"]),
        (["1_12"], ["11_2", "112"]),
    ],
)
def test_other_pictures_with_like_names_are_not_taken(files, scenes):
    assert paired(files, scenes) == {}


@pytest.mark.parametrize(
    ("files", "scenes", "cause"),
    [
        (["1"], ["01", "001"], "1 could be 001 or 01"),
        (["1_sal"], ["01", "001"], "1_sal could be 001 or 01"),
        (["01", "001"], ["1"], "both 001.png and 01.png fit 1"),
        (["0a1b2c3d-a", "1a1b2c3d-a"], ["a"], "keep one of the two"),
        (["a_b"], ["a", "b"], "both NAME_b and a_NAME"),
        (["a", "b", "a_edge", "b_edge", "c_edge"], ["a", "b", "c"], "both NAME_edge and NAME fit"),
    ],
)
def test_where_two_fit_neither_is_taken(files, scenes, cause):
    with pytest.raises(InputError, match=cause):
        paired(files, scenes)


def test_the_closer_of_two_names_is_taken():
    assert paired(["1", "01", "2"], ["01", "02"]) == {"01": "01", "02": "2"}


def test_exact_names_win_over_side_outputs():
    assert paired(["a", "b", "a_edge", "b_edge"], ["a", "b"]) == {"a": "a", "b": "b"}


def test_two_kinds_of_output_are_not_chosen_between():
    with pytest.raises(InputError, match="both NAME_sal and NAME_edge"):
        paired(["a_sal", "b_sal", "a_edge", "b_edge"], ["a", "b"])


def test_wrapping_folders_and_clutter_are_passed(tmp_path):
    inner = tmp_path / "results" / "ours"
    (tmp_path / "__MACOSX").mkdir()
    inner.mkdir(parents=True)
    for path in (inner / "a.png", inner / ".DS_Store", inner.parent / "README.txt"):
        path.touch()
    assert map_folders(tmp_path, []).methods == {"ours": {"": inner}}


def test_maps_beside_a_folder_of_maps_are_refused(tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "a.png").touch()
    with pytest.raises(InputError, match=r"both pictures \(a.png\) and folders \(theirs\)"):
        map_folders(tmp_path, [])


def test_a_signed_address_is_matched_by_its_file():
    address = "https://example.org/set/room.jpg?Expires=9&Signature=ab/c"
    assert Matcher(["room", "c"]).match([address]).names == {address: "room"}
