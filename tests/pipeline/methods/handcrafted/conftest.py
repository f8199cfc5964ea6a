import hashlib

import numpy as np
import pytest
from scipy.io import savemat
from scipy.spatial.distance import cdist
from scipy.special import softmax

from pipeline.methods.handcrafted import colour_names


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the user's table or cache, or asks the real source."""
    monkeypatch.delenv("SALIENCY_COLOUR_NAMES", raising=False)
    monkeypatch.delenv("SALIENCY_WEIGHTS_DIR", raising=False)
    monkeypatch.setattr(colour_names, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    monkeypatch.setattr(colour_names, "SOURCE", (tmp_path / "absent").as_uri())


@pytest.fixture
def made_up_table(tmp_path, monkeypatch):
    """The file of a table that names each colour after the nearest prototype, taken as genuine."""
    blue, green, red = np.indices((32, 32, 32)).reshape(3, -1) / 31
    distances = cdist(np.column_stack([red, green, blue]), list(colour_names.PROTOTYPES.values()))
    file = tmp_path / "w2c.mat"
    savemat(file, {"w2c": softmax(-20 * distances, axis=1)})
    monkeypatch.setattr(colour_names, "SHA256", hashlib.sha256(file.read_bytes()).hexdigest())
    return file
