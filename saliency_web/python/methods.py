"""Runs methods on pictures that are in memory, and summarises them."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack, overload

import numpy as np

from pipeline import extras, summarising
from pipeline.errors import InputError
from pipeline.formats.depth import Near
from pipeline.formats.scenes import LoadedScene
from pipeline.frame import Frame
from pipeline.geometry.cloud import back_project
from pipeline.methods.method import NETWORKS_AT_ONCE
from pipeline.methods.model import Model
from pipeline.methods.registry import method_named
from pipeline.overlap.fingerprint import TrainingScenes
from pipeline.parallel import in_threads, thread_count
from pipeline.scene_types import nyu_types
from saliency_web.python.arrays import Pictures, as_array, as_scene, is_list, naming

if TYPE_CHECKING:
    import open3d
Result = TypeVar("Result")
Settings = Mapping[str, object] | None


class _Reading(TypedDict, total=False):
    depth_scale: float | None
    near: Near | None
    intrinsics: object


@overload
def predict(  # type: ignore[overload-overlap]
    method: str,
    rgb: list[Any],
    depth: Pictures = None,
    *,
    parameters: Settings = None,
    model: str | PathLike[str] | None = None,
    **reading: Unpack[_Reading],
) -> list[np.ndarray]: ...
@overload
def predict(
    method: str,
    rgb: object,
    depth: Pictures = None,
    *,
    parameters: Settings = None,
    model: str | PathLike[str] | None = None,
    **reading: Unpack[_Reading],
) -> np.ndarray: ...
def predict(
    method: str,
    rgb: Pictures,
    depth: Pictures | None = None,
    *,
    depth_scale: float | None = None,
    near: Near | None = None,
    intrinsics: object = None,
    parameters: Settings = None,
    model: str | PathLike[str] | None = None,
) -> Any:
    """Returns a method's saliency map, as HxW float32 from 0 to 1: the command's PNG over 255.

    `rgb` is HxWx3 or 3xHxW, 8-bit or floats from 0 to 1. A batch gives NxHxW, and a list a list.
    Depth needs `depth_scale`, its units per metre, or if it is relative `near`: "bright" or "dark".
    `intrinsics` are (fx, fy, cx, cy), a 3x3 matrix or an Open3D camera; without them a Kinect's
    field of view is assumed. `model` is the file of a model that you have trained. It warns if the
    model was trained on the picture.
    """
    chosen = method_named(method)
    chosen.require_extra()
    trained, settings = chosen.chosen_model(parameters, None if model is None else Path(model))
    seen = []

    def make_map(scene: LoadedScene) -> np.ndarray:
        seen.append(_has_seen(trained, scene))
        return chosen.predict(scene.frame, settings, trained) / np.float32(255)

    maps = _for_each(make_map, chosen.most_at_once, rgb, depth, depth_scale, near, intrinsics)
    if any(seen):
        warnings.warn(
            f"{method} was trained on {sum(seen)} of the pictures given, or on their rooms, "
            "so do not report its scores on them",
            stacklevel=2,
        )
    return maps if is_list(rgb) else np.asarray(maps)


@dataclass(frozen=True, eq=False, repr=False)
class Summary(summarising.Summary):
    """A picture's summary, objects and scene type, which can also be had as Open3D's geometry."""

    # None without metric depth.
    _frame: Frame | None

    def point_cloud(self, whole: bool = False) -> "open3d.geometry.PointCloud":
        """Returns the kept pixels, or the `whole` scene, as coloured points in metres.

        The camera is at the origin, with x to the right, y down and z forward.
        """
        frame, open3d = self._in_3d()
        points = back_project(frame.require_depth(), frame.intrinsics)
        kept = np.isfinite(points[..., 2]) & (self.mask | whole)
        cloud = open3d.geometry.PointCloud(
            open3d.utility.Vector3dVector(points[kept].astype(float))
        )
        cloud.colors = open3d.utility.Vector3dVector(frame.rgb[kept] / 255)
        return cloud

    def oriented_boxes(self) -> "list[open3d.geometry.OrientedBoundingBox]":
        """Returns the box of each object that has one, in the space of `point_cloud`."""
        _, open3d = self._in_3d()
        boxes = [found.box for found in self.objects if found.box]
        return [open3d.geometry.OrientedBoundingBox(b.centre, b.axes.T, b.sides) for b in boxes]

    def _in_3d(self) -> tuple[Frame, ModuleType]:
        if not self._frame:
            raise InputError("this needs metric depth: give summarise a depth and its depth_scale")
        extras.require("open3d", "this")
        import open3d

        return self._frame, open3d


@overload
def summarise(  # type: ignore[overload-overlap]
    rgb: list[Any], depth: Pictures = None, *, method: str = ..., **reading: Unpack[_Reading]
) -> list[Summary]: ...
@overload
def summarise(
    rgb: object, depth: Pictures = None, *, method: str = ..., **reading: Unpack[_Reading]
) -> Summary: ...
def summarise(
    rgb: Pictures,
    depth: Pictures | None = None,
    *,
    method: str = summarising.DEFAULT_METHOD,
    depth_scale: float | None = None,
    near: Near | None = None,
    intrinsics: object = None,
) -> Any:
    """Returns a picture's Summary: its scene-defining objects and its type. A batch gives a list.

    The arguments are as for `predict`. It warns if the scene classifier was trained on the picture.
    """
    summarising.require_networks()
    seen = []

    def make_summary(scene: LoadedScene) -> Summary:
        seen.append(_has_seen(nyu_types.shipped_model(), scene))
        is_metric = scene.median_depth_m is not None
        found = summarising.summarise(scene.frame, method, is_metric=is_metric)
        return Summary(**vars(found), _frame=scene.frame if is_metric else None)

    most_at_once = min(method_named(method).most_at_once, NETWORKS_AT_ONCE)
    summaries = _for_each(make_summary, most_at_once, rgb, depth, depth_scale, near, intrinsics)
    if any(seen):
        warnings.warn(
            f"the scene classifier was trained on {sum(seen)} of the pictures given, or on their "
            "rooms, so they are no test of it",
            stacklevel=2,
        )
    return summaries


def _for_each(
    work: Callable[[LoadedScene], Result],
    most_at_once: int,
    rgb: Pictures,
    depth: Pictures | None,
    *reading: Any,
) -> Result | list[Result]:
    """Returns the result for one picture, or a list of them for a batch."""
    if not is_list(rgb) and (rgb := as_array(rgb)).ndim < 4:
        return work(as_scene(rgb, depth, *reading))
    if depth is None:
        depth = [None] * len(rgb)
    elif not is_list(depth) and (depth := as_array(depth)).ndim == 2:
        depth = [depth]
    if len(depth) != len(rgb):
        raise InputError(f"each picture needs one depth, but there are {len(rgb)} and {len(depth)}")
    if not len(rgb):
        return []

    def result_at(place: int) -> Result:
        with naming(place, rgb):
            return work(as_scene(rgb[place], depth[place], *reading))

    first = result_at(0)  # alone, so that libraries and weights are loaded only once
    threads = min(thread_count(as_array(rgb[0]).size // 3), most_at_once)
    return [first, *in_threads(result_at, range(1, len(rgb)), threads)]


def _has_seen(model: Model | None, scene: LoadedScene) -> bool:
    return bool(model and model.scenes and _training(model).has(scene.rgb))


@lru_cache(maxsize=4)
def _training(model: Model) -> TrainingScenes:
    return TrainingScenes(model.scenes, model.landmarks)
