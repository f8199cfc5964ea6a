"""Reads and checks every file of a folder of scenes, without storing anything."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from annotation.imports.scenes import saving
from annotation.imports.scenes.changes import Change
from annotation.imports.scenes.datasets import list_scenes
from annotation.jobs.progress import Progress
from annotation.models import Project
from pipeline.formats.depth import DepthOptions, unit_name
from pipeline.formats.depth_sets import DepthNotes
from pipeline.formats.folders import notes_on, some_of
from pipeline.formats.options import ImportOptions
from pipeline.formats.scenes import (
    BadFile,
    Listing,
    LoadedScene,
    Problem,
    SceneFiles,
    read_scene,
)
from pipeline.formats.spellings import Spellings


@dataclass
class Inspection:
    """The result of checking a folder.

    `files` and `scenes` describe the scenes that can be read. `problems` stop the import, while
    `skipped` are the problems that the `skip_bad` option lets pass. `changes` are those that the
    import would make to scenes that the project already has.
    """

    listing: Listing
    files: list[SceneFiles] = field(default_factory=list)
    scenes: list[dict[str, Any]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)


def inspect(
    progress: Progress,
    source: Path,
    options: DepthOptions,
    project: Project | None = None,
    manifest: Path | None = None,
    on_scene: Callable[[SceneFiles, LoadedScene | Problem], None] = lambda *_: None,
    name: str = "",
    notes_units: bool = True,
) -> Inspection:
    """Reads every file, and calls `on_scene` with each loaded scene or with its problem.

    `name` is what the user calls the source. A preview asks about assumed units of depth, and so
    sets `notes_units` to False.
    """
    options = ImportOptions.of(options)
    rows = saving.present_rows(project) if project else {}
    found = Inspection(list_scenes(source, options, manifest, rows, name))
    spellings, depth_notes = Spellings(rows.values()), DepthNotes(options)
    problems, remarks = list(found.listing.problems), {}
    for files in progress.track(found.listing.scenes, "Checking files"):
        try:
            scene = read_scene(files, options)
            row, shape = rows.get(files.full_name, {}), scene.rgb.shape
            if row and not saving.is_same_scene(row, saving.rgb_key_of(files, scene), shape):
                raise BadFile(Problem(files.full_name, saving.NAME_IS_TAKEN))
        except BadFile as bad:
            problems.append(bad.problem)
            on_scene(files, bad.problem)
            continue
        on_scene(files, scene)
        remarks[files.full_name] = scene.truth_remark
        changes = saving.changes_to(row, files, scene, spellings, options.overwrite_edits)
        if not any(change.keeps_units for change in changes):
            scene.note_depth(depth_notes)
        found.changes += changes
        found.files.append(files)
        found.scenes.append(_summary(scene, changes))
    found.listing.notes += [
        *depth_notes.sentences(notes_units),
        *spellings.notes(),
        *_change_notes(found.changes),
        *notes_on(remarks),
    ]
    for problem in problems:
        is_skipped = options.skip_bad and problem.can_be_skipped and found.files
        (found.skipped if is_skipped else found.problems).append(problem)
    return found


def _summary(scene: LoadedScene, changes: list[Change]) -> dict[str, Any]:
    height, width = scene.rgb.shape[:2]
    summary: dict[str, Any] = {"name": scene.name, "width": width, "height": height}
    if scene.dataset:
        summary["dataset"] = scene.dataset
    summary["median_depth_m"] = scene.median_depth_m
    if scene.unit_assumed and scene.depth_settings and scene.depth_settings.scale:
        summary["assumed_unit"] = unit_name(scene.depth_settings.scale)
    if changes:
        summary["changes"] = [asdict(change) for change in changes]
    return summary


def _change_notes(changes: list[Change]) -> list[str]:
    notes = []
    if kept := [str(change) for change in changes if change.is_kept]:
        listed = some_of(kept, between="; ")
        notes.append(f"Edits are kept unless you overwrite them (--overwrite-edits). {listed}.")
    if taken := [str(change) for change in changes if not change.is_kept]:
        notes.append(f"Taken from the files. {some_of(taken, between='; ')}.")
    return notes


def describe(inspection: Inspection, with_depth: int | None = None) -> str:
    """Says how many scenes have depth, masks and so on, so that a misnamed folder is noticed."""
    parts = {"depth": "depth", "masks": "truth", "groups": "group", "types": "scene_type"}
    counts = {
        word: sum(bool(getattr(files, part)) for files in inspection.files)
        for word, part in parts.items()
    }
    if with_depth is not None:  # some may have been dropped
        counts["depth"] = with_depth
    gave = ", ".join(f"{word} for {count}" for word, count in counts.items())
    sentences = [f"The files gave {gave}.", *inspection.listing.notes]
    sizes = Counter(files.dataset for files in inspection.files)
    if any(sizes):
        listed = [f"{name or 'none'} ({count})" for name, count in sizes.items()]
        sentences.insert(0, f"Datasets: {some_of(listed, 20)}.")
    if left_out := len(inspection.listing.scenes) - len(inspection.files):
        sentences.append(f"Scenes left out for their problems: {left_out}.")
    if strays := len(inspection.listing.problems):
        sentences.append(f"Other files left out: {strays}.")
    return " ".join(sentences)
