import io
from functools import lru_cache

from annotation.core import blobs
from pipeline.methods.model import Model


def store_model(model: Model) -> str:
    buffer = io.BytesIO()
    model.save(buffer)
    return blobs.store(buffer.getvalue(), "npz")


@lru_cache(maxsize=10)
def load_model(file: str) -> Model:
    return Model.load(blobs.load(file))
