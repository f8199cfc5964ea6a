from pathlib import Path

import pytest

from pipeline.errors import InputError
from pipeline.formats.pairing import maps_in, pair_by_name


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
    with pytest.raises(InputError, match="no file is named after a scene"):
        paired(files, scenes)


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
    assert maps_in(tmp_path) == [inner / "a.png"]


def test_several_methods_at_once_are_refused(tmp_path):
    for method in ("ours", "theirs"):
        (tmp_path / method).mkdir()
    with pytest.raises(InputError, match="ours, theirs"):
        maps_in(tmp_path)
