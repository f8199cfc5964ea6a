"""Adds a folder's scenes to a project: all of them, or none."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from annotation.core.keys import key_of_pixels
from annotation.core.signals import scenes_changed
from annotation.imports import uploads
from annotation.imports.scenes import saving
from annotation.imports.scenes.changes import Change
from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress
from annotation.models import Job, Project, Scene, Upload
from annotation.studies.marking.click_segmentation import queue_encodings
from pipeline.errors import InputError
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
    find_scenes,
    read_scene,
)
from pipeline.formats.spellings import Spellings

# The path of a manifest that was sent after the files. Its dot hides it from the layouts.
LATE_TABLE = ".table/scenes.csv"


@dataclass
class Inspection:
    """`files` and `scenes` are those that can be read. `problems` stop the import, and those
    `passed_over` would have without `skip_bad`. `changes` are to scenes that the project has.
    """

    listing: Listing
    files: list[SceneFiles] = field(default_factory=list)
    scenes: list[dict[str, Any]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    passed_over: list[Problem] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)


def start_import(
    upload: Upload, options: ImportOptions, checked: dict[str, list[str]] | None = None
) -> Job:
    """`checked` are a preview's `notes` and `unreadable` scenes, which spare a second check."""
    title = f"Import {upload.name}"
    return uploads.start_reading(
        upload, import_upload, title, options=asdict(options), checked=checked
    )


@job_handler("import", "heavy")
def import_upload(
    progress: Progress,
    project: Project,
    upload_id: int,
    options: dict[str, Any],
    checked: dict[str, list[str]] | None = None,
) -> str:
    upload = project.uploads.filter(pk=upload_id).first()
    if upload is None:  # an earlier attempt got as far as clearing it away
        return "The scenes were imported."
    said = ImportOptions.from_dict(options)
    with uploads.as_folder(upload, progress) as folder:
        if checked is None:
            inspection = inspect(progress, folder, said, project, late_table(folder))
        else:
            listing = find_scenes(folder, said, manifest=late_table(folder), with_labels=True)
            left_out, listing.notes = {*checked["unreadable"]}, checked["notes"]
            inspection = Inspection(listing, [f for f in listing.scenes if f.name not in left_out])
        message = import_scenes(progress, project, inspection, said)
    uploads.discard(upload)
    return message


def late_table(folder: Path) -> Path | None:
    return folder / LATE_TABLE if (folder / LATE_TABLE).is_file() else None


def inspect(
    progress: Progress,
    source: Path,
    said: DepthOptions,
    project: Project | None = None,
    manifest: Path | None = None,
    watch: Callable[[SceneFiles, LoadedScene | Problem], None] = lambda *_: None,
) -> Inspection:
    """Reads every file and stores nothing. `watch` is shown each scene, or its problem."""
    options = ImportOptions.of(said)
    found = Inspection(find_scenes(source, options, manifest=manifest, with_labels=True))
    rows = saving.present_rows(project) if project else {}
    spellings, depth_notes = Spellings(rows.values()), DepthNotes(options)
    problems, remarks = list(found.listing.problems), {}
    for files in progress.track(found.listing.scenes, "Checking files"):
        try:
            scene = read_scene(files, options)
            row = rows.get(scene.name, {})
            if row and row["rgb_key"] != key_of_pixels(scene.rgb):
                raise BadFile(Problem(scene.name, saving.NAME_IS_TAKEN))
        except BadFile as bad:
            problems.append(bad.problem)
            watch(files, bad.problem)
            continue
        watch(files, scene)
        remarks[scene.name] = scene.truth_remark
        changes = saving.changes_to(row, files, scene, spellings, options.overwrite_edits)
        if not any(change.keeps_units for change in changes):
            scene.note_depth(depth_notes)
        found.changes += changes
        found.files.append(files)
        found.scenes.append(_summary(scene, changes))
    found.listing.notes += [
        *depth_notes.sentences(),
        *spellings.notes(),
        *_change_notes(found.changes),
        *notes_on(remarks),
    ]
    for problem in problems:
        is_passed = options.skip_bad and problem.can_be_skipped and found.files
        (found.passed_over if is_passed else found.problems).append(problem)
    return found


def _summary(scene: LoadedScene, changes: list[Change]) -> dict[str, Any]:
    height, width = scene.rgb.shape[:2]
    summary: dict[str, Any] = {"name": scene.name, "width": width, "height": height}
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


def import_scenes(
    progress: Progress, project: Project, inspection: Inspection, options: DepthOptions
) -> str:
    if inspection.problems:
        progress.problems += map(str, inspection.problems)
        count = len(inspection.problems)
        raise InputError(f"Nothing was imported: {count} problem{'s' * (count > 1)} in the files.")
    arrivals = [
        saving.store_files(files, read_scene(files, options))
        for files in progress.track(inspection.files, "Storing scenes")
    ]
    outcomes = saving.save_all(project, arrivals, ImportOptions.of(options).overwrite_edits)
    # Outside the transaction, since listeners look at every scene. After a crash just here, the
    # job's next attempt announces the scenes, and so does the site's start.
    queue_encodings(project)
    scenes_changed.send(Scene, project=project)
    counts = ", ".join(f"{count} {what}" for what, count in outcomes.items())
    has_depth = sum("depth" in arrival.fields for arrival in arrivals)
    return f"Scenes: {counts}. {describe(inspection, has_depth)}"


def describe(inspection: Inspection, with_depth: int | None = None) -> str:
    """What the files brought, so that a misnamed folder or column is noticed."""
    parts = {"depth": "depth", "masks": "truth", "groups": "group", "types": "scene_type"}
    counts = {
        word: sum(bool(getattr(files, part)) for files in inspection.files)
        for word, part in parts.items()
    }
    if with_depth is not None:  # some may have been dropped
        counts["depth"] = with_depth
    gave = ", ".join(f"{word} for {count}" for word, count in counts.items())
    sentences = [f"The files gave {gave}.", *inspection.listing.notes]
    if left_out := len(inspection.listing.scenes) - len(inspection.files):
        sentences.append(f"Scenes left out for their problems: {left_out}.")
    if strays := len(inspection.listing.problems):
        sentences.append(f"Other files left out: {strays}.")
    return " ".join(sentences)
