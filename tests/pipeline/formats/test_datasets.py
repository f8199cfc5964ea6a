import pytest

from pipeline.errors import InputError
from pipeline.formats.datasets import checked_name, map_folders, mask_folders
from pipeline.formats.depth import DepthOptions
from pipeline.formats.pairing import Matcher
from pipeline.formats.scenes import find_scenes
from tests.pipeline.formats.loading import load, sound, the_problem
from tests.pipeline.scene_files import millimetres, object_mask, photo, scene, write

RELATIVE = object_mask() * photo()[..., 0]


def by_part(dataset, name):
    return {path.replace("/", f"/{dataset}/"): content for path, content in scene(name).items()}


def by_folder(dataset, name):
    return {f"{dataset}/{path}": content for path, content in scene(name).items()}


@pytest.mark.parametrize("layout", [by_part, by_folder])
def test_both_layouts_keep_equal_names_apart(tmp_path, layout):
    write(tmp_path / "wrapping", layout("DES", "1") | layout("DUT", "1") | layout("DUT", "2"))
    scenes = sound(tmp_path)
    assert list(scenes) == ["DES/1", "DUT/1", "DUT/2"]
    assert all(each.median_depth_m == 3 and each.truth.any() for each in scenes.values())
    assert list(sound(tmp_path, dataset="")) == ["DES_1", "DUT_1", "DUT_2"]
    assert list(sound(tmp_path, dataset="All")) == ["All/DES_1", "All/DUT_1", "All/DUT_2"]


def test_a_plain_folder_has_no_dataset_unless_it_is_given_one(tmp_path):
    write(tmp_path / "study", scene("a"))
    assert list(sound(tmp_path)) == ["a"]
    assert list(sound(tmp_path, dataset="Rooms")) == ["Rooms/a"]


def test_depth_is_decided_for_each_dataset_and_for_the_benchmarks_mixed_in_one(tmp_path):
    names = [("metric", "1"), ("NLPR", "1"), ("mix", "DES_1"), ("mix", "DES_2"), ("mix", "DUT_1")]
    for dataset, name in names:
        depth = millimetres() if dataset == "metric" else RELATIVE
        write(tmp_path, by_part(dataset, name) | {f"depth/{dataset}/{name}.png": depth})
    assert len(load(tmp_path)[1]) == 4
    near = {"NLPR": "dark", "mix": "bright", "DES": "dark"}
    scenes = sound(tmp_path, sets={name: DepthOptions(near=way) for name, way in near.items()})
    assert {name: each.depth_settings.near for name, each in scenes.items()} == {
        "NLPR/1": "dark", "metric/1": None,
        "mix/DES_1": "dark", "mix/DES_2": "dark", "mix/DUT_1": "bright",
    }  # fmt: skip


@pytest.mark.parametrize("source", ["", "gt"])
def test_masks_alone_are_scenes_and_maps_beside_them_are_not(tmp_path, source):
    paths = ["gt/DES/1.png", "gt/DUT/1.png", "pred/Ours/DES/1.png"]
    write(tmp_path, dict.fromkeys(paths, object_mask()))
    listing = find_scenes(tmp_path / source)
    assert {s.full_name: s.has_picture for s in listing.scenes} == {"DES/1": False, "DUT/1": False}
    assert listing.unread == ([] if source else ["pred/"])
    assert sound(tmp_path / source)["DUT/1"].truth.tolist() == object_mask().tolist()
    assert not find_scenes(tmp_path / source, with_truth=False).scenes


def test_a_dataset_may_lack_all_of_its_pictures_but_not_some(tmp_path):
    write(tmp_path, by_part("DES", "1") | {"gt/SOD/1.png": object_mask()})
    assert list(sound(tmp_path)) == ["DES/1", "SOD/1"]
    write(tmp_path, {"gt/DES/2.png": object_mask()})
    assert the_problem(tmp_path) == "gt/DES/2.png: no picture is called '2'"


def test_masks_beside_depth_are_not_taken_without_their_misplaced_pictures(tmp_path):
    write(tmp_path, {"gt/a.png": object_mask()})
    assert list(sound(tmp_path)) == ["a"]
    write(tmp_path, {"depth/a.png": millimetres(), "fotos/a.png": photo()})
    assert "put the pictures in rgb/" in the_problem(tmp_path)


@pytest.mark.parametrize(
    "table",
    [
        "dataset,name,group\ndes,1,a\nDUT,1,b",
        "name,group\nDES/1,a\nDUT/1.png,b",
        "name,group\nDES_1,a\nDUT_1,b",
    ],
)
def test_a_table_tells_equal_names_apart(tmp_path, table):
    write(tmp_path, by_part("DES", "1") | by_part("DUT", "1") | {"scenes.csv": table})
    assert [each.group for each in sound(tmp_path).values()] == ["a", "b"]


def test_a_table_that_leaves_the_dataset_open_is_refused(tmp_path):
    write(tmp_path, by_part("DES", "1") | by_part("DUT", "1") | {"scenes.csv": "name,group\n1,a"})
    assert "could be des/1 or dut/1" in the_problem(tmp_path)


def test_a_table_gives_datasets_to_a_plain_folder(tmp_path):
    write(tmp_path, scene("a") | scene("b") | {"scenes.csv": "name,dataset\na,DES\nb,des"})
    assert list(sound(tmp_path)) == ["DES/a", "DES/b"]


@pytest.mark.parametrize("name", ["a/b", "a:b", "..", "no-dataset", "x" * 101])
def test_a_name_that_no_folder_could_have_is_refused(name):
    with pytest.raises(InputError, match="cannot name a dataset"):
        checked_name(name)


@pytest.mark.parametrize("pattern", ["gt/{}", "{}/GT"])
def test_masks_are_found_in_both_layouts(tmp_path, pattern):
    folders = {name: tmp_path / pattern.format(name) for name in ("DES", "DUT")}
    for folder in folders.values():
        write(folder, {"1.png": b""})
    assert mask_folders(tmp_path) == folders
    assert mask_folders(folders["DES"]) == {"": folders["DES"]}


@pytest.mark.parametrize(
    ("folders", "methods", "unknown"),
    [
        ("A/DES A/dut_o B/DES B/SSD", {"A": ["DES", "DUT-O"], "B": ["DES"]}, ["SSD"]),
        ("all/gt/DES all/pred/A/DES", {"A": ["DES"]}, []),
        ("x/DES/A x/DES/B x/DUT-O/A", {"A": ["DES", "DUT-O"], "B": ["DES"]}, []),
        ("DES/GT DES/pred/A DUT-O/pred/A", {"A": ["DES", "DUT-O"]}, []),
        ("DES DUT-O", {"": ["DES", "DUT-O"]}, []),
        ("results/A results/B", {"A": [""], "B": [""]}, []),
        ("pred/A/SSD", {}, ["SSD"]),
    ],
)
def test_maps_are_found_by_method_and_dataset(tmp_path, folders, methods, unknown):
    write(tmp_path, {f"{folder}/1.png": b"" for folder in folders.split()})
    found = map_folders(tmp_path, ["DES", "DUT-O"])
    assert {method: list(own) for method, own in found.methods.items()} == methods
    assert [folder.name for folder in found.unknown] == unknown


def test_a_label_is_matched_in_the_dataset_that_it_names():
    expected = {
        "DES/1.png": "DES/1",
        "C:\\data\\dut-o\\RGB\\01.jpg": "DUT-O/1",
        "/data/local-files/?d=DES/1.png": "DES/1",
        "DUT-O_1.png": "DUT-O/1",
        "2.png": "DUT-O/2",
    }
    matches = Matcher(["DES/1", "DUT-O/1", "DUT-O/2"]).match([*expected, "1.png", "DES/2.png"])
    assert matches.names == expected
    with pytest.raises(InputError, match="could be DES/1 or DUT-O/1: put its dataset's folder"):
        matches.require_clear("1.png")
