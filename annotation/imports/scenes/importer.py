"""Previews an upload of scenes, and adds them to a project: all of them, or none."""

from pathlib import Path

from django.core.files import File
from django.db import transaction
from django.template.defaultfilters import pluralize

from annotation.core.signals import scenes_changed
from annotation.imports import uploads
from annotation.imports.importer import Importer
from annotation.imports.scenes import saving
from annotation.imports.scenes.datasets import list_scenes
from annotation.imports.scenes.inspection import Inspection, describe, inspect
from annotation.imports.scenes.preview import PreviewBuilder, ScenesPreview
from annotation.jobs.progress import Progress
from annotation.models import Job, Project, Scene, Upload
from annotation.studies.marking.click_segmentation import queue_encodings
from pipeline.errors import InputError
from pipeline.formats.depth import DepthOptions
from pipeline.formats.options import ImportOptions
from pipeline.formats.scenes import read_scene

SCENES = Importer(
    Upload.Purpose.SCENES,
    ImportOptions,
    ScenesPreview,
    no_preview="These files need a preview without open questions or problems first.",
)
# The path of a manifest that was sent after the files. The dot hides it from the layouts.
LATE_TABLE = ".table/scenes.csv"


def start_preview(upload: Upload, options: ImportOptions) -> Job:
    return SCENES.start_preview(upload, preview_upload, f"Check {upload.name}", options)


def use_table(upload: Upload, table: File) -> Job:
    """Previews the files again with the same options, and this manifest in place of their own."""
    SCENES.require_purpose(upload)
    options = SCENES.options_of(upload) or ImportOptions()
    uploads.add_files(upload, [(LATE_TABLE, table)])
    return start_preview(upload, options)


# Urgent, because the researcher is waiting for it on the page.
@SCENES.preview_job("preview", "urgent")
def preview_upload(progress: Progress, upload: Upload, options: ImportOptions) -> ScenesPreview:
    builder = PreviewBuilder(upload.project, options)
    with uploads.as_folder(upload, progress) as folder:
        project, table = upload.project, _late_table(folder)
        inspection = inspect(
            progress, folder, options, project, table, builder.add, upload.name, notes_units=False
        )
    return builder.build(inspection)


@transaction.atomic
def accept_preview(upload: Upload) -> Job:
    """Starts importing what the upload's preview shows."""
    preview = SCENES.preview_to_accept(upload)
    if not preview.can_import:
        raise InputError(SCENES.no_preview)
    checked = {"notes": preview.notes, "unreadable": preview.unreadable}
    return start_import(upload, preview.options, checked)


def start_import(
    upload: Upload, options: ImportOptions, checked: dict[str, list[str]] | None = None
) -> Job:
    """Queues the import. Without `checked`, the job checks every file first.

    `checked` holds the `notes` and the `unreadable` scenes of an accepted preview.
    """
    title = f"Import {upload.name}"
    return SCENES.start_job(upload, import_upload, title, options, checked=checked)


@SCENES.import_job("import", "heavy")
def import_upload(
    progress: Progress,
    upload: Upload,
    options: ImportOptions,
    checked: dict[str, list[str]] | None = None,
) -> str:
    with uploads.as_folder(upload, progress) as folder:
        project, table = upload.project, _late_table(folder)
        if checked is None:
            inspection = inspect(progress, folder, options, project, table, name=upload.name)
        else:
            listing = list_scenes(folder, options, table, saving.present_rows(project), upload.name)
            left_out, listing.notes = {*checked["unreadable"]}, checked["notes"]
            usable = [files for files in listing.scenes if files.full_name not in left_out]
            inspection = Inspection(listing, usable)
        return import_scenes(progress, project, inspection, options)


def _late_table(folder: Path) -> Path | None:
    return folder / LATE_TABLE if (folder / LATE_TABLE).is_file() else None


def import_scenes(
    progress: Progress, project: Project, inspection: Inspection, options: DepthOptions
) -> str:
    """Stores the inspected scenes and returns a summary. Any problem refuses them all."""
    if inspection.problems:
        progress.problems += map(str, inspection.problems)
        count = len(inspection.problems)
        raise InputError(f"Nothing was imported: {count} problem{pluralize(count)} in the files.")
    stored = [
        saving.store_files(files, read_scene(files, options))
        for files in progress.track(inspection.files, "Storing scenes")
    ]
    outcomes = saving.save_all(project, stored, ImportOptions.of(options).overwrite_edits)
    # Outside the transaction, since receivers look at every scene. After a crash just here, the
    # job's next attempt announces the scenes, and so does the site's start.
    queue_encodings(project)
    scenes_changed.send(Scene, project=project)
    counts = ", ".join(f"{count} {what}" for what, count in outcomes.items())
    has_depth = sum("depth" in scene.fields for scene in stored)
    return f"Scenes: {counts}. {describe(inspection, has_depth)}"
