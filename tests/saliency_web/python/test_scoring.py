import json
import pickle

import numpy as np
import pytest
from PIL import Image

import saliency_web as sw
from pipeline.formats.pictures import read_mask
from tests.pipeline.metrics.made_pairs import STORED, made_pairs

PAIRS = {name: pair for name, pair in made_pairs().items() if pair[0].shape == pair[1].shape}
PYSODMETRICS = json.loads(STORED.read_text())
MASK, GREY = PAIRS["ordinary"]
MASKS, MAPS = map(np.array, zip(*PAIRS.values(), strict=True))


def assert_as_pysodmetrics(found, name):
    expected = PYSODMETRICS[name]
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-6)


FORMS = {
    "8 bits": lambda array: array,
    "floats": lambda array: array / 255,
    "half floats": lambda array: (array / 255).astype(np.float16),
    "16 bits": lambda array: array * np.uint16(257),
    "wide integers": lambda array: array.astype(np.int64),
    "one channel": lambda array: array[..., None],
    "grey as colour": lambda array: np.dstack([array] * 3),
    "a batch of one": lambda array: array[None, None],
    "by columns": np.asfortranarray,
    "Pillow": Image.fromarray,
    "lists": np.ndarray.tolist,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_pair_scores_as_in_pysodmetrics(form):
    found = sw.score(FORMS[form](GREY), FORMS[form](MASK * np.uint8(255)))
    assert_as_pysodmetrics(found, "ordinary")
    assert found["images"] == 1
    json.dumps(found, allow_nan=False)


def test_masks_and_maps_may_be_boolean_or_of_0_and_1():
    for mask in (MASK, MASK * 1, MASK * 1.0, MASK * 255.0, MASK * 0.6 + 0.1):
        assert_as_pysodmetrics(sw.score(GREY, mask), "ordinary")
    assert_as_pysodmetrics(sw.score(MASK, MASK), "perfect")
    assert_as_pysodmetrics(sw.score(Image.fromarray(MASK), Image.fromarray(MASK)), "perfect")
    assert sw.score(np.ones(MASK.shape, int), MASK)["mae"] == pytest.approx(1 - MASK.mean())
    assert_as_pysodmetrics(sw.score(np.ones((30, 30)) * 77 / 255, MASK), "flat 77")


def test_masks_of_classes_are_read_as_their_files_are():
    classes = np.where(MASK, 7, 0)
    classes[0, :9] = 255  # the void
    assert_as_pysodmetrics(sw.score(GREY, classes), "ordinary")
    with pytest.raises(sw.InputError, match='give mask_values="classes"'):
        sw.score(GREY, MASK * 90)
    assert_as_pysodmetrics(sw.score(GREY, MASK * 90, mask_values="classes"), "ordinary")


def test_pillow_masks_may_have_a_palette_as_in_pascal_voc():
    classes = np.where(MASK, 1, 0).astype(np.uint8)
    classes[0, :9] = 255  # the void
    mask = Image.fromarray(classes)
    mask.putpalette([0, 0, 0, 128, 0, 0, *[0, 128, 0] * 253, 224, 224, 192])
    assert_as_pysodmetrics(sw.score(GREY, mask), "ordinary")
    assert_as_pysodmetrics(sw.score([GREY], [mask.convert("RGB")]), "ordinary")
    with pytest.raises(sw.InputError, match="item 1 of the batch: the mask is a colour picture"):
        sw.score([GREY] * 2, [mask, Image.new("RGB", mask.size, "red")])


@pytest.mark.parametrize("kind", [np.float16, np.float32])
def test_masks_of_classes_may_have_been_divided_by_255(kind):
    classes = np.where(MASK, 7, 0)
    classes[0, :9] = 255  # the void
    for mask in (MASK, classes):
        assert_as_pysodmetrics(sw.score(GREY, (mask / 255).astype(kind)), "ordinary")


@pytest.mark.slow
def test_real_masks_with_soft_edges_are_read_as_their_files_are(real_data):
    for path in (real_data / "sod-mini/gt").iterdir():
        with Image.open(path) as mask:
            assert sw.score(read_mask(path), mask, weighted_f=False)["mae"] == 0, path


@pytest.mark.slow
def test_tensors_may_need_gradients_or_be_half_precision():
    import torch

    maps = torch.tensor(MAPS[:, None] / 255, dtype=torch.float32, requires_grad=True)
    for masks in (torch.tensor(MASKS), torch.tensor(MASKS[:, None]).bfloat16()):
        assert_as_pysodmetrics(sw.score(maps, masks), "all of one size")
    evaluator = sw.Evaluator()
    evaluator.update(list(maps[:2].half()), masks[:2], names=torch.tensor([7, 9]))
    assert_as_pysodmetrics(evaluator.per_image().loc[7], "ordinary")


def test_evaluators_of_several_processes_merge_into_the_whole():
    parts = [sw.Evaluator() for _ in range(3)]
    for _ in range(3):  # more than are added up at once
        parts[0].update(MAPS[:15], MASKS[:15])
        parts[0].compute()
        parts[1].update(list(MAPS[15:]), list(MASKS[15:]))
    first, *others = pickle.loads(pickle.dumps(parts))
    found = first.merge(*others).compute()
    assert_as_pysodmetrics(found, "all of one size")
    assert found["images"] == len(first.per_image()) == 3 * len(MAPS)
    assert others[0].compute() == parts[1].compute()
    for wrong in ([first], [parts[0], parts[0]], [sw.Evaluator(weighted_f=False)]):
        with pytest.raises(sw.InputError):
            first.merge(*wrong)
    assert first.compute() == found
    first.reset()
    assert first.compute() == dict.fromkeys(found) | {"images": 0}


def test_an_evaluator_that_comes_back_as_a_copy_is_not_counted_twice():
    blank = pickle.dumps(sw.Evaluator())
    own, other = pickle.loads(blank), pickle.loads(blank)
    own.update(GREY, MASK)
    other.update(MAPS[:2], MASKS[:2])
    gathered = pickle.loads(pickle.dumps([own, other]))
    whole = sw.Evaluator().merge(*gathered)
    for evaluator, again in ((own, gathered), (whole, [other])):
        with pytest.raises(sw.InputError, match="would count twice"):
            evaluator.merge(*again)
    assert (own.compute()["images"], whole.compute()["images"]) == (1, 3)
    other.reset()
    other.update(GREY, MASK)
    assert whole.merge(other).compute()["images"] == 4


def test_each_image_has_a_row_of_its_own_scores():
    evaluator = sw.Evaluator()
    evaluator.update(MAPS, MASKS, names=PAIRS)
    evaluator.update(GREY, MASK, names="again")
    evaluator.update(GREY, MASK)
    table = evaluator.per_image()
    assert list(table.index) == [*PAIRS, "again", len(PAIRS) + 1]
    for name in PAIRS:
        assert_as_pysodmetrics(table.loc[name], name)
    assert np.isnan(table.at["empty mask", "auc"])


def test_options_leave_out_weighted_f_or_choose_a_profile():
    assert sw.score(GREY, MASK, weighted_f=False) == sw.score(GREY, MASK) | {"f_weighted": None}
    mask, grey = PAIRS["perfect over half the picture"]
    found = sw.score(grey, mask, profile="ji")
    assert set(found) == {"images", "f_adaptive", "f_weighted", "e_adaptive", "s", "mae"}
    assert found["e_adaptive"] == pytest.approx(0.25, abs=1e-3)


@pytest.mark.parametrize(
    ("maps", "masks", "cause"),
    [
        ([GREY, GREY / 20 - 4], [MASK, MASK], "item 1 of the batch: .* Logits need a sigmoid"),
        (GREY * 1.0, MASK, "floats must be from 0 to 1"),
        (np.where(MASK, np.nan, 0), MASK, "NaN"),
        (GREY, MASK * -1, "integers must be from 0 to 255"),
        (MAPS[:3], MASKS[:2], "there are 3 and 2"),
        (GREY.T, MASK, "turned on its side"),
        (np.dstack([GREY, GREY, ~GREY]), MASK, "in colour"),
        (np.zeros((5, 2, 48, 64)), MASKS[:5], r"not \(5, 2, 48, 64\)"),
        (np.dstack([~GREY, GREY]), np.dstack([~MASK, MASK]), "two channels"),
        (GREY[:0], MASK, "no pixels"),
        ("map.png", MASK, "not str"),
        (GREY, None, "not NoneType"),
    ],
)
def test_bad_input_is_named_and_adds_nothing(maps, masks, cause):
    evaluator = sw.Evaluator()
    with pytest.raises(sw.InputError, match=cause):
        evaluator.update(maps, masks)
    assert evaluator.compute()["images"] == 0
