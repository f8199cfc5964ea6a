"""Imports a method's uploaded maps as a run. The preview pairs the files with the scenes."""

from dataclasses import dataclass, field
from types import NoneType

from django.db import transaction

from annotation.core import blobs
from annotation.imports import uploads
from annotation.imports.importer import Importer
from annotation.jobs.progress import Progress
from annotation.models import Job, Upload
from evaluation.models import Run
from evaluation.models.runs import UPLOADED
from evaluation.runs.actions import add_run, announce_maps
from pipeline.errors import InputError
from pipeline.formats.pairing import both_sides, maps_in, pair_by_name
from pipeline.formats.pictures import has_fixed_size, read_grey, require_same_shape
from pipeline.formats.training_mark import marked_scenes
from pipeline.methods.registry import METHODS


@dataclass(frozen=True)
class Pair:
    """An uploaded map and its scene's id and name. `picture` is the map's name in the storage."""

    scene: int
    name: str
    file: str
    width: int
    height: int
    is_resized: bool
    picture: str


@dataclass(frozen=True)
class MapsPreview:
    """Which file would be which scene's map. The API's PairingSerializer explains the fields."""

    pairs: list[Pair]
    pattern: str
    spare_files: list[str]
    scenes_without: list[str]
    training_scenes: list[str] = field(default_factory=list)


MAPS = Importer(
    Upload.Purpose.MAPS,
    NoneType,
    MapsPreview,
    no_preview="These maps have not been paired with the scenes yet.",
)


@transaction.atomic
def start_pairing(upload: Upload) -> Job:
    """Queues the preview. Any upload can be paired, and is an upload of maps from then on."""
    upload.purpose = MAPS.purpose
    Upload.objects.filter(pk=upload.pk).update(purpose=upload.purpose)
    return MAPS.start_preview(upload, pair_upload, f"Pair the maps of {upload.name}", None)


@MAPS.preview_job("pair-maps", "quick")
def pair_upload(progress: Progress, upload: Upload, options: None) -> MapsPreview:
    scenes = {scene.name: scene for scene in upload.project.scenes.all()}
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
            is_resized, picture = grey.shape != shapes[name], blobs.store_picture(grey)
            pairs.append(Pair(scenes[name].pk, name, file.name, width, height, is_resized, picture))
    if progress.problems:
        raise InputError("Some of the maps cannot be used: fix or remove them, and send it again.")
    return MapsPreview(
        pairs=pairs,
        pattern=pairing.pattern,
        spare_files=[file.name for file in pairing.spare],
        scenes_without=sorted(scenes.keys() - pairing.files.keys()),
        training_scenes=sorted(marked),
    )


@transaction.atomic
def accept_maps(upload: Upload, name: str) -> Run:
    """Makes a run of the paired maps. This needs no job, since the preview has stored them."""
    preview = MAPS.preview_to_accept(upload)
    project = upload.project
    if name in METHODS or project.runs.filter(label=name).exists():
        raise InputError(f"A method or run is already called {name}: choose another name.")
    run = add_run(project, name, method=UPLOADED)
    pictures = {pair.scene: pair.picture for pair in preview.pairs}
    for scene in project.scenes.filter(pk__in=pictures):
        # Keyed by the colour picture alone, since these cannot be recomputed if depth changes.
        scene.maps.create(
            content_key=scene.rgb_key, recipe=run.upload_key, picture=pictures[scene.pk]
        )
    uploads.discard(upload)
    announce_maps(project)
    return run
