"""The layout in which a manifest gives the path of each file, so that any arrangement works."""

import unicodedata
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from pipeline.errors import InputError
from pipeline.formats.archive import MAX_NAME_BYTES, safe_relative_path
from pipeline.formats.depth import METRES
from pipeline.formats.depth_files.cloud import read_colour
from pipeline.formats.folders import entries, is_readable, name_of
from pipeline.formats.layouts import clouds, hypersim
from pipeline.formats.layouts.matching import extension_of
from pipeline.formats.listing import Listing, SceneFiles, Search
from pipeline.formats.manifest import COLUMNS, PATH_WORDS, details_of, open_manifest
from pipeline.formats.tables import Row, Table, cell


def find(path: Path, folder: Path, search: Search) -> Listing | None:
    """Lists the scenes of a table whose paths start at `folder`. None if it has no paths."""
    listing = Listing(layouts=["Files listed in a table"], is_a_set=True)
    if (table := _table(path, search)) is None:
        return None
    if "rgb" not in table.places:
        return None
    parts = [part for part in PATH_WORDS if part in search.parts and part in table.places]
    pictures = [text for _, cells in table.records if (text := cell(cells, table.places["rgb"][0]))]
    folder = _inside_wrapping(folder, pictures)
    if not _are_paths(pictures, folder):
        return None
    folders = {inner.name.casefold() for inner in entries(folder) if inner.is_dir()}
    if {"rgb", "depth"} <= folders and "name" in table.places and "depth" not in table.places:
        return None
    with listing.collecting_problems(path, search.root, concerns_all=True):
        listing.note_columns(path, table)
        rows = list(table.rows(["rgb"], ["name", *parts, *COLUMNS]))
        names: dict[str, Row] = {}
        for row, details in zip(rows, details_of(rows), strict=True):
            with listing.collecting_problems(path, search.root):
                scene = details.applied_to(_scene(row, folder))
                if (first := names.setdefault(scene.full_name.casefold(), row)) is not row:
                    cause = f"{scene.name!r} is already in row {first.number}"
                    raise row.error(f"{cause}: give each its own name, in a column called name")
                listing.scenes.append(scene)
    return listing


def has_names(path: Path, search: Search) -> bool:
    """Returns whether the table has a column of names, and at least one of scenes' details."""
    table = _table(path, search)
    return table is not None and "name" in table.places and bool({*COLUMNS} & {*table.places})


def _table(path: Path, search: Search) -> Table | None:
    try:
        table = open_manifest(path, search.options.columns, of_paths=True)
        records = list(table.read())
        return replace(table, read=lambda: iter(records))
    except (InputError, OSError):  # reported when the table is read for its details
        return None


def _inside_wrapping(folder: Path, pictures: list[str]) -> Path:
    """Descends through folders that hold only one folder, to where the table's paths start.

    A table that is uploaded separately does not know what folder an archive wraps its files in.
    """
    starts = {name for cell in pictures for name in PureWindowsPath(cell).parts[:1]}
    while len(inner := entries(folder)) == 1 and inner[0].is_dir() and not inner[0].is_symlink():
        if unicodedata.normalize("NFC", inner[0].name) in starts:
            break
        folder = inner[0]
    return folder


def _are_paths(cells: list[str], folder: Path) -> bool:
    """Returns whether the cells are paths. A column such as `colour` may mean something else."""
    there = {unicodedata.normalize("NFC", path.name) for path in entries(folder) if path.is_file()}
    return any("/" in text or "\\" in text or text in there for text in cells)


def _scene(row: Row, folder: Path) -> SceneFiles:
    rgb = _file(row, "rgb", folder)
    depth, truth, labels = (
        _file(row, part, folder) if row.cells.get(part) else None
        for part in ("depth", "truth", "labels")
    )
    name = row.label("name") or name_of(rgb)
    if not is_readable(name) or {*name} & {*"/\\"} or name[:1] in ".":
        raise row.error(f"the name {name!r} must be fit for a file, without slashes or a first dot")
    if len(name.encode()) > MAX_NAME_BYTES - len(".png"):
        raise row.error("the name is too long for a file")
    scene = SceneFiles(name, rgb, depth, truth, labels)
    if extension_of(rgb) in clouds.CLOUDS:
        return replace(scene, depth=depth or rgb, read_rgb=read_colour)
    if depth and depth.name.endswith(hypersim.DISTANCE):
        return replace(scene, scale=METRES, is_along_rays=True)
    return scene


def _file(row: Row, column: str, folder: Path) -> Path:
    written = row.text(column)
    for form in ("NFC", "NFD"):  # macOS writes accents apart from their letters
        try:
            path = folder / safe_relative_path(unicodedata.normalize(form, written))
        except InputError as error:
            raise row.error(f"{error}: start it at the table's folder") from None
        if path.is_file():
            return path
    raise row.error(f"there is no file {written!r}")
