"""Expected regions are the renderer's outlines of a demo room, or come from transformers."""

import json

import huggingface_hub as hub
import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from safetensors.torch import save_file
from scipy import ndimage
from transformers import Sam2ImageProcessor, Sam2Model, Sam2Processor

from pipeline.backbones import sam as selection
from pipeline.backbones.pretrained import FOLDER_VARIABLE
from pipeline.errors import InputError
from tests.support.rooms import ROOMS

ROOM = "bedroom-1"
SHAPE = (480, 640)
ON_THE_BED = (350, 360, True)


@pytest.fixture(scope="module")
def rgb():
    return np.asarray(Image.open(ROOMS / "rgb" / f"{ROOM}.jpg"))


@pytest.fixture(scope="module")
def encoding(rgb):
    return selection.encode(rgb)


def outlined(label):
    objects = json.loads((ROOMS / "objects.json").read_text())[ROOM]
    outline = next(found["outline"] for found in objects if found["label"] == label)
    mask = Image.new("1", SHAPE[::-1])
    ImageDraw.Draw(mask).polygon([tuple(point) for point in outline], 1)
    return np.array(mask)


def deepest(mask):
    depth = ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1]
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    return column + 0.5, row + 0.5


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.mark.slow
@pytest.mark.parametrize("label", ["nightstand", "picture"])
def test_one_click_selects_the_whole_object(encoding, label):
    truth = outlined(label)
    region = selection.select(encoding, SHAPE, [(*deepest(truth), True)])
    assert region.dtype == bool
    assert ndimage.label(region, np.ones((3, 3)))[1] == 1
    assert iou(region, truth) > 0.75


def test_a_click_on_a_stripe_selects_most_of_the_bed(encoding):
    """None of the model's readings of one click includes this bed's headboard."""
    assert iou(selection.select(encoding, SHAPE, [(322, 322, True)]), outlined("bed")) > 0.5


@pytest.mark.slow
def test_clicks_on_the_errors_complete_the_bed(encoding):
    truth = outlined("bed")
    clicks = [ON_THE_BED]
    region = selection.select(encoding, SHAPE, clicks)
    while iou(region, truth) < 0.9:
        x, y = deepest(region ^ truth)
        clicks.append((x, y, truth[int(y), int(x)]))
        region = selection.select(encoding, SHAPE, clicks)
        assert len(clicks) <= 6


def test_an_outside_click_takes_a_part_away(encoding):
    assert selection.select(encoding, SHAPE, [ON_THE_BED])[400, 250]
    region = selection.select(encoding, SHAPE, [ON_THE_BED, (250, 400, False)])
    assert region[360, 350]
    assert not region[400, 250]


@pytest.mark.long
def test_the_region_is_the_largest_that_transformers_offers(rgb, encoding):
    processor = Sam2Processor(Sam2ImageProcessor.from_pretrained(selection.NAME))
    inputs = processor(Image.fromarray(rgb), input_points=[[[[350, 360]]]], return_tensors="pt")
    with torch.inference_mode():
        output = Sam2Model.from_pretrained(selection.NAME)(**inputs)
    theirs = torch.cat([level.flatten() for level in output.image_embeddings]).numpy()
    assert encoding.dtype == np.float16
    np.testing.assert_allclose(encoding, theirs, atol=0.02)
    masks = processor.post_process_masks(output.pred_masks, inputs["original_sizes"])[0][0].numpy()
    parts, _ = ndimage.label(max(masks, key=np.sum))
    assert iou(selection.select(encoding, SHAPE, [ON_THE_BED]), parts == parts[360, 350]) > 0.98


@pytest.mark.slow
def test_earlier_calls_do_not_change_the_result(encoding):
    clicks = [ON_THE_BED, (420, 220, True), (100, 440, False)]
    selection._recent.clear()
    at_once = selection.select(encoding, SHAPE, clicks)
    selection._recent.clear()
    selection.warm_up()
    for count in (1, 2, 3):
        selection.select(np.zeros_like(encoding), SHAPE, clicks[:count])
        in_turn = selection.select(encoding, SHAPE, clicks[:count])
    assert np.array_equal(at_once, in_turn)


def test_clicks_scale_with_the_picture(encoding):
    tall = selection.select(encoding, (1440, 640), [(350, 1080, True)])
    assert iou(tall[1::3], selection.select(encoding, SHAPE, [ON_THE_BED])) > 0.99


def test_only_the_nearest_part_stays_and_only_unclicked_specks_are_filled(encoding, monkeypatch):
    expected = np.zeros((256, 256), bool)
    expected[:100, :100] = True
    expected[10:40, 10:40] = expected[80:82, 80:82] = False
    mask = expected.copy()
    mask[60:62, 60:62] = False
    mask[130:, 130:] = True
    monkeypatch.setattr(selection, "_replay", lambda *_: np.float32(mask) - 0.5)
    clicks = [(105, 50, True), (80.5, 80.5, False), (256, 256, False)]
    assert np.array_equal(selection.select(encoding, mask.shape, clicks), expected)
    mask[:] = False
    assert not selection.select(encoding, mask.shape, clicks).any()


@pytest.mark.parametrize(
    ("clicks", "cause"),
    [
        ([], "first click"),
        ([(5, 5, False)], "first click"),
        ([ON_THE_BED, (5, 481, True)], "outside the picture"),
        ([(float("nan"), 5, True)], "outside the picture"),
    ],
)
def test_bad_clicks_are_refused(encoding, clicks, cause):
    with pytest.raises(InputError, match=cause):
        selection.select(encoding, SHAPE, clicks)


def test_other_arrays_are_refused(rgb, encoding):
    with pytest.raises(InputError, match="not a picture's encoding"):
        selection.select(encoding[1:], SHAPE, [ON_THE_BED])
    with pytest.raises(InputError, match="HxWx3 uint8"):
        selection.encode(rgb[..., 0])


def test_missing_or_foreign_weights_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path / "downloads"))
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    selection._network.cache_clear()
    selection._recent.clear()
    with pytest.raises(InputError, match=FOLDER_VARIABLE):
        selection.warm_up()
    (tmp_path / selection.NAME).mkdir(parents=True)
    save_file({"other": torch.zeros(1)}, tmp_path / selection.NAME / "model.safetensors")
    with pytest.raises(InputError, match="does not hold the weights"):
        selection.warm_up()
