"""`score --truth` and `import_answers` on files as people have them.

Expected values come with the files, or are worked out here with NumPy and scikit-image.
"""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from django.core.management import call_command
from PIL import Image
from skimage.draw import polygon2mask

from annotation.models import Marking
from pipeline.errors import InputError
from pipeline.outlines import rasterise
from tests.support.rooms import read_picture


@pytest.fixture
def case(real_data, tmp_path, monkeypatch):
    def enter(name):
        monkeypatch.chdir(shutil.copytree(real_data / "real-files" / name, tmp_path / name))

    return enter


@pytest.fixture
def answers(case, db, django_user_model, monkeypatch):
    """Imports a case's scenes and answers. Gives each scene's pixels, and what was printed."""
    for module in ("choosing", "commands.import_scenes"):
        monkeypatch.setattr(f"saliency_web.management.{module}.prepare_site", lambda: None)
    django_user_model.objects.create_superuser("admin")

    def import_them(name, files):
        case(name)
        run("import_scenes scenes --project P")
        printed, _ = run(f"import_answers {files} --project P --study S --min-votes 1")
        stored = [(found.scene, found.regions) for found in Marking.objects.all()]
        return {s.name: rasterise(regions, s.width, s.height) for s, regions in stored}, printed

    return import_them


def run(line):
    out, err = io.StringIO(), io.StringIO()
    call_command(*line.split(), stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def inside(corners, shape):
    """The pixels whose centre lies in a polygon of x and y."""
    return polygon2mask(shape, np.array(corners)[:, ::-1] - 0.5 + 1e-7)


def bounds(mask):
    rows, columns = np.nonzero(mask)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def test_the_classes_of_a_grey_mask_are_scored_and_not_its_void(case):
    case("mask-grey-void-255")
    printed, notes = run("score --truth gt --maps maps --json")
    assert (json.loads(printed)["mae"], json.loads(printed)["f_max"]) == (0, 1)
    assert "Masks of class indices" in notes
    printed, notes = run("score --truth gt --maps maps --json --masks grey")
    assert json.loads(printed)["f_max"] == pytest.approx(0.07, abs=0.005)


def test_grey_and_palette_classes_get_the_same_votes(case, real_data):
    case("mask-grey-void-255")
    Path("palette").mkdir()
    shutil.copy(real_data / "real-files/labelme/labels/2011_000003.png", "palette/a_mask.png")
    _, notes = run("consensus gt palette --min-votes 1 --out agreed")
    assert np.count_nonzero(read_picture("agreed/a.png")) == 33_773
    assert notes.endswith("gt/a.png, palette/a_mask.png.\n")


def test_a_map_on_its_side_is_refused(case):
    case("map-turned-90")
    with pytest.raises(InputError, match=r"maps/a.png: .*321x481.*481x321.*turned"):
        run("score --truth gt --maps maps")
    Path("square").mkdir()
    Image.open("maps/a.png").resize((352, 352)).save("square/a.png")
    assert json.loads(run("score --truth gt --maps square --json")[0])["images"] == 1


@pytest.mark.parametrize("folder", ["maps", "sal", "plain"])
def test_maps_with_a_suffix_score_like_those_without(case, folder):
    case("score-suffixed-maps")
    printed, notes = run(f"score --truth gt --maps {folder} --json")
    assert json.loads(printed)["mae"] == pytest.approx(0.030103, abs=1e-6)
    assert ("with 100075.png" in notes) == (folder != "plain")


def test_a_coco_box_from_cvat_is_turned(answers):
    drawn, _ = answers("coco-cvat-rotation", "coco_rot.json")
    assert (bounds(drawn["hall"]), drawn["hall"].sum()) == ((90, 15, 110, 135), 2400)


@pytest.mark.parametrize(
    ("name", "file"),
    [("coco-label-studio-names", "result.json"), ("coco-roboflow-names", "roboflow.json")],
)
def test_pictures_with_a_hash_in_their_names_are_matched(answers, name, file):
    drawn, _ = answers(name, file)
    assert {scene: bounds(mask) for scene, mask in drawn.items()} == dict.fromkeys(
        ["raccoon-64", "raccoon-134"], (20, 20, 60, 60)
    )


def test_a_turned_box_from_x_anylabeling_is_a_polygon(answers):
    answers("labelme-rotation-shape", "lm_rotation.json")
    (region,) = Marking.objects.get().regions
    assert region["tool"] == "polygon"
    assert region["points"] == [[100, 20], [150, 70], [130, 90], [80, 40]]


def test_an_empty_annotation_is_left_out_and_counted(answers):
    drawn, printed = answers("coco-empty-bbox", "coco_emptybbox.json")
    assert drawn["hall"].sum() == 1600
    assert "empty shapes, which have no area and are left out: 1." in printed


def test_a_bad_annotation_stops_the_import_unless_it_is_left_out(answers):
    answers("coco-empty-bbox", "coco_emptybbox.json")
    document = json.loads(Path("coco_emptybbox.json").read_bytes())
    document["annotations"][1]["bbox"] = [1, 2]
    Path("Bo.json").write_text(json.dumps(document))
    line = "import_answers Bo.json --project P --study S"
    cause = "Bo.json: 'hall.png': shape 2: bbox needs x, y, width and height, not 2 values"
    with pytest.raises(InputError, match=f"--skip-bad.* {cause}$"):
        run(line)
    assert f"Left out: {cause}." in run(f"{line} --skip-bad")[0]
    assert Marking.objects.count() == 2


def test_panoptic_coco_is_named(answers):
    with pytest.raises(InputError, match="panoptic COCO is not read"):
        answers("coco-panoptic", "panoptic_val.json")


def test_labelme_gives_the_pixels_of_its_own_label_pictures(answers):
    drawn, printed = answers("labelme", "2011_000003.json 2011_000006.json 2011_000025.json")
    assert len(drawn) == 3
    assert "__ignore__" in printed
    for scene, mask in drawn.items():
        expected = ~np.isin(read_picture(f"labels/{scene}.png"), (0, 255))
        assert (mask != expected).sum() <= 0.02 * expected.sum()


def test_via_1_gives_its_shapes(answers):
    drawn, _ = answers("via1", "via.json")
    y, x = np.indices((480, 640)) + 0.5
    for entry in json.loads(Path("via.json").read_bytes()).values():
        expected = np.zeros((480, 640), bool)
        for s in (region["shape_attributes"] for region in entry["regions"].values()):
            if s["name"] == "polygon":
                expected |= inside(np.transpose([s["all_points_x"], s["all_points_y"]]), x.shape)
            elif s["name"] == "rect":
                expected[s["y"] : s["y"] + s["height"], s["x"] : s["x"] + s["width"]] = True
            elif s["name"] != "point":
                rx, ry = s.get("rx", s.get("r")), s.get("ry", s.get("r"))
                expected |= np.hypot((x - s["cx"]) / rx, (y - s["cy"]) / ry) < 1
        assert (drawn[Path(entry["filename"]).stem] != expected).sum() <= 5


def test_cvats_masks_are_scaled_to_the_scene(answers):
    drawn, _ = answers("cvat-rle-masks", "annotations.xml")
    assert drawn["street"].sum() == pytest.approx(163_341, rel=0.01)


def test_label_studio_gives_its_turned_boxes_and_polygons(answers):
    drawn, _ = answers("label-studio-rotated", "export.json")
    for number, task in enumerate(json.loads(Path("export.json").read_bytes())):
        mask = drawn[f"image{number}"]
        expected, percent = np.zeros_like(mask), np.array(mask.shape[::-1]) / 100
        for value in (result["value"] for result in task["annotations"][0]["result"]):
            if "points" in value:
                expected |= inside(value["points"] * percent, mask.shape)
                continue
            width, height = percent * (value["width"], value["height"])
            ring = np.array([0, width, width + 1j * height, 1j * height])
            ring *= np.exp(1j * np.radians(value["rotation"]))
            corners = np.column_stack([ring.real, ring.imag]) + percent * (value["x"], value["y"])
            expected |= inside(corners, mask.shape)
        assert (mask != expected).sum() <= 5


def test_cocos_plain_run_lengths_go_by_column(answers):
    drawn, _ = answers("coco-rle", "instances_val.json")
    assert (bounds(drawn["b"]), drawn["b"].sum()) == ((0, 0, 2, 10), 20)
