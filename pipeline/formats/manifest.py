"""Reads the manifest, `scenes.csv`: a table of each scene's details, and optionally its paths."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import cast

from pipeline.errors import InputError
from pipeline.formats.datasets import checked_name, dataset_key, full_name
from pipeline.formats.depth import DepthOptions, Near
from pipeline.formats.listing import SceneFiles
from pipeline.formats.pictures import Source
from pipeline.formats.tables import Row, Table, find_table
from pipeline.frame import Intrinsics

CAMERA_COLUMNS = ("fx", "fy", "cx", "cy")
COLUMNS = (
    "dataset",
    "group",
    "scene_type",
    "split",
    "tags",
    *CAMERA_COLUMNS,
    "depth_scale",
    "near",
    "assumed",
    "has_picture",
)
PATH_WORDS = {
    "rgb": ("rgb", "image", "picture", "color", "colour"),
    "depth": ("depth",),
    "truth": ("gt", "mask", "truth"),
    "labels": ("labels",),
}
# Every column that a manifest may have, and its other usual titles.
TITLES: dict[str, list[str]] = {
    "name": [],
    **{column: [] for column in COLUMNS},
    "group": ["group id", "group name", "room", "room id"],
    "scene_type": ["scene category", "scene class", "room type"],
    "split": ["subset", "partition"],
    "tags": ["tag", "keywords"],
    **{
        part: [word + ending for word in words for ending in ("", " path", " file")]
        for part, words in PATH_WORDS.items()
    },
}
# In a table of paths, these may hold the paths, or a scene's type.
NAME_TITLES = [
    *("scene name", "image name", "file name", "image id", "image", "picture", "file"),
    *("scene id", "scene", "id"),
]


@dataclass(frozen=True)
class Details:
    """What one row of the manifest says about a scene."""

    group: str = ""
    scene_type: str = ""
    intrinsics: Intrinsics | None = None
    split: str = ""
    tags: tuple[str, ...] = ()
    scale: float | None = None
    near: Near | None = None
    assumed: frozenset[str] = frozenset()
    dataset: str = ""

    def applied_to(self, scene: SceneFiles) -> SceneFiles:
        """Returns the scene with these details. An empty cell keeps what the layout gave."""
        given = {name: value for name, value in vars(self).items() if value}
        given["dataset"] = scene.dataset or self.dataset
        return replace(scene, **given)


def open_manifest(source: Source, chosen: Mapping[str, str], *, of_paths: bool = False) -> Table:
    """Opens a manifest. `chosen` gives the table's own title for any of TITLES."""
    return find_table(source, TITLES if of_paths else TITLES | {"name": NAME_TITLES}, chosen)


def read_manifest(table: Table, names: Collection[str]) -> dict[str, Details]:
    """Returns the details of those scenes that have a row. `names` are full names in lower case.

    The table may list more scenes, or fewer. Both at once is refused as a misspelling, which would
    take a scene out of its group unnoticed.
    """
    spellings: dict[str, list[str]] = defaultdict(list)
    numbered: dict[str, list[str]] = defaultdict(list)
    for full in names:
        name = full.rpartition("/")[2]
        for spelling in {full, name, full.replace("/", "_")}:
            spellings[spelling].append(full)
        if name.isdecimal():
            numbered[name.lstrip("0")].append(full)
    rows: dict[str, Row] = {}
    strays = []
    for row in table.rows(("name",), COLUMNS):
        _has_picture(row)  # the layouts have used it, and leave its errors to be reported here
        meant = _scene_meant(row, spellings, numbered)
        if meant is None:
            strays.append(row)
        elif (first := rows.setdefault(meant, row)) is not row:
            raise row.error(f"{row.text('name')!r} is already in row {first.number}")
    if strays and (unlisted := [name for name in names if name not in rows]):
        stray = full_name(_dataset(strays[0]), strays[0].text("name"))
        raise strays[0].error(f"no picture is called {stray!r}, and {unlisted[0]!r} has no row")
    return dict(zip(rows, details_of(list(rows.values())), strict=True))


def without_pictures(table: Table) -> frozenset[tuple[str, str]]:
    """Returns the scenes that the table says have only a mask, as `Search.lone_masks` has them."""
    rows = table.rows(("name",), COLUMNS) if "has_picture" in table.places else ()
    return frozenset(
        (dataset_key(_dataset(row)), row.text("name").casefold())
        for row in rows
        if not _has_picture(row)
    )


def details_of(rows: list[Row]) -> list[Details]:
    return [
        Details(
            dataset=_dataset(row),
            group=row.label("group"),
            scene_type=row.label("scene_type"),
            split=row.label("split"),
            tags=tuple(tags_in([row.cells["tags"]])),
            intrinsics=_camera(row),
            scale=_scale(row),
            near=_near(row),
            assumed=_assumed(row),
        )
        for row in rows
    ]


def tags_in(texts: Iterable[str]) -> list[str]:
    """Splits texts into tags at commas, semicolons and bars. Repeats in any case are dropped."""
    tags: dict[str, str] = {}
    for part in re.split("[,;|]", ",".join(texts)):
        if tag := " ".join(part.replace("\0", "").split()):
            tags.setdefault(tag.casefold(), tag)
    return list(tags.values())


def _scene_meant(
    row: Row, spellings: dict[str, list[str]], numbered: dict[str, list[str]]
) -> str | None:
    written, dataset = row.text("name").casefold(), dataset_key(_dataset(row))
    path = PurePosixPath(written)
    readings = [
        *(spellings.get(name, []) for name in (written, f"{path.parent.name}/{path.stem}")),
        spellings.get(path.stem, []),
        numbered.get(written.lstrip("0"), []),  # a spreadsheet turns 0026 into 26
    ]
    for fitting in readings:
        own = [name for name in fitting if dataset_key(name.rpartition("/")[0]) == dataset]
        # The row may give a dataset to a scene that has none, or leave out the one that it has.
        fitting = own or [name for name in fitting if not (dataset and "/" in name)]
        if len(fitting) > 1:
            raise row.error(f"{written!r} could be {' or '.join(fitting)}: write the name in full")
        if fitting:
            return fitting[0]
    return None


def _dataset(row: Row) -> str:
    try:
        return checked_name(row.cells["dataset"])
    except InputError as error:
        raise row.error(str(error)) from None


def _camera(row: Row) -> Intrinsics | None:
    if not any(row.cells[column] for column in CAMERA_COLUMNS):
        return None
    if not all(row.cells[column] for column in CAMERA_COLUMNS):
        raise row.error("give all of fx, fy, cx and cy, or none")
    values = [row.decimal(column) for column in CAMERA_COLUMNS]
    if not all(0 < value < math.inf for value in values):
        raise row.error("fx, fy, cx and cy must be above 0")
    return Intrinsics(*values)


def _scale(row: Row) -> float | None:
    if not (text := row.cells["depth_scale"]):
        return None
    if re.fullmatch(r"[1-9]\d?[.,]000", text):
        raise row.error(f"depth_scale {text!r} can be read two ways: write it as a whole number")
    scale = row.decimal("depth_scale")
    try:
        return DepthOptions(scale).scale
    except InputError as error:
        raise row.error(str(error)) from None


def _assumed(row: Row) -> frozenset[str]:
    words = frozenset(tags_in([row.cells["assumed"].casefold()]))
    if not words <= {"unit", "camera"}:
        raise row.error(f"assumed must be unit, camera or both, not {row.cells['assumed']!r}")
    return words


def _has_picture(row: Row) -> bool:
    if (text := row.cells["has_picture"].casefold()) not in ("", "yes", "no"):
        raise row.error(f"has_picture must be yes or no, not {row.cells['has_picture']!r}")
    return text != "no"


def _near(row: Row) -> Near | None:
    if (near := row.cells["near"].casefold()) not in ("", "bright", "dark"):
        raise row.error(f"near must be bright or dark, not {row.cells['near']!r}")
    return cast(Near, near) if near else None
