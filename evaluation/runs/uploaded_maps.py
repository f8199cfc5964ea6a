"""Someone's own maps as a run: paired with the scenes first, and accepted once that looks right."""

from typing import Any

from django.db import transaction

from annotation.core import blobs
from annotation.imports import uploads
from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress
from annotation.models import Job, Project, Upload
from evaluation.models import Run
from evaluation.models.runs import UPLOADED
from evaluation.runs.actions import add_run, announce_maps
from pipeline.errors import InputError
from pipeline.formats.pairing import both_sides, maps_in, pair_by_name
from pipeline.formats.pictures import has_fixed_size, read_grey, require_same_shape
from pipeline.formats.training_mark import marked_scenes
from pipeline.methods.registry import METHODS


@transaction.atomic
def start_pairing(upload: Upload) -> Job:
    """Whatever the upload was sent as, since its purpose says how its preview is read."""
    Upload.objects.filter(pk=upload.pk).update(purpose=Upload.Purpose.MAPS)
    return uploads.start_reading(upload, pair_upload, f"Pair the maps of {upload.name}")


@job_handler("pair-maps", "quick")
def pair_upload(progress: Progress, project: Project, upload_id: int) -> None:
    upload = project.uploads.get(pk=upload_id)
    scenes = {scene.name: scene for scene in project.scenes.all()}
    pairs = []
    with uploads.as_folder(upload) as folder:
        pairing = pair_by_name(maps_in(folder), scenes)
        if not pairing.files:
            examples = both_sides((file.name for file in pairing.spare), scenes, "files", "scenes")
            raise InputError(f"no file is named after a scene: {examples}")
        marked = set(marked_scenes({name: [file] for name, file in pairing.files.items()}))
        usable = sorted((name, file) for name, file in pairing.files.items() if name not in marked)
        shapes = {name: (scenes[name].height, scenes[name].width) for name in pairing.files}
        is_fixed = has_fixed_size(pairing.files.values(), shapes.values())
        for name, file in progress.track(usable, "Reading maps"):
            try:
                grey = read_grey(file)
                require_same_shape(grey.shape, shapes[name], is_fixed)
            except InputError as error:
                progress.problems.append(f"{file.name}: {error}")
                continue
            height, width = grey.shape
            pairs.append(
                {
                    "scene": scenes[name].pk,
                    "name": name,
                    "file": file.name,
                    "width": width,
                    "height": height,
                    "is_resized": grey.shape != shapes[name],
                    "picture": blobs.store_picture(grey),
                }
            )
    if progress.problems:
        raise InputError("Some of the maps cannot be used: mend or remove them, and send it again.")
    preview = {
        "pairs": pairs,
        "pattern": pairing.pattern,
        "spare_files": [file.name for file in pairing.spare],
        "training_scenes": sorted(marked),
        "scenes_without": sorted(scenes.keys() - pairing.files.keys()),
    }
    Upload.objects.filter(pk=upload_id).update(preview=preview)


@transaction.atomic
def accept_maps(upload: Upload, name: str) -> Run:
    preview: Any = Upload.objects.filter(pk=upload.pk).values_list("preview", flat=True).first()
    if "pairs" not in (preview or {}):
        raise InputError("These maps have not been paired with the scenes yet.")
    project = upload.project
    if name in METHODS or project.runs.filter(label=name).exists():
        raise InputError(f"A method or run is already called {name}: choose another name.")
    run = add_run(project, name, method=UPLOADED)
    pictures = {pair["scene"]: pair["picture"] for pair in preview["pairs"]}
    for scene in project.scenes.filter(pk__in=pictures):
        # Keyed by the colour picture alone: no change of depth can make these again.
        scene.maps.create(
            content_key=scene.rgb_key, recipe=run.upload_key, picture=pictures[scene.pk]
        )
    uploads.discard(upload)
    announce_maps(project)
    return run
