"""Files written after each tool's own documentation. The pixels expected are worked out by hand."""

import base64
import json
import re
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from pycocotools import mask as coco_mask

from pipeline.errors import InputError
from pipeline.formats.answers.label_studio import encode_layer
from pipeline.formats.pictures import encode_png
from pipeline.outlines import rasterise
from tests.support.answer_files import HEIGHT, WIDTH, block, pixels, save, scan

BOX = block(4, 2, 14, 8)
CORNERS = [[4, 2], [14, 2], [14, 8], [4, 8]]
ROWS, COLUMNS = np.indices((HEIGHT, WIDTH)) + 0.5
ELL = np.array([[0, 1, 1], [0, 1, 0]], bool)
ELL_AT_5_7 = block(6, 7, 8, 8) | block(6, 8, 7, 9)
# From label-studio-sdk 2.1.6's encode_rle: a 6x2 block at (3, 2), and below it alpha 200, then 60.
BRUSH = [
    0, 0, 13, 76, 57, 27, 255, 1, 51, 0, 194, 255, 249, 236, 3, 11, 255, 231, 176, 8, 242, 35, 60,
    225, 92, 224, 0,
]  # fmt: skip


def oval(x, y, across, down, degrees=0):
    offsets = (COLUMNS - x + 1j * (ROWS - y)) * np.exp(-1j * np.radians(degrees))
    return (offsets.real / across) ** 2 + (offsets.imag / down) ** 2 < 1


def shape(kind, points, label="thing", **more):
    return {"label": label, "shape_type": kind, "points": points, "group_id": None, **more}


def labelme(*shapes, path="..\\pictures\\Room.JPG", size=(WIDTH, HEIGHT)):
    about = {"imagePath": path, "imageData": None, "imageWidth": size[0], "imageHeight": size[1]}
    return about | {"version": "5.5.0", "shapes": list(shapes)}


def coco(*entries, names=("room.jpg",)):
    size = {"width": WIDTH, "height": HEIGHT}
    return {
        "images": [{"id": n, "file_name": name, **size} for n, name in enumerate(names)],
        "categories": [{"id": 1, "name": "thing"}],
        "annotations": [{"image_id": 0, "category_id": 1} | entry for entry in entries],
    }


def cvat(shapes, meta=""):
    image = f'<image id="0" name="a/room.jpg" width="{WIDTH}" height="{HEIGHT}">{shapes}</image>'
    return f"<annotations><version>1.1</version><meta>{meta}</meta>{image}</annotations>"


def via(**attributes):
    regions = [{"shape_attributes": attributes, "region_attributes": {}}] if attributes else []
    return {"room.jpg99": {"filename": "room.jpg", "size": 99, "regions": regions}}


def result(**value):
    size = {"original_width": WIDTH, "original_height": HEIGHT}
    return {"id": "a", "to_name": "image", "value": value, **size}


def studio(*annotations, image="/data/upload/3/0a1b2c3d-room.jpg"):
    """An annotation is a dict, or a list of results."""
    given = [a if isinstance(a, dict) else {"result": a, "completed_by": 1} for a in annotations]
    return [{"id": 1, "data": {"depth": "/d/x.png", "image": image}, "annotations": given}]


def percent(**sides):
    return {
        name: 100 * length / (WIDTH if name in ("x", "width", "radiusX") else HEIGHT)
        for name, length in sides.items()
    }


def read(folder, document, **options):
    name = "Ann.xml" if isinstance(document, str) and document.startswith("<") else "Ann.json"
    return scan(save(folder, {name: document}), **options)


RECTANGLE = shape("rectangle", [[14, 8], [4, 2]])
CVAT_BOX = '<box label="thing" xtl="4" ytl="2" xbr="14" ybr="8" z_order="1"/>'
STUDIO_BOX = result(**percent(x=4, y=2, width=10, height=6))
MEANINGS = {
    "labelme polygon": (labelme(shape("polygon", CORNERS)), BOX),
    "labelme 3": (labelme({"label": "a", "points": CORNERS}, size=(None, None)), BOX),
    "labelme rectangle": (labelme(RECTANGLE), BOX),
    "labelme circle": (labelme(shape("circle", [[20, 10], [23, 14]])), oval(20, 10, 5, 5)),
    "labelme mask": (
        labelme(shape("mask", [[5, 7], [7, 8]], mask=base64.b64encode(encode_png(ELL)).decode())),
        ELL_AT_5_7,
    ),
    "labelme hole": (
        labelme(RECTANGLE, shape("rectangle", [[6, 4], [8, 6]], "_background_")),
        BOX & ~block(6, 4, 8, 6),
    ),
    "labelme at twice the size": (
        labelme(shape("rectangle", [[8, 4], [28, 16]]), size=(2 * WIDTH, 2 * HEIGHT)),
        BOX,
    ),
    "labelme with a BOM": ("\ufeff" + json.dumps(labelme(RECTANGLE)), BOX),
    "COCO polygons": (
        coco({"segmentation": [[4, 2, 14, 2, 14, 8, 4, 8], [20, 1, 22, 1, 22, 3, 20, 3], [1, 1]]}),
        BOX | block(20, 1, 22, 3),
    ),
    "COCO runs, by column": (
        coco({"segmentation": {"size": [HEIGHT, WIDTH], "counts": [24, 3, 824]}, "iscrowd": 1}),
        block(1, 1, 2, 4),
    ),
    "COCO box": (coco({"segmentation": [], "bbox": [4, 2, 10, 6]}), BOX),
    "COCO box with an empty polygon": (coco({"segmentation": [[]], "bbox": [4, 2, 10, 6]}), BOX),
    "COCO box, turned in CVAT": (
        coco({"segmentation": [], "bbox": [6, 0, 6, 10], "attributes": {"rotation": 90.0}}),
        BOX,
    ),
    "COCO box among empty annotations": (
        coco({"bbox": [4, 2, 10, 6]}, {"bbox": []}, {"bbox": [3, 3, 0, 0]}, {"bbox": None}),
        BOX,
    ),
    "X-AnyLabeling turned box": (labelme(shape("rotation", CORNERS, direction=1.57)), BOX),
    "CVAT polygon": (cvat('<polygon label="a" points="4.00,2.00;14,2;14,8;4,8"/>'), BOX),
    "CVAT box": (cvat(CVAT_BOX), BOX),
    "CVAT turned box": (cvat('<box xtl="6" ytl="0" xbr="12" ybr="10" rotation="90"/>'), BOX),
    "CVAT turned ellipse": (
        cvat('<ellipse cx="18" cy="11" rx="12" ry="4" rotation="30.00"/>'),
        oval(18, 11, 12, 4, 30),
    ),
    "CVAT mask, by row": (
        cvat('<mask rle="1, 2, 1, 1, 1" left="5" top="7" width="3" height="2"/>'),
        ELL_AT_5_7,
    ),
    "CVAT background above and below": (
        cvat(
            '<box label="background" xtl="6" ytl="4" xbr="8" ybr="6" z_order="2"/>'
            f'{CVAT_BOX}<box label="background" xtl="0" ytl="0" xbr="30" ybr="20" z_order="0"/>'
        ),
        BOX & ~block(6, 4, 8, 6),
    ),
    "VIA polygon": (
        via(name="polygon", all_points_x=[4, 14, 14, 4], all_points_y=[2, 2, 8, 8]),
        BOX,
    ),
    "VIA project": ({"_via_img_metadata": via(name="rect", x=4, y=2, width=10, height=6)}, BOX),
    "VIA circle": (via(name="circle", cx=20, cy=10, r=5), oval(20, 10, 5, 5)),
    "VIA ellipse, in radians": (
        via(name="ellipse", cx=18, cy=11, rx=12, ry=4, theta=np.pi / 6),
        oval(18, 11, 12, 4, 30),
    ),
    "Label Studio box": (studio([STUDIO_BOX]), BOX),
    "Label Studio box, turned about its corner": (
        studio([result(**percent(x=14, y=2, width=6, height=10), rotation=90)]),
        BOX,
    ),
    "Label Studio ellipse": (
        studio([result(**percent(x=18, y=11, radiusX=12, radiusY=4))]),
        oval(18, 11, 12, 4),
    ),
    "Label Studio polygon past the edge": (
        studio([result(points=[[-50, -50], [900, -50], [900, 50], [-50, 50]])]),
        block(0, 0, WIDTH, 11),
    ),
    "Label Studio brush": (
        studio([result(format="rle", rle=BRUSH, brushlabels=["a"])]),
        block(3, 2, 9, 4) | block(3, 4, 4, 5),
    ),
    "Label Studio shape with its label apart": (
        studio([STUDIO_BOX, result(**STUDIO_BOX["value"], labels=["a"]), {"value": {"rating": 4}}]),
        BOX,
    ),
}


@pytest.mark.parametrize("case", MEANINGS)
def test_each_shape_means_the_pixels_that_its_tool_showed(tmp_path, case):
    document, expected = MEANINGS[case]
    seen = read(tmp_path, document)
    assert seen.problems == []
    (found,) = seen.answers
    assert (found.scene, len(found.regions)) == ("room", 1)
    assert np.array_equal(pixels(*found.regions), expected)


@pytest.mark.filterwarnings("ignore:__array__ implementation")
def test_a_coco_polygon_is_what_pycocotools_fills(tmp_path):
    ring = np.random.default_rng(0).uniform(0, HEIGHT, 14).tolist()
    (found,) = read(tmp_path, coco({"segmentation": [ring]})).answers
    expected = coco_mask.decode(coco_mask.frPyObjects([ring], HEIGHT, WIDTH))[..., 0]
    assert np.array_equal(pixels(*found.regions), expected)


FAULTS = {
    "not JSON, or is cut short": json.dumps(labelme(RECTANGLE))[:-9],
    "not XML, or is cut short": cvat(CVAT_BOX)[:-9],
    "not XML": '<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>',
    "not UTF-8": json.dumps(labelme(path="büro.jpg"), ensure_ascii=False).encode("cp1252"),
    "not a file of labelme.*full JSON": [{"image": "room.jpg", "annotator": 1, "label": []}],
    "did not turn it by its EXIF tag": labelme(RECTANGLE, size=(HEIGHT, WIDTH)),
    "drawn on a 40x40 picture, but the scene is 37x23": labelme(RECTANGLE, size=(40, 40)),
    "no size for a picture": labelme(RECTANGLE, size=(10**6, 10**6)),
    "must come from a larger picture": via(name="rect", x=40, y=20, width=100, height=60),
    "'room.jpg': shape 1: 'height' is missing": via(name="rect", x=4, y=2, width=10),
    "no number": labelme(shape("polygon", [[1, 1], [2, 2], [float("nan"), 3]])),
    "a box needs two corners, not 1": labelme(shape("rectangle", [[1, 1]])),
    "not pairs of numbers$": labelme(shape("polygon", [[1, 1], [2], [3, 3]])),
    "the rotation is no number": cvat('<box rotation="left"/>'),
    "does not follow the format$": cvat('<mask rle="a"/>'),
    "an odd number of coordinates": coco({"segmentation": [[1, 1, 9, 1, 9, 9, 1]]}),
    "not 5 values": coco({"bbox": [9, 9, 4, 4, 30]}),
    "cut short: look at line 2$": '{"shapes":\n[}',
    "'cuboid' are not read": cvat("<cuboid/>"),
    "CVAT for images": "<annotations><track/></annotations>",
    "do not add up to the mask's 6": cvat(
        '<mask rle="1, 9" left="0" top="0" width="3" height="2"/>'
    ),
    "do not add up": coco({"segmentation": {"size": [HEIGHT, WIDTH], "counts": "0ooooo1"}}),
    "not of the picture's size": coco({"segmentation": {"size": [WIDTH, HEIGHT], "counts": [851]}}),
    "no image has the id 7": coco({"image_id": 7, "bbox": [1, 1, 2, 2]}),
    "cut short": studio([result(rle=BRUSH[:15])]),
    "lacks original_width": studio([{"value": STUDIO_BOX["value"]}]),
    # As in Label Studio's COCO export, which lists a picture once for each nameless person.
    "Ann has another answer to room": coco(
        {"bbox": [1, 1, 2, 2]}, {"image_id": 1, "bbox": [3, 3, 2, 2]}, names=["room.jpg"] * 2
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_bad_file_is_named_with_its_cause(tmp_path, cause):
    (problem,) = read(tmp_path, FAULTS[cause]).problems
    assert problem.file.startswith("Ann.")
    assert re.search(cause, problem.cause)


BAD_BESIDE_GOOD = [
    labelme(shape("cuboid", CORNERS), RECTANGLE),
    coco({"segmentation": {"size": [HEIGHT, WIDTH], "counts": [3]}}, {"bbox": [4, 2, 10, 6]}),
    cvat(f'<polygon points="1;2"/>{CVAT_BOX}'),
    studio([result(rle=BRUSH[:15]) | {"id": "b"}, STUDIO_BOX]),
    {
        "a": {
            "filename": "room.jpg",
            "regions": [
                {"shape_attributes": {"name": "polygon", "all_points_x": [1], "all_points_y": []}},
                {"shape_attributes": {"name": "rect", "x": 4, "y": 2, "width": 10, "height": 6}},
            ],
        }
    },
]


@pytest.mark.parametrize("document", BAD_BESIDE_GOOD, ids=range(5))
def test_one_bad_shape_is_named_with_its_picture_and_can_be_left_out(tmp_path, document):
    (problem,) = read(tmp_path, document).problems
    assert re.search(r"room.jpg': shape 1\b", problem.cause, re.I)
    seen = read(tmp_path, document, skip_bad=True)
    assert (seen.problems, seen.notes) == ([], [f"Left out: {problem}."])
    assert np.array_equal(pixels(*seen.answers[0].regions), BOX)


def test_what_is_left_out_is_no_answer_and_takes_no_other_picture_with_it(tmp_path):
    names = ["room", "hall", "shop", "yard"]
    boxes = [{"image_id": n, "bbox": [4, 2, 10, 6]} for n in (1, 2, 3, 9)]
    document = coco({"bbox": [1]}, *boxes, names=names)
    document["images"][1]["width"] = None
    document["images"][2]["width"] = 99
    seen = scan(save(tmp_path, {"a.json": document, "b.json": "{"}), names, skip_bad=True)
    assert ([found.scene for found in seen.answers], len(seen.notes)) == (["yard"], 5)


def test_leaving_out_settles_no_conflict_and_hides_no_cause_where_nothing_is_left(tmp_path):
    for cause in ("Ann has another answer to room", "not 5 values"):
        (problem,) = read(tmp_path, FAULTS[cause], skip_bad=True).problems
        assert cause in problem.cause


@pytest.mark.parametrize("pattern", ["{}_aug.jpg", "x/0a1b2c3d-{}.jpg", "{}_jpg.rf.0DmfAU.jpg"])
def test_the_pictures_of_a_file_are_matched_like_any_names(tmp_path, pattern):
    names = [pattern.format(name) for name in ("1", "2", "3")]
    boxes = [{"image_id": n, "bbox": [4, 2, 10, 6]} for n in range(3)]
    seen = read(tmp_path, coco(*boxes, names=names), scenes=["01", "02", "003", "0003"])
    assert [found.scene for found in seen.answers] == ["01", "02"]
    (problem,) = seen.problems
    assert "could be 0003 or 003" in problem.cause


@pytest.mark.parametrize("size", [(WIDTH, HEIGHT), (111, 69), (50, 31), (19, 12)])
def test_a_mask_is_scaled_to_the_pixels_that_it_covers_half_of(tmp_path, size):
    (width, height), random = size, np.random.default_rng(0)
    for left, top, across, down in [(0, 0, *size), *random.integers([-9, -9, 1, 1], 45, (40, 4))]:
        mask = random.random((down, across)) < random.choice([0.02, 0.5, 1])
        whole = np.zeros((200, 200), bool)
        whole[top + 9 : top + 9 + down, left + 9 : left + 9 + across] = mask
        whole = whole[9 : 9 + height, 9 : 9 + width]
        fine = whole.repeat(HEIGHT, 0).repeat(WIDTH, 1).reshape(HEIGHT, height, WIDTH, width)
        png = base64.b64encode(encode_png(mask)).decode()
        by_row = labelme(shape("mask", [[int(left), int(top)]], mask=png), size=size)
        coded = coco_mask.encode(np.asfortranarray(whole, np.uint8))
        by_column = coco({"segmentation": coded | {"counts": coded["counts"].decode()}})
        by_column["images"][0] |= {"width": width, "height": height}
        for document in (by_row, by_column):
            (found,) = read(tmp_path, document).answers
            assert np.array_equal(pixels(*found.regions), fine.mean(axis=(1, 3)) >= 0.5)


def test_a_large_mask_is_never_decoded_for_a_small_scene(tmp_path):
    (width, height), runs = (7400, 4600), [0, 7400 * 2300, 7400 * 2300]
    in_coco = coco({"segmentation": {"size": [height, width], "counts": runs}})
    in_coco["images"][0] |= {"width": width, "height": height}
    layer = encode_layer(block(0, 0, width, 2300, width, height))
    files = {
        "a.json": in_coco,
        "b.xml": cvat(
            f'<mask rle="{str(runs)[1:-1]}" left="0" top="0" width="{width}" height="{height}"/>'
        ),
        "c.json": studio(
            [result(rle=layer) | {"original_width": width, "original_height": height}]
        ),
    }
    save(tmp_path, files)
    tracemalloc.start()
    seen = scan(tmp_path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [pixels(*found.regions).sum() for found in seen.answers] == [19 * 23, 37 * 23, 37 * 12]
    assert peak < width * height / 10


def test_masks_of_class_indices_are_read_or_asked_about(tmp_path):
    outlined = block(3, 1, 15, 9) * np.uint8(255)
    save(tmp_path, {"room.png": encode_png(np.where(BOX, np.uint8(62), outlined))})
    (problem,) = scan(tmp_path, skip_bad=True).problems
    assert "--masks classes" in problem.cause
    seen = scan(tmp_path, masks="classes")
    assert np.array_equal(pixels(*seen.answers[0].regions), BOX)
    assert re.fullmatch("Masks of class indices.*: room.png.", *seen.notes)


def spoilt(value):
    """Each way to put something else in the place of one part of a JSON value."""
    yield from (None, "x", -1, [], {"a": 1}, 1e308)
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(min(len(value), 1)):
            for other in spoilt(value[key]):
                changed = value.copy()
                changed[key] = other
                yield changed


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:overflow", "ignore:invalid value")
def test_no_misplaced_value_gets_past_as_a_crash_or_a_broken_region(tmp_path):
    outcomes = Counter()
    for document, _ in MEANINGS.values():
        for changed in spoilt(document) if isinstance(document, dict | list) else ():
            seen = read(tmp_path, json.dumps(changed))
            outcomes[bool(seen.problems)] += 1
            assert all("\n" not in problem.cause for problem in seen.problems)
            for found in seen.answers:
                assert pixels(*found.regions).shape == (HEIGHT, WIDTH)
    assert min(outcomes[True], outcomes[False]) > 300


@pytest.mark.parametrize(
    ("document", "is_blank"),
    [
        (labelme(), False),
        (studio([]), False),
        (coco(), True),
        (coco() | {"images": [{"id": 0, "file_name": "room.jpg", "width": None}]}, True),
        (cvat(""), True),
        (via(), True),
        (labelme(shape("point", [[3, 3]])), True),
    ],
)
def test_no_shapes_is_an_answer_only_where_the_file_shows_that_one_was_given(
    tmp_path, document, is_blank
):
    (found,) = read(tmp_path, document).answers
    assert (found.regions, found.is_blank) == ([], is_blank)


def test_label_studio_keeps_who_drew_what_and_drops_what_was_skipped(tmp_path):
    seen = read(
        tmp_path,
        studio(
            {"completed_by": 2, "result": [STUDIO_BOX], "lead_time": 4.5},
            {"completed_by": 2, "result": [STUDIO_BOX], "lead_time": 4.5},
            {"completed_by": {"id": 3, "email": "bo@example.org"}, "result": []},
            {"completed_by": 4, "result": [], "was_cancelled": True},
            {"completed_by": 2, "result": []},
        ),
    )
    said = [(found.person, len(found.regions), found.seconds) for found in seen.answers]
    assert said == [("User 2", 1, 4.5), ("bo@example.org", 0, None), ("User 2", 0, None)]
    assert [note.split()[0] + note[-4:] for note in seen.notes] == [
        "Annotations: 1.", "Exact: 1.", "Second: 1."
    ]  # fmt: skip


@pytest.mark.parametrize(
    "address",
    [
        "/data/upload/1/9f8e7d6c-b%C3%BCro_%E5%9C%BA%E6%99%AF_1.jpg",
        "/data/local-files/?d=set/b%C3%BCro%20%E5%9C%BA%E6%99%AF%20%231.jpg",
        "https://example.org/a/bu%CC%88ro%20场景%20%231.JPG?signature=a.png",
        "s3://bucket/büro 场景 #1.jpg",
    ],
)
def test_label_studio_s_addresses_find_their_scene(tmp_path, address):
    seen = read(tmp_path, studio([], image=address), scenes=["büro 场景 #1", "büro 场景", "1"])
    assert [found.scene for found in seen.answers] == ["büro 场景 #1"]


def people(folder, files, **options):
    seen = scan(save(folder, files), **options)
    assert seen.problems == []
    return [found.person for found in seen.answers]


ASSIGNED = cvat(CVAT_BOX, "<job><assignee><username>cy</username></assignee></job>")


@pytest.mark.parametrize(
    ("paths", "content", "names"),
    [
        (["all/Ann/room.json", "all/Bo/room.json"], labelme(), ["Ann", "Bo"]),
        (["Ann/masks/room.png", "Bo/room.png"], encode_png(BOX), ["Ann", "Bo"]),
        (["Ann/day 1/room.png", "Bo/day 1/room.png"], encode_png(BOX), ["Ann", "Bo"]),
        (["x/Ann.json", "x/Bo.json"], coco(), ["Ann", "Bo"]),
        (["Ann/annotations/instances_default.json"], coco(), ["Ann"]),
        (["room.png", "__MACOSX/._room.png", "Thumbs.db"], encode_png(BOX), ["upload"]),
        (["Ann/annotations.xml"], ASSIGNED, ["cy"]),
        (["a.json"], coco(*({"bbox": [1, 1, 2, 2], "annotator": n} for n in "BC")), ["B", "C"]),
    ],
    ids=range(8),
)
def test_people_are_named_by_the_file_or_else_by_its_place(tmp_path, paths, content, names):
    assert people(tmp_path, dict.fromkeys(paths, content)) == names


def test_the_names_in_the_files_can_be_overruled(tmp_path):
    files = dict.fromkeys(["Ann/annotations.xml", "Bo/annotations.xml"], ASSIGNED)
    assert people(tmp_path, files, by_place=True) == ["Ann", "Bo"]
    assert people(tmp_path, files, annotator=" Di\x00 ") == ["Di"]


def test_a_label_can_be_left_out_and_a_group_is_one_region(tmp_path):
    parts = [shape("rectangle", [[x, 0], [x + 2, 2]], "cup") | {"group_id": 0} for x in (0, 20)]
    seen = read(tmp_path, labelme(RECTANGLE, *parts), skip_labels=["thing"])
    (region,) = seen.answers[0].regions
    assert np.array_equal(pixels(region), block(0, 0, 2, 2) | block(20, 0, 22, 2))
    assert seen.labels == {"thing": 1, "cup": 2}


def test_masks_may_have_a_suffix_another_size_and_photographs_beside_them(tmp_path):
    files = {
        "Ann/room_mask.PNG": encode_png(BOX.repeat(2, axis=0).repeat(2, axis=1)),
        "Ann/hall_mask.png": encode_png(BOX),
        "Bo/room.png": encode_png(BOX.astype(np.uint8)),
        "rgb/room.png": b"not looked at",
    }
    seen = scan(save(tmp_path, files))
    assert [np.array_equal(pixels(*found.regions), BOX) for found in seen.answers] == [True] * 2
    assert (seen.unknown, seen.problems) == ({"hall_mask.png"}, [])
    assert "Pictures are named NAME_mask." in seen.notes


def test_an_outline_with_more_points_than_a_participant_may_send_is_kept_whole(tmp_path):
    angles = np.linspace(0, 2 * np.pi, 6000, endpoint=False)
    ring = np.column_stack([20 + 5 * np.cos(angles), 10 + 5 * np.sin(angles)]).tolist()
    (found,) = read(tmp_path, labelme(shape("polygon", ring))).answers
    assert np.array_equal(rasterise(found.regions, WIDTH, HEIGHT), oval(20, 10, 5, 5))


@pytest.mark.parametrize(
    ("name", "cause"), [("notes.txt", "there are no masks"), ("a/Bo.zip", "unpack Bo.zip")]
)
def test_a_folder_with_nothing_to_read_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        scan(save(tmp_path, {name: b""}))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_is_read_as_windows_saves_it(tmp_path, encoding):
    text = json.dumps(labelme(RECTANGLE, path="büro.jpg"), ensure_ascii=False)
    found = read(tmp_path, text.encode(encoding), scenes=["büro"])
    assert np.array_equal(pixels(*found.answers[0].regions), BOX)
