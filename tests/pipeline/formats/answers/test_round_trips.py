import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

from pipeline.formats.answers import FORMATS
from pipeline.formats.answers.exported import ExportedAnswer
from pipeline.formats.answers.label_studio import decode_layer, encode_layer
from pipeline.outlines.runs import pixels_of
from tests.support.answer_files import (
    HEIGHT,
    WIDTH,
    answers,
    block,
    masks,
    pixels,
    save,
    scan,
    seeded,
)

SCENE, PERSON = "büro 场景 #1 & 100%.v2", "Zoë O'Neil"
KEEP_SHAPES = ["labelme", "cvat", "via", "label-studio"]
# pycocotools' decoder predates NumPy 2.
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")


def export(folder, format, regions):
    drawing = ExportedAnswer(SCENE, WIDTH, HEIGHT, PERSON, regions, 2.5)
    return save(Path(folder), FORMATS[format].write(f"answers/{PERSON}", [drawing]))


def read_back(format, regions):
    with tempfile.TemporaryDirectory() as folder:
        read = scan(export(folder, format, regions), [SCENE, "other"])
    assert (read.problems, read.notes, read.unknown) == ([], [], set())
    (found,) = read.answers
    assert (found.person, found.scene, found.is_blank) == (PERSON, SCENE, False)
    return found.regions


@pytest.mark.slow
@seeded(120)
@given(answers)
def test_an_answer_comes_back_from_every_format_with_the_same_pixels(regions):
    covering = [pixels(region) for region in regions if pixels(region).any()]
    for format in FORMATS:
        back = read_back(format, regions)
        assert np.array_equal(pixels(*back), pixels(*regions)), format
        if format != "masks":
            assert np.array_equal(list(map(pixels, back)), covering), format


@pytest.mark.parametrize("format", KEEP_SHAPES)
def test_plain_shapes_stay_shapes_that_can_be_edited(format):
    plain = [
        {"tool": "polygon", "points": [[1.25, 2.5], [30.1, 3.0], [12.0, 23.0]]},
        {"tool": "box", "points": [[0.5, 1.5], [10.5, 7.33]]},
        *[{"tool": "ellipse", "points": [[3.1, 4.2], [20.7, 19.01]]}] * (format != "labelme"),
    ]
    assert read_back(format, plain) == plain


@pytest.mark.parametrize("format", KEEP_SHAPES)
def test_a_loop_that_other_tools_would_leave_open_is_not_sent_as_drawn(format):
    star = [[18, 0], [29, 23], [1, 7], [36, 7], [7, 23]]
    (back,) = read_back(format, [{"tool": "freehand", "points": star}])
    assert back.get("points") != star
    assert pixels(back)[11, 18]


@seeded(40)
@given(answers)
def test_pycocotools_reads_the_same_pixels_areas_and_boxes(regions):
    with tempfile.TemporaryDirectory() as folder:
        coco = COCO(export(folder, "coco", regions) / "answers" / f"{PERSON}.json")
    assert [image["file_name"] for image in coco.imgs.values()] == [f"{SCENE}.png"]
    covering = [pixels(region) for region in regions if pixels(region).any()]
    for entry, mask in zip(coco.anns.values(), covering, strict=True):
        rows, columns = np.nonzero(mask)
        assert np.array_equal(coco.annToMask(entry), mask)
        assert entry["bbox"] == [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]
        assert (entry["area"], entry["annotator"]) == (mask.sum(), PERSON)


@seeded(60)
@given(masks)
def test_what_pycocotools_packs_is_unpacked(small):
    mask = small.repeat(7, axis=0).repeat(5, axis=1)
    coded = coco_mask.encode(np.asfortranarray(mask, np.uint8))
    height, width = mask.shape
    document = {
        "images": [{"id": 1, "file_name": "room.jpg", "width": width, "height": height}],
        "annotations": [
            {"image_id": 1, "segmentation": coded | {"counts": coded["counts"].decode()}}
        ],
    }
    with tempfile.TemporaryDirectory() as folder:
        files = save(Path(folder), {"a.json": json.dumps(document)})
        (found,) = scan(files, size=(width, height)).answers
    assert np.array_equal(ExportedAnswer("", width, height, "", []).pixels(*found.regions), mask)


def test_a_brush_layer_may_have_runs_longer_than_one_stretch():
    mask = block(0, 100, 640, 479, 640, 480)
    assert np.array_equal(pixels_of(decode_layer(encode_layer(mask), 640, 480), 640, 480), mask)
