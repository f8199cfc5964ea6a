"""Reads and writes people's outlines in the formats of other annotation tools.

Each tool has a module with `read` and `write`. To import, `scan` goes through a folder: `files`
picks each file's reader, the reader returns the types in `parsed`, and `to_regions` scales them to
the scene. To export, a writer in FORMATS is given the type in `exported`.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from pipeline.formats.answers import coco, cvat, label_studio, labelme, masks, via
from pipeline.formats.answers.exported import ExportedAnswer
from pipeline.formats.packing import File


@dataclass(frozen=True)
class Format:
    """A format that answers can be downloaded in.

    `write` takes the path of its file or folder, without an extension, and yields the files.
    """

    title: str
    write: Callable[[str, Iterable[ExportedAnswer]], Iterator[File]]
    # If False, one call gets everybody's answers, ordered by picture.
    is_per_person: bool = True


FORMATS = {
    "masks": Format(masks.TITLE, masks.write),
    "labelme": Format(labelme.TITLE, labelme.write),
    "coco": Format(coco.TITLE, coco.write),
    "cvat": Format(cvat.TITLE, cvat.write),
    "via": Format(via.TITLE, via.write),
    "label-studio": Format(label_studio.TITLE, label_studio.write, is_per_person=False),
}
