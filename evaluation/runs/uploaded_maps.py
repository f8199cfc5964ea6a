"""Imports uploaded maps, as a run for each method. The preview pairs the files with the scenes."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import NoneType
from typing import Any

from django.db import transaction

from annotation.core import blobs
from annotation.imports import uploads
from annotation.imports.importer import Importer
from annotation.jobs.progress import Progress
from annotation.models import Job, Project, Scene, Upload
from evaluation.models import Run, SaliencyMap
from evaluation.models.runs import UPLOADED
from evaluation.results.scoring import score_project
from evaluation.runs.actions import add_run
from pipeline.errors import InputError
from pipeline.formats.archive import bare_name, is_archive
from pipeline.formats.datasets import map_folders
from pipeline.formats.folders import require_pictures, some_of
from pipeline.formats.pairing import PLAIN, NamePairing, both_sides, pair_by_name
from pipeline.formats.pictures import has_fixed_size, read_grey, require_same_shape
from pipeline.formats.training_mark import marked_scenes
from pipeline.methods.registry import METHODS

MAX_NAME_LENGTH = 60
MOST_PAIRS_SHOWN = 500
ROWS_PER_QUERY = 500


@dataclass(frozen=True)
class Pair:
    """An uploaded map and its scene's id and full name. `picture` is its name in the storage."""

    scene: int
    name: str
    file: str
    width: int
    height: int
    is_resized: bool
    picture: str
    method: str = ""


@dataclass(frozen=True)
class Coverage:
    """How many of a dataset's scenes get a map from one method."""

    dataset: str
    maps: int
    scenes: int

    def __str__(self) -> str:
        count = f"{self.maps:,} of {self.scenes:,} scenes"
        return f"{self.dataset}: {count}" if self.dataset else count


@dataclass(frozen=True)
class UploadedMethod:
    """A method of an upload, named after its folder or else after the upload."""

    name: str
    datasets: list[Coverage]

    @property
    def has_datasets(self) -> bool:
        return any(each.dataset for each in self.datasets)

    @property
    def path(self) -> str:
        """Where a request to accept the preview has the choices for this method."""
        return f"methods/{self.name}/"


@dataclass
class MapsPreview:
    """Which file would be which scene's map. The API's PairingSerializer explains the fields."""

    pairs: list[Pair]
    pattern: str
    spare_files: list[str]
    scenes_without: list[str]
    training_scenes: list[str] = field(default_factory=list)
    # Empty in previews from version 0.2.0, which are of one method.
    methods: list[UploadedMethod] = field(default_factory=list)
    spare_folders: list[str] = field(default_factory=list)

    @property
    def scene_count(self) -> int:
        """For a lone method, the number of scenes in the datasets that it has maps of."""
        return len(self.pairs) + len(self.scenes_without) + len(self.training_scenes)

    @property
    def pairs_to_show(self) -> list[Pair]:
        return self.pairs[:: len(self.pairs) // MOST_PAIRS_SHOWN + 1]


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
    scenes = {scene.full_name: scene for scene in upload.project.scenes.all()}
    datasets: dict[str, list[str]] = defaultdict(list)
    for name, scene in scenes.items():
        datasets[scene.dataset].append(name)
    preview = MapsPreview([], PLAIN, [], [])
    with uploads.as_folder(upload) as root:
        try:
            pairings = _pair_folders(root, datasets, preview, _name_of(upload))
        except InputError as error:
            message = str(error).replace(f"{root}/", "").replace(str(root), "the upload")
            raise InputError(message) from None
        is_one_folder = len(pairings) == 1
        for (method, folder), pairing in pairings.items():
            where = "" if is_one_folder else f"{folder.relative_to(root).as_posix()}/"
            preview.pattern = max(preview.pattern, pairing.pattern, key=len)
            preview.spare_files += [where + file.name for file in pairing.spare]
            preview.pairs += _read_maps(progress, method, pairing, scenes, where, preview)
    if progress.problems:
        raise InputError("Some of the maps cannot be used: fix or remove them, and send it again.")
    _count(preview, scenes, datasets)
    return preview


def _name_of(upload: Upload) -> str:
    return bare_name(upload.name) if is_archive(upload.name) else upload.name.replace("/", " ")


def _pair_folders(
    root: Path, datasets: dict[str, list[str]], preview: MapsPreview, own_name: str
) -> dict[tuple[str, Path], NamePairing]:
    """Pairs the files of each method's folders with the scenes of their datasets."""
    found = map_folders(root, datasets)
    preview.spare_folders = [f"{path.relative_to(root).as_posix()}/" for path in found.unknown]
    if not found.methods:
        examples = both_sides(preview.spare_folders, filter(None, datasets), "folders", "datasets")
        raise InputError(f"no folder is named after a dataset: {examples}")
    every_scene = [name for names in datasets.values() for name in names]
    pairings = {}
    for method, folders in found.methods.items():
        # The folder of a lone method may be called maps/, or be a part of a longer path.
        is_named = method and (len(found.methods) > 1 or (method != "maps" and any(folders)))
        for dataset, folder in folders.items():
            scenes = datasets[dataset] if dataset else every_scene
            files = list(require_pictures(folder).values())
            where = "" if len(found.methods) == len(folders) == 1 else f"{folder}: "
            try:
                pairing = pair_by_name(files, scenes)
            except InputError as error:
                raise InputError(f"{where}{error}") from None
            if not pairing.files:
                examples = both_sides((file.name for file in files), scenes, "files", "scenes")
                raise InputError(f"{where}no file is named after a scene: {examples}")
            pairings[method if is_named else own_name, folder] = pairing
    return pairings


def _read_maps(
    progress: Progress,
    method: str,
    pairing: NamePairing,
    scenes: dict[str, Scene],
    where: str,
    preview: MapsPreview,
) -> list[Pair]:
    """Stores one folder's maps, apart from those of training scenes, which the preview lists."""
    files = {name: [file] for name, file in pairing.files.items()}
    marked = set(marked_scenes(files, may_be_all=bool(where)))
    preview.training_scenes = sorted({*preview.training_scenes, *marked})
    usable = sorted((name, file) for name, file in pairing.files.items() if name not in marked)
    shapes = {name: (scenes[name].height, scenes[name].width) for name in pairing.files}
    is_fixed, pairs = has_fixed_size(pairing.files.values(), shapes.values()), []
    for name, file in progress.track(usable, f"Reading {where or 'maps'}"):
        try:
            grey = read_grey(file)
            require_same_shape(grey.shape, shapes[name], is_fixed)
        except InputError as error:
            progress.problems.append(f"{where}{file.name}: {error}")
            continue
        (height, width), is_resized = grey.shape, grey.shape != shapes[name]
        stored = width, height, is_resized, blobs.store_picture(grey)
        pairs.append(Pair(scenes[name].pk, name, where + file.name, *stored, method))
    return pairs


def _count(preview: MapsPreview, scenes: dict[str, Scene], datasets: dict[str, list[str]]) -> None:
    """Lists each method's datasets, and the scenes in those that lack a map."""
    paired: dict[str, dict[str, Pair]] = defaultdict(dict)
    for pair in preview.pairs:
        if (first := paired[pair.method].setdefault(pair.name, pair)) is not pair:
            raise InputError(f"both {first.file} and {pair.file} fit {pair.name}: keep one")
    if not paired:
        names = some_of(preview.training_scenes)
        raise InputError(f"no scene is left to score: all maps are of training scenes ({names})")
    lacking = set()
    for method, own in paired.items():
        counts = sorted(Counter(scenes[name].dataset for name in own).items())
        covered = [Coverage(dataset, maps, len(datasets[dataset])) for dataset, maps in counts]
        preview.methods.append(UploadedMethod(method, covered))
        lacking |= {name for dataset, _ in counts for name in datasets[dataset] if name not in own}
    preview.scenes_without = sorted(lacking - {*preview.training_scenes})


@transaction.atomic
def accept_maps(
    upload: Upload,
    name: str | None = None,
    trained_on: list[str] | None = None,
    methods: Mapping[str, Mapping[str, Any]] | None = None,
) -> list[Run]:
    """Makes a run of each method's maps. This needs no job, since the preview has stored them.

    `name` is that of a lone method, and `trained_on` is declared for all. `methods` has either for
    single methods, by their names in the preview.
    """
    preview, project, methods = MAPS.preview_to_accept(upload), upload.project, methods or {}
    pictures: dict[str, dict[int, str]] = defaultdict(dict)
    for pair in preview.pairs:
        pictures[pair.method][pair.scene] = pair.picture
    if name and len(pictures) > 1:
        raise InputError(f"The upload has {len(pictures)} methods, so one name will not do.")
    if unknown := methods.keys() - pictures.keys():
        raise InputError(f"The upload has no method {min(unknown)!r}: {some_of([*pictures])}.")
    scenes = {row[0]: row[1:] for row in project.scenes.values_list("pk", "dataset", "rgb_key")}
    runs = []
    for method, own in pictures.items():
        chosen = methods.get(method, {})
        label = chosen.get("name") or name or (method or _name_of(upload))[:MAX_NAME_LENGTH]
        present = {pk: picture for pk, picture in own.items() if pk in scenes}
        run = _run_for(project, label, {scenes[pk][0] for pk in present})
        if run in runs:
            raise InputError(f"Two methods are called {label}: give each its own name.")
        declared = trained_on if chosen.get("trained_on") is None else chosen["trained_on"]
        if declared is not None:
            run.trained_on = list(dict.fromkeys([*(run.trained_on or ()), *declared]))
            run.save(update_fields=["trained_on"])
        # Keyed by the colour picture alone, since these cannot be recomputed if depth changes.
        rows = [
            SaliencyMap(scene_id=pk, content_key=scenes[pk][1], recipe=run.upload_key, picture=file)
            for pk, file in present.items()
        ]
        SaliencyMap.objects.bulk_create(rows, ROWS_PER_QUERY)
        runs.append(run)
    uploads.discard(upload)
    score_project(project)
    return runs


def _run_for(project: Project, label: str, datasets: set[str]) -> Run:
    """Returns a new run, or the uploaded run of this name if these datasets are new to it."""
    run = project.runs.filter(label=label).first()
    if run is None and label not in METHODS:
        return add_run(project, label, method=UPLOADED)
    if run and run.is_uploaded:
        its_maps = SaliencyMap.objects.filter(recipe=run.upload_key)
        if not its_maps.filter(scene__dataset__in=datasets).exists():
            return run
    raise InputError(f"A method or run is already called {label}: choose another name.")
