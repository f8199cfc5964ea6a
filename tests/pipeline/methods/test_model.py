import numpy as np
import pytest

from pipeline.methods.model import Model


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
