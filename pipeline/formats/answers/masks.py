"""A folder for each person, with a picture for each scene: white where it is salient."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pipeline.formats.answers.exported import Drawing
from pipeline.formats.answers.parsed import Mark, Sketch, coded_mask
from pipeline.formats.packing import File
from pipeline.formats.pictures import MaskValues, encode_png, read_mask_with_remark
from pipeline.outlines.runs import runs_of

TITLE = "Mask folders"


def read(path: Path, values: MaskValues | None) -> list[Sketch]:
    mask, remark = read_mask_with_remark(path, values)
    size = mask.shape[1], mask.shape[0]
    marks = [Mark("", coded_mask(runs_of(mask), size))] if mask.any() else []
    return [Sketch(path.name, size, marks, is_submitted=True, remark=remark)]


def write(path: str, drawings: Iterable[Drawing]) -> Iterator[File]:
    for drawing in drawings:
        yield f"{path}/{drawing.picture}", encode_png(drawing.pixels(*drawing.regions))
