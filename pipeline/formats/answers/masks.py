"""A folder for each person, with a picture for each scene: white where it is salient."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pipeline.formats.answers.exported import ExportedAnswer
from pipeline.formats.answers.parsed import Mark, ParsedAnswer, coded_mask
from pipeline.formats.packing import File
from pipeline.formats.pictures import MaskValues, encode_png, read_mask_with_remark
from pipeline.outlines.runs import runs_of

TITLE = "Mask folders"


def read(path: Path, values: MaskValues | None) -> list[ParsedAnswer]:
    mask, remark = read_mask_with_remark(path, values)
    size = mask.shape[1], mask.shape[0]
    marks = [Mark("", coded_mask(runs_of(mask), size))] if mask.any() else []
    return [ParsedAnswer(path.name, size, marks, is_submitted=True, remark=remark)]


def write(path: str, answers: Iterable[ExportedAnswer]) -> Iterator[File]:
    for answer in answers:
        yield f"{path}/{answer.picture}", encode_png(answer.pixels(*answer.regions))
