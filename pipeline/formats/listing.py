"""The types that describe the scenes found in a folder, before any picture is opened."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from PIL import Image

from pipeline.formats import depth_files
from pipeline.formats.datasets import full_name
from pipeline.formats.depth import DepthOptions, Near
from pipeline.formats.depth_sets import DepthSet
from pipeline.formats.folders import some_of
from pipeline.formats.options import ImportOptions
from pipeline.formats.pictures import (
    decode,
    labels_of,
    may_be_depth,
    orientation_of,
    read_bytes,
    rgb_of,
)
from pipeline.formats.problems import BadFile, Problem, file_errors
from pipeline.formats.stored import Reader, StoredArray
from pipeline.formats.tables import Table
from pipeline.frame import Intrinsics


def picture_reader(convert: Callable[[Image.Image], np.ndarray]) -> Reader:
    """Makes a Reader that decodes a picture file and passes it through `convert`."""

    def read(path: Path) -> StoredArray:
        image = decode(read_bytes(path))
        return StoredArray(convert(image), orientation_of(image))

    return read


def read_picture(path: Path) -> StoredArray:
    image = decode(read_bytes(path))
    is_graded = image.mode == "RGBA" and may_be_depth(np.asarray(image.getchannel("A")))
    return StoredArray(rgb_of(image), orientation_of(image), may_hold_depth=is_graded)


def blank_picture(width: int, height: int) -> np.ndarray:
    """Returns the plain grey that stands in for the picture of a scene that has only a mask."""
    return np.full((height, width, 3), 128, np.uint8)


@dataclass(frozen=True)
class SceneFiles:
    """The paths of one scene's files, the functions that read them, and its details.

    `scale` and `near` are what its layout or the manifest states, and take priority over the user's
    options; `usual_scales` apply if neither gives any. `kinect` is the data set's camera, valid
    only for 640x480 pictures. `set_name` is the part of a mixed folder that it belongs to, and
    `depth_set` has the files with which it shares its units. `is_disparity` says that the depth
    file's name calls it so. `is_along_rays` says that it holds distances from a camera that the
    layout does not know. `assumed` has "unit" or "camera" if the manifest marks that as assumed.
    Unless it `has_picture`, `rgb` is the path of its mask, and is read as a blank picture.
    """

    name: str
    rgb: Path
    depth: Path | None = None
    truth: Path | None = None
    labels: Path | None = None
    has_picture: bool = True
    dataset: str = ""
    group: str = ""
    scene_type: str = ""
    split: str = ""
    tags: tuple[str, ...] = ()
    intrinsics: Intrinsics | None = None
    kinect: Intrinsics | None = None
    scale: float | None = None
    near: Near | None = None
    usual_scales: tuple[float, ...] = ()
    assumed: frozenset[str] = frozenset()
    is_disparity: bool = False
    is_along_rays: bool = False
    set_name: str = ""
    depth_set: DepthSet | None = field(default=None, compare=False)
    root: Path | None = None
    read_rgb: Reader = read_picture
    read_depth: Reader = depth_files.read_depth
    read_labels: Reader = picture_reader(labels_of)  # noqa: RUF009

    @property
    def full_name(self) -> str:
        return full_name(self.dataset, self.name)

    @property
    def set_names(self) -> list[str]:
        """The names by which options may refer to its set, the most exact first.

        `test:DES` is also `DES`, and is a part of `test`.
        """
        parts = self.set_name.split(":")
        inner = [":".join(parts[start:]) for start in range(len(parts))]
        outer = [":".join(parts[:end]) for end in range(len(parts) - 1, 0, -1)]
        return [name for name in (*inner, *outer, self.dataset) if name]

    def options_of_set(self, options: ImportOptions) -> DepthOptions:
        """Returns the depth options that were given for its set or dataset."""
        given = (options.sets[name] for name in self.set_names if name in options.sets)
        return next(given, DepthOptions())


def mask_alone(name: str, mask: Path) -> SceneFiles:
    """Returns the files of a scene that has only a mask."""
    return SceneFiles(name, mask, truth=mask, has_picture=False, read_rgb=_read_blank)


_read_blank = picture_reader(lambda mask: blank_picture(*mask.size))


@dataclass
class Listing:
    """The scenes and problems found in a folder.

    `notes` say what was chosen or left out, and `unread` lists the paths that were ignored. `used`
    are the other files that were read, such as tables. `titles` are the manifest's column titles,
    and `columns` has the title that was found for each of our columns.

    `has_depth_kinds` says that both raw and filled depth are there. `is_a_set` marks a folder that
    someone put together, whose name becomes the dataset or split of its scenes.
    """

    scenes: list[SceneFiles] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    layouts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    used: set[Path] = field(default_factory=set)
    titles: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    has_depth_kinds: bool = False
    is_a_set: bool = False

    def chose_depth(self, source: str) -> None:
        """Notes that there is both raw and filled depth, and which of them is used."""
        self.has_depth_kinds = True
        self.notes.append(f"Depth is from {source}, one of two kinds.")

    def note_columns(self, path: Path, table: Table) -> None:
        """Records a manifest's columns, and notes those that were renamed or not read."""
        self.titles += table.titles
        self.columns |= {column: table.title(column) for column in table.places}
        read = {place for places in table.places.values() for place in places}
        notes = table.renamed(table.places)
        if unread := [text for n, text in enumerate(table.header) if text and n not in read]:
            notes.append(f"Columns not read: {some_of(unread)}")
        self.notes += [f"{path.name}: {note}." for note in notes]

    @contextmanager
    def collecting_problems(
        self, path: Path, root: Path, concerns_all: bool = False
    ) -> Iterator[None]:
        """Marks `path` as used. An error inside the block is added to `problems`, not raised."""
        self.used.add(path)
        try:
            with file_errors(path, root):
                yield
        except BadFile as bad:
            self.problems.append(replace(bad.problem, concerns_all=concerns_all))


@dataclass(frozen=True)
class Search:
    """The folder being searched, the parts that are wanted, and the user's options.

    `parts` are "rgb" and any of "depth", "truth" and "labels". `lone_masks` are those that the
    manifest says have no picture, each as its dataset's key and its name in lower case.
    """

    root: Path
    parts: frozenset[str]
    options: ImportOptions
    lone_masks: frozenset[tuple[str, str]] = frozenset()
