"""People's outlines in the files of other tools: one module a tool."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from pipeline.formats.answers import coco, cvat, label_studio, labelme, masks, via
from pipeline.formats.answers.exported import ExportedAnswer
from pipeline.formats.packing import File


@dataclass(frozen=True)
class Format:
    """`write` is given the path of its file or folder, without an extension."""

    title: str
    write: Callable[[str, Iterable[ExportedAnswer]], Iterator[File]]
    # Otherwise it is given everybody's answers, picture by picture.
    is_per_person: bool = True


FORMATS = {
    "masks": Format(masks.TITLE, masks.write),
    "labelme": Format(labelme.TITLE, labelme.write),
    "coco": Format(coco.TITLE, coco.write),
    "cvat": Format(cvat.TITLE, cvat.write),
    "via": Format(via.TITLE, via.write),
    "label-studio": Format(label_studio.TITLE, label_studio.write, is_per_person=False),
}
