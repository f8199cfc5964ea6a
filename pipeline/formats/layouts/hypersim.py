"""Hypersim: `ai_001_001/images/scene_cam_00_geometry_hdf5/frame.0000.depth_meters.hdf5`.

Its "depth" is the distance along each ray, which is converted to depth along the optical axis.
"""

import math
import re
from collections import defaultdict
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from pipeline.errors import InputError
from pipeline.formats.depth import METRES
from pipeline.formats.depth_files import hdf5, read_depth
from pipeline.formats.folders import entries
from pipeline.formats.listing import Listing, SceneFiles, Search, read_picture
from pipeline.formats.options import ImportOptions
from pipeline.formats.pictures import as_labels
from pipeline.formats.problems import OpenQuestion
from pipeline.formats.stored import StoredArray
from pipeline.formats.tables import read_table
from pipeline.frame import Intrinsics

FIELD_OF_VIEW = math.radians(60)
PATH_FOLDER = re.compile(r"scene_(cam_\d+)_\w+")
FRAME_FILE = re.compile(r"frame\.(\d+)\.(\w+\.\w+)")
DISTANCE = "depth_meters.hdf5"
# The makers' tone-mapped preview, the light itself, or their plain preview.
PICTURES = ("tonemap.jpg", "color.hdf5", "color.jpg")
RAY_COLUMNS = tuple(f"m_cam_from_uv_{row}{column}" for row in range(3) for column in range(3))
# Tables of the data set's repository, each with the column that names a row, and those used.
CAMERAS = "metadata_camera_parameters.csv", "scene_name", RAY_COLUMNS
TYPES = "metadata_camera_trajectories.csv", "animation", ("scene_type",)
SPLITS = "metadata_images_split_scene_v1.csv", "scene_name", ("split_partition_name",)

Table = tuple[str, str, tuple[str, ...]]


def find(folder: Path, inside: list[Path], search: Search) -> Listing | None:
    paths = [path for path in inside if PATH_FOLDER.fullmatch(path.name) and path.is_dir()]
    frames: dict[tuple[str, str], dict[str, Path]] = defaultdict(dict)
    for file in [*inside, *(file for path in paths for file in entries(path))]:
        # The geometry pass has a color.jpg too, which is not the finished picture.
        if (frame := FRAME_FILE.fullmatch(file.name)) and not (
            frame[2] in PICTURES and "_geometry_" in file.parent.name
        ):
            named = PATH_FOLDER.fullmatch(file.parent.name) if file.parent != folder else None
            frames[named[1] if named else "", frame[1]][frame[2]] = file
    is_flat = any(DISTANCE in files for files in frames.values())
    if not frames or not (paths or is_flat):
        return None
    listing = Listing(layouts=["Hypersim"])
    rooms = [part for part in folder.absolute().parts[-2:] if re.fullmatch(r"ai_\d+_\d+", part)]
    room = "".join(rooms[-1:])
    rays = _cells(CAMERAS, room, folder, listing, search)
    split = "".join(_cells(SPLITS, room, folder, listing, search))
    types = {
        camera: "".join(_cells(TYPES, f"{room}_{camera}", folder, listing, search))
        for camera in sorted({camera for camera, _ in frames})
    }
    for (camera, number), files in sorted(frames.items()):
        if not (kind := next((kind for kind in PICTURES if kind in files), None)):
            with listing.collecting_problems(next(iter(files.values())), search.root):
                raise InputError(f"the frame has no picture: add its {' or '.join(PICTURES)}")
            continue
        scene = SceneFiles(
            "_".join(filter(None, (room, camera, number))),
            files[kind],
            files.get(DISTANCE),
            labels=files.get("semantic.hdf5"),
            group=room,
            scene_type=types[camera],
            split=split,
            scale=METRES,
            read_rgb=_read_light if kind == "color.hdf5" else read_picture,
            is_along_rays=not rays,
            read_depth=partial(_read_distance, rays=rays) if rays else read_depth,
            read_labels=_read_labels,
        )
        listing.scenes.append(scene)
    return listing


def usual_camera(shape: tuple[int, ...], options: ImportOptions) -> Intrinsics:
    """Returns the 60° camera of most rooms. Raises OpenQuestion unless the user allowed it."""
    if options.unknown_camera != "assume":
        raise OpenQuestion(
            f"Hypersim's depth depends on the room's camera, and its row of {CAMERAS[0]} is not "
            "among the files",
            "put that table of Hypersim's repository in the folder, or take the usual 60° camera "
            "(--unknown-camera assume), which is wrong for rooms with a tilted or shifted lens",
            "unknown_camera",
        )
    height, width = shape
    focal = round(width / 2 / math.tan(FIELD_OF_VIEW / 2), 3)
    return Intrinsics(focal, focal, (width - 1) / 2, (height - 1) / 2)


def depth_from_distance(distance: np.ndarray, camera: Intrinsics) -> np.ndarray:
    """Converts the distance along each pixel's ray to depth along the optical axis."""
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    return _along_axis(distance, np.linalg.inv(matrix))


def _along_axis(distance: np.ndarray, unproject: np.ndarray) -> np.ndarray:
    if distance.ndim != 2:
        raise InputError("the file must hold one distance for each pixel")
    rows, columns = np.indices(distance.shape)
    lengths = np.linalg.norm(np.dstack([columns, rows, np.ones_like(rows)]) @ unproject.T, axis=2)
    return (distance / lengths).astype(np.float32)


def _read_distance(path: Path, rays: tuple[str, ...]) -> StoredArray:
    """Reads distances as depth, with the room's own camera.

    `rays` is the matrix from a place in the picture (-1 to 1, upwards) to its ray.
    """
    distance = read_depth(path).array
    height, width = distance.shape[:2]
    try:
        to_ray = np.array(rays, float).reshape(3, 3) @ [
            [2 / width, 0, 1 / width - 1],
            [0, -2 / height, 1 - 1 / height],
            [0, 0, 1],
        ]
        # A tilted and shifted lens is a turned pinhole camera. The factor leaves the turn out.
        unproject = np.linalg.cholesky(to_ray.T @ to_ray).T
    except ValueError:
        raise InputError(f"the room's row of {CAMERAS[0]} is not a camera") from None
    unproject /= unproject[2, 2]
    (fx, _, cx), (_, fy, cy), _ = np.linalg.inv(unproject).round(3).tolist()
    return StoredArray(_along_axis(distance, unproject), camera=Intrinsics(fx, fy, cx, cy))


def _read_light(path: Path) -> StoredArray:
    """Tone-maps an HDR picture as Hypersim does: gamma 2.2, with the 90th percentile at 0.8."""
    light = np.nan_to_num(hdf5.read(path).array.astype(np.float32), posinf=1e6).clip(0)
    if light.shape[2:] != (3,):
        raise InputError("the file must hold three colours for each pixel")
    bright = np.percentile(light @ [0.3, 0.59, 0.11], 90)
    shown = 0.8 * (light / max(bright, 1e-4)) ** (1 / 2.2)
    return StoredArray(np.rint(255 * shown.clip(0, 1)).astype(np.uint8))


def _read_labels(path: Path) -> StoredArray:
    return StoredArray(as_labels(hdf5.read(path).array))


def _cells(
    table: Table, key: str, folder: Path, listing: Listing, search: Search
) -> tuple[str, ...]:
    """Returns a row's cells from the table in this folder or the nearest above, or () if none."""
    places = [place for place in (folder, *folder.parents) if place.is_relative_to(search.root)]
    for path in (place / table[0] for place in places if (place / table[0]).is_file()):
        with listing.collecting_problems(path, search.root, concerns_all=True):
            return _rows(table, path, path.stat().st_mtime_ns).get(key, ())
    return ()


@lru_cache(maxsize=3)
def _rows(table: Table, path: Path, changed: int) -> dict[str, tuple[str, ...]]:
    _, key, columns = table
    rows = read_table(path, (key, *columns))
    found = ((row.cells[key], tuple(row.cells[column] for column in columns)) for row in rows)
    return {name: cells for name, cells in found if all(cells)}
