"""The preview of an upload of scenes: what importing would add, and what must be answered first."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NotRequired

import numpy as np
from typing_extensions import TypedDict  # pydantic cannot read typing's before Python 3.12

from annotation.imports.scenes.changes import Change
from annotation.imports.scenes.inspection import Inspection
from annotation.imports.scenes.questions import DepthSet, DepthSets, OptionQuestion, other_questions
from annotation.imports.scenes.thumbnails import Sample, Thumbnails
from annotation.models import Project
from pipeline.formats.datasets import full_name
from pipeline.formats.manifest import TITLES
from pipeline.formats.options import ImportOptions
from pipeline.formats.scenes import LoadedScene, Problem, SceneFiles

# Each entry of a preview's `counts`, and the key of SceneRow that a scene needs to be counted.
COUNTED = {
    "scenes": "name", "new": "is_new", "depth": "depth", "relative": "near", "masks": "mask",
    "labels": "has_labels", "cameras": "has_camera", "types": "scene_type",
    "assumed_units": "unit_assumed", "updated": "is_updated", "pictures": "rgb",
}  # fmt: skip


class SceneRow(TypedDict):
    """One scene of a preview. `rgb`, `depth` and `mask` are the paths of its files, if any."""

    name: str
    width: int
    height: int
    rgb: str | None
    depth: str | None
    mask: str | None
    group: str
    scene_type: str
    split: str
    tags: list[str]
    has_labels: bool
    has_camera: bool
    near: str | None
    median_depth_m: float | None
    is_new: bool
    # Only with metric depth. `missing` is the share of pixels without depth.
    nearest_m: NotRequired[float]
    farthest_m: NotRequired[float]
    missing: NotRequired[float]
    # Previews from version 0.2.0 lack these.
    unit_assumed: NotRequired[bool]
    is_updated: NotRequired[bool]
    dataset: NotRequired[str]


@dataclass(frozen=True)
class FileProblem:
    """A problem with a file that no answer to a question can solve."""

    file: str
    cause: str
    can_be_skipped: bool


@dataclass(frozen=True)
class Column:
    """A manifest column, with the title that was `found` for it and the one that was `chosen`."""

    name: str
    found: str | None
    chosen: str | None


@dataclass(frozen=True)
class ScenesPreview:
    """What importing an upload with these `options` would do. The API returns it as JSON."""

    options: ImportOptions
    can_import: bool
    layouts: list[str]
    notes: list[str]
    counts: dict[str, int]
    depth_range: dict[str, float] | None
    sets: list[DepthSet]
    questions: list[OptionQuestion]
    problems: list[FileProblem]
    # The names of the scenes that have a problem.
    unreadable: list[str]
    scenes: list[SceneRow]
    samples: list[Sample]
    # JPEGs in base64. Samples and examples refer to them by index.
    pictures: list[str]
    # The manifest's own column titles.
    titles: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    # The paths of files that belong to no scene.
    unread: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    has_edits: bool = False
    # The number of scenes in each dataset. Empty if none has a name.
    datasets: dict[str, int] = field(default_factory=dict)

    @property
    def dataset_sizes(self) -> list[tuple[str, int]]:
        return sorted(self.datasets.items())

    @property
    def is_asking(self) -> bool:
        """Whether any question is still unanswered."""
        return any(each.open for each in self.sets) or any(each.open for each in self.questions)

    @property
    def has_many_directions(self) -> bool:
        """Whether so many sets lack a direction of depth that the page offers one for all."""
        unanswered = sum(each.has_near and not each.near for each in self.sets)
        return unanswered > 2 and all(each.name for each in self.sets)

    @property
    def can_skip(self) -> bool:
        """Whether the `skip_bad` option would get past every problem."""
        return bool(self.problems) and all(each.can_be_skipped for each in self.problems)


class PreviewBuilder:
    """Collects a preview scene by scene, so that only one scene is in memory at a time."""

    def __init__(self, project: Project, options: ImportOptions) -> None:
        self.options = options
        self.existing = {
            full_name(*row) for row in project.all_scenes.values_list("dataset", "name")
        }
        self.thumbnails = Thumbnails()
        self.sets = DepthSets(options, self.thumbnails)
        self.rows: list[SceneRow] = []
        self.unreadable: list[str] = []

    def add(self, files: SceneFiles, found: LoadedScene | Problem) -> None:
        self.sets.add(files, found)
        if isinstance(found, Problem):
            self.unreadable.append(files.full_name)
        else:
            self.rows.append(_row(files, found, is_new=files.full_name not in self.existing))
            self.thumbnails.consider(files, found)

    def build(self, inspection: Inspection) -> ScenesPreview:
        listing, options = inspection.listing, self.options
        updated = {change.scene for change in inspection.changes if not change.is_kept}
        for row in self.rows:
            row["is_updated"] = full_name(row["dataset"], row["name"]) in updated
        datasets = Counter(files.dataset for files in listing.scenes)
        problems = [*inspection.problems, *inspection.skipped]
        return ScenesPreview(
            options=options,
            can_import=not inspection.problems,
            layouts=listing.layouts,
            notes=listing.notes,
            counts=_counts(self.rows) | {"found": len(listing.scenes)},
            depth_range=_depth_range(self.rows),
            sets=self.sets.to_show(),
            questions=other_questions(problems, options, listing),
            problems=[
                FileProblem(each.file.removeprefix(".table/"), each.cause, each.can_be_skipped)
                for each in problems
                if not each.question
            ],
            unreadable=self.unreadable,
            scenes=self.rows,
            samples=self.thumbnails.samples(),
            pictures=self.thumbnails.pictures,
            titles=list(dict.fromkeys(listing.titles)),
            columns=[
                Column(name, listing.columns.get(name), options.columns.get(name))
                for name in TITLES
            ],
            unread=listing.unread,
            datasets=dict(datasets) if any(datasets) else {},
            changes=sorted(inspection.changes, key=lambda each: not each.is_edit),
            has_edits=any(each.is_edit for each in inspection.changes),
        )


def _row(files: SceneFiles, scene: LoadedScene, is_new: bool) -> SceneRow:
    def shown(path: Path) -> str:
        return Problem.at(path, "", files.root).file

    settings = scene.depth_settings
    height, width = scene.rgb.shape[:2]
    row = SceneRow(
        name=scene.name,
        width=width,
        height=height,
        dataset=files.dataset,
        rgb=shown(files.rgb) if files.has_picture else None,
        depth=shown(files.depth) if settings and files.depth else None,
        mask=shown(files.truth) if files.truth else None,
        group=files.group,
        scene_type=files.scene_type,
        split=files.split,
        tags=list(files.tags),
        has_labels=scene.labels is not None,
        has_camera=scene.intrinsics is not None and not scene.intrinsics_assumed,
        unit_assumed=scene.unit_assumed,
        near=settings.near if settings else None,
        median_depth_m=scene.median_depth_m,
        is_new=is_new,
    )
    if scene.median_depth_m is not None:
        metres = scene.frame.require_depth()
        row["nearest_m"], row["farthest_m"] = float(np.nanmin(metres)), float(np.nanmax(metres))
        row["missing"] = float(np.isnan(metres).mean())
    return row


def _counts(rows: list[SceneRow]) -> dict[str, int]:
    having = Counter(name for row in rows for name, value in row.items() if value)
    groups = {(row["dataset"], row["group"]) for row in rows if row["group"]}
    return {word: having[name] for word, name in COUNTED.items()} | {"groups": len(groups)}


def _depth_range(rows: list[SceneRow]) -> dict[str, float] | None:
    """Returns the range of depth over all scenes with metric depth, or None if none has it."""
    if not (metric := [row for row in rows if "nearest_m" in row]):
        return None
    medians = [median for row in metric if (median := row["median_depth_m"]) is not None]
    return {
        "nearest_m": min(row["nearest_m"] for row in metric),
        "farthest_m": max(row["farthest_m"] for row in metric),
        "lowest_median_m": min(medians),
        "highest_median_m": max(medians),
        "missing": float(np.mean([row["missing"] for row in metric])),
    }
