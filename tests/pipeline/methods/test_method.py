import sys
from types import SimpleNamespace

import numpy as np
import pytest

from pipeline.errors import InputError
from pipeline.methods.method import Method, Parameter
from pipeline.methods.model import Model
from tests.pipeline.box_rooms import frame_of, noise

PARAMETERS = (
    Parameter("count", 3, "", limits=(1, 9)),
    Parameter("share", 0.5, "", limits=(0, 1)),
    Parameter("smooth", True, ""),
    Parameter("form", "old", "", choices=("old", "new")),
)
DEFAULTS = {"count": 3, "share": 0.5, "smooth": True, "form": "old"}
FRAME = frame_of(noise((1, 4)))


@pytest.fixture
def method_of(monkeypatch):
    def build(code=None, **fields):
        monkeypatch.setitem(sys.modules, "made_up", SimpleNamespace(**code or {}))
        return Method("made-up", "", "", "", "made_up", parameters=PARAMETERS, **fields)

    return build


def test_parameters_take_their_defaults_or_are_read_from_text(method_of):
    assert method_of().resolve_parameters() == DEFAULTS
    given = {"count": " 9", "share": 1, "smooth": "False", "form": "new"}
    settled = method_of().resolve_parameters(given)
    assert settled == {"count": 9, "share": 1, "smooth": False, "form": "new"}
    assert [type(value) for value in settled.values()] == [int, float, bool, str]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"count": 10}, "count must be a whole number from 1 to 9, not '10'"),
        ({"count": 2.5}, "whole number"),
        ({"count": True}, "whole number"),
        ({"share": "nan"}, "share must be a number from 0 to 1"),
        ({"share": None}, "share must be a number"),
        ({"smooth": "maybe"}, "one of true, false"),
        ({"form": "newer"}, "one of old, new"),
        ({"size": 1}, "no parameter 'size'"),
    ],
)
def test_a_bad_parameter_is_named(method_of, given, cause):
    with pytest.raises(InputError, match=cause):
        method_of().resolve_parameters(given)


def test_a_map_is_clipped_and_rounded_to_bytes(method_of):
    method = method_of({"compute": lambda frame, **_: np.array([[-0.1, 0.25, 0.999, 1.2]])})
    grey = method.predict(FRAME)
    assert (grey.dtype, grey.tolist()) == (np.uint8, [[0, 64, 255, 255]])


@pytest.mark.parametrize("saliency", [np.zeros((4, 1)), np.full((1, 4), np.nan)])
def test_a_broken_map_is_never_stored(method_of, saliency):
    with pytest.raises(ValueError, match="no finite map"):
        method_of({"compute": lambda frame, **_: saliency}).predict(FRAME)


def test_training_gets_the_settled_and_the_fixed_parameters(method_of):
    code = {
        "sample": lambda *given, **named: (given, named),
        "fit": lambda *given, **named: Model({}, {"got": (given, named)}),
    }
    method, expected = method_of(code, fixed=(("kind", 7),)), DEFAULTS | {"count": 2, "kind": 7}
    assert method.sample(FRAME, "truth", 5, {"count": 2}) == ((FRAME, "truth", 5), expected)
    model = method.fit(["s"], ["g"], 5, {"count": 2})
    assert model.card["got"] == ((["s"], ["g"], 5), expected)
    assert (model.method, model.parameters) == ("made-up", DEFAULTS | {"count": 2})


def test_a_given_model_replaces_the_default(method_of, tmp_path):
    Model({}, {"name": "default"}).save(tmp_path / "model.npz")
    code = {"stages": lambda frame, model, **_: model.card["name"]}
    method = method_of(code, default_model=tmp_path / "model.npz")
    assert method.stages(FRAME) == "default"
    assert method.stages(FRAME, model=Model({}, {"name": "own"})) == "own"
