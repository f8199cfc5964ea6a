import shutil

import pytest

from pipeline.methods.networks import inference


@pytest.fixture(autouse=True)
def data_folder(tmp_path, monkeypatch):
    """An empty one for each test. Weights are large, so they leave the disk and memory after it."""
    folder = tmp_path / "data"
    monkeypatch.setenv("SALIENCY_DATA_DIR", str(folder))
    monkeypatch.setattr(inference, "_loaded", {})
    yield folder
    shutil.rmtree(tmp_path)
