import io
import pickle

import numpy as np
import pytest
from safetensors.numpy import load_file

from pipeline.methods.model import Model
from pipeline.overlap.landmarks import landmarks_of
from tests.pipeline.box_rooms import noise


def test_arrays_card_and_scenes_survive_saving(tmp_path):
    card = {"Zero first": 0, "Crédit": ["a", None]}
    Model({"weights": np.eye(2, dtype=np.float16)}, card, ("ab", "cd")).save(tmp_path / "m.npz")
    loaded = Model.load(tmp_path / "m.npz")
    assert list(loaded.arrays) == ["weights"]
    np.testing.assert_array_equal(loaded.arrays["weights"], np.eye(2, dtype="f2"), strict=True)
    assert (list(loaded.card.items()), loaded.scenes) == (list(card.items()), ("ab", "cd"))


def test_pickled_objects_are_neither_saved_nor_loaded(tmp_path):
    objects = np.array([{}], object)
    with pytest.raises(ValueError, match="pickle"):
        Model({"code": objects}).save(tmp_path / "saved.npz")
    np.savez(tmp_path / "foreign.npz", code=objects)
    with pytest.raises(ValueError, match="pickle"):
        Model.load(tmp_path / "foreign.npz")


def test_a_network_is_a_safetensors_file_whose_weights_stay_on_disk(tmp_path):
    file, weights = tmp_path / "model", np.arange(1e5, dtype=np.float32)
    landmarks = (landmarks_of(noise((90, 120))), b"")
    purpose = "mirv", {"near_shown_as": "dark"}
    Model({"side": np.array(96)}, {"A": 1}, ("ab",), landmarks, *purpose, {"w": weights}).save(file)
    np.testing.assert_array_equal(load_file(file)["w"], weights)
    assert len(pickle.dumps(Model.load(file))) < weights.nbytes / 50
    for model in (Model.load(file), Model.load(io.BytesIO(file.read_bytes()))):
        assert (model.arrays, model.card, model.scenes) == ({"side": 96}, {"A": 1}, ("ab",))
        assert (model.landmarks, model.method, model.parameters) == (landmarks, *purpose)
        assert list(model.tensors) == ["w"]
        np.testing.assert_array_equal(model.tensors["w"], weights)
    file.write_bytes(file.read_bytes()[:-1])
    with pytest.raises(ValueError, match="header"):
        Model.load(file)
