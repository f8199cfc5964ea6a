import numpy as np
import openpyxl
import pytest

from pipeline.formats.options import ImportOptions
from pipeline.formats.scenes import find_scenes
from pipeline.frame import Intrinsics
from tests.pipeline.formats.loading import load, sound, the_problem
from tests.pipeline.formats.made_files import by
from tests.pipeline.scene_files import millimetres, object_mask, photo, scene, write

FILES = {
    "day 1/cam.jpg": photo(),
    "day 1/z.png": millimetres() * 5,
    "day 2/cam.jpg": photo(),
    "day 2/z.png": object_mask() * np.uint8(200),
    "drawn/x.png": object_mask(),
}
ROWS = [
    ["Name", "RGB", "Depth", "Mask", "Group", "Tags", "Split", "Depth scale", "Near"],
    ["one", "day 1/cam.jpg", "day 1/z.png", "drawn/x.png", "hall", "dim, Glass", "test", 5000, ""],
    ["two", "day 2\\cam.jpg", "./day 2/z.png", "", "hall", "glass; glass", "train", "", "Bright"],
]


def as_csv(rows):
    return "\n".join(",".join(f'"{cell}"' for cell in row) for row in rows)


def as_workbook(rows):
    book = openpyxl.Workbook()
    for row in (["Our scenes"], [], *rows):
        book.active.append(row)
    return by(book.save)


@pytest.mark.parametrize(
    ("name", "saved"),
    [("scenes.csv", as_csv), ("Scenes.XLSX", as_workbook), ("manifest.csv", as_csv)],
)
def test_a_table_of_paths_brings_files_details_and_each_scenes_depth_settings(
    tmp_path, name, saved
):
    write(tmp_path / "wrapping", FILES | {name: saved(ROWS)})
    one, two = sound(tmp_path, scale=1000, near="dark").values()
    assert (one.name, one.median_depth_m, one.group) == ("one", 3, "hall")
    np.testing.assert_array_equal(one.truth, object_mask())
    np.testing.assert_array_equal(two.frame.depth, np.where(object_mask(), 1, 5))
    listed = find_scenes(tmp_path / "wrapping" / name).scenes
    assert [(each.tags, each.split) for each in listed] == [
        (("dim", "Glass"), "test"),
        (("Glass",), "train"),
    ]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("rgb\nday 1/cam.jpg\nday 2/cam.jpg", "row 3: 'cam' is already in row 2"),
        ("rgb,depth\nday 1/cam.jpg,day 1/Z2.png", "row 2: there is no file 'day 1/Z2.png'"),
        ("rgb\n../set/day 1/cam.jpg", "row 2: the path '../set/day 1/cam.jpg' leaves its folder"),
        ("rgb\n/day 1/cam.jpg", "leaves its folder"),
        ("name,rgb\n../up,day 1/cam.jpg", "row 2: the name '../up' must be fit for a file"),
        ("rgb,near\nday 1/cam.jpg,white", "row 2: near must be bright or dark"),
        ("rgb,depth_scale\nday 1/cam.jpg,0.001", "for 0.001 m a unit, give 1000"),
        ("rgb;depth_scale\nday 1/cam.jpg;1.000", "can be read two ways"),
    ],
)
def test_a_bad_row_is_named(tmp_path, table, cause):
    assert cause in the_problem(write(tmp_path / "set", FILES | {"scenes.csv": table}))


def test_other_columns_and_other_programs_manifests_are_passed_over(tmp_path):
    write(tmp_path, scene("a") | {"manifest.csv": "file,sha256\nrgb/a.png,00"})
    assert sound(tmp_path)["a"].median_depth_m == 3
    for cells in ("a,red,hall", "a,rgb/a.png,hall"):
        found = sound(write(tmp_path, {"scenes.csv": f"name,colour,group\n{cells}"}))["a"]
        assert (found.median_depth_m, found.group) == (3, "hall")


def test_a_table_may_lie_in_a_wrapping_folder_or_elsewhere(tmp_path):
    write(tmp_path / "set" / "inner", scene("a"))
    write(
        tmp_path, {"set/scenes.csv": "name,group\na,hall", "t.csv": "name,fx,fy,cx,cy\na,9,9,3,2"}
    )
    assert sound(tmp_path / "set")["a"].group == "hall"
    found = sound(tmp_path / "set", manifest=tmp_path / "t.csv")["a"]
    assert (found.group, found.intrinsics) == ("", Intrinsics(9, 9, 3, 2))
    assert "gone.csv: the file cannot" in load(tmp_path / "set", tmp_path / "gone.csv")[1][0]


def test_real_benchmarks_of_both_directions_come_in_one_go(real_data, tmp_path):
    names = [path.stem for path in (real_data / "sod-mini/rgb").iterdir()]
    rows = [(name, "dark" if name.startswith(("DES", "SSD")) else "bright") for name in names]
    write(tmp_path, {"near.csv": as_csv([("name", "near"), *rows])})
    scenes = sound(real_data / "sod-mini", manifest=tmp_path / "near.csv")
    assert len(scenes) == 35
    for benchmark in ("DES", "DUT", "NJU2K", "NLPR", "SSD"):  # salient objects tend to be nearer
        own = [each for name, each in scenes.items() if name.startswith(benchmark)]
        gaps = [
            np.nanmean(s.frame.depth[~s.truth]) - np.nanmean(s.frame.depth[s.truth]) for s in own
        ]
        assert np.mean(gaps) > 0


def test_a_manifests_columns_can_be_chosen_and_the_others_are_named(tmp_path):
    write(tmp_path, scene("a") | {"scenes.csv": "Bild;Raum;Notiz\na;Küche;x".encode("cp1252")})
    assert "say which of Bild, Raum, Notiz to use" in the_problem(tmp_path)
    listing = find_scenes(tmp_path, ImportOptions(columns={"name": "Bild", "group": "raum"}))
    assert [each.group for each in listing.scenes] == ["Küche"]
    assert "scenes.csv: Columns not read: Notiz." in listing.notes
    (tmp_path / "scenes.csv").unlink()
    [problem] = find_scenes(tmp_path, ImportOptions(columns={"name": "Bild"})).problems
    assert "there is no such table" in problem.cause


def test_a_column_of_paths_can_be_chosen(tmp_path):
    write(tmp_path, FILES | {"scenes.csv": "left,z\nday 1/cam.jpg,day 1/z.png"})
    [found] = find_scenes(tmp_path, ImportOptions(columns={"rgb": "left", "depth": "z"})).scenes
    assert (found.name, found.depth) == ("cam", tmp_path / "day 1/z.png")


def test_a_column_called_image_may_hold_names(tmp_path):
    write(tmp_path, scene("a") | {"scenes.csv": "image,group\na,hall"})
    assert [each.group for each in find_scenes(tmp_path).scenes] == ["hall"]
