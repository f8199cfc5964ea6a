"""A folder for each person, with a picture for each scene: white where it is salient."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pipeline.formats.answers.drawings import Drawing
from pipeline.formats.answers.sketches import Mark, Sketch
from pipeline.formats.packing import File
from pipeline.formats.pictures import encode_png, read_mask
from pipeline.outlines import mask_shape

TITLE = "Mask folders"


def read(path: Path) -> Iterator[Sketch]:
    mask = read_mask(path)
    marks = [Mark("", mask_shape(mask))] if mask.any() else []
    yield Sketch(path.name, (mask.shape[1], mask.shape[0]), marks, is_submitted=True)


def write(path: str, drawings: Iterable[Drawing]) -> Iterator[File]:
    for drawing in drawings:
        yield f"{path}/{drawing.picture}", encode_png(drawing.pixels(*drawing.regions))
