import numpy as np
import pytest

from pipeline.methods.method import Method
from pipeline.methods.model import Model
from pipeline.methods.registry import METHODS


@pytest.fixture
def memo(monkeypatch, tmp_path):
    """A method that trains in no time."""
    Model({"seen": np.zeros(0)}).save(path := tmp_path / "shipped.npz")
    method = Method(
        "memo", "Memo", "", "", "tests.support.leak_detecting_method", default_model=path
    )
    monkeypatch.setitem(METHODS, "memo", method)
    return "memo"
