"""Previews an eye tracker's files, and adds their fixations to a gaze study."""

import uuid
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from django.db import transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone

from annotation.imports import uploads
from annotation.imports.importer import Importer
from annotation.jobs.progress import Progress
from annotation.models import GazeStudy, Job, Participant, Scene, Study, Upload, Viewing
from pipeline.attention import recordings
from pipeline.attention.screen import PLACEMENTS, Screen
from pipeline.errors import InputError
from pipeline.formats.fixations import COLUMNS, TABLES, files_in, open_table, read_fixations
from pipeline.formats.folders import some_of
from pipeline.formats.pairing import Matcher, both_sides

LONGEST_LABEL = 100
SCENES_SHOWN, POINTS_SHOWN = 4, 300

# By participant's label and scene: a row of x, y, onset and duration for each fixation.
Viewings = dict[tuple[str, Scene], np.ndarray]


@dataclass(frozen=True)
class GazeOptions:
    """How to read an eye tracker's files. The API's ReadingSerializer explains the fields."""

    columns: dict[str, str]
    screen: Screen
    time_unit: str | None
    clock: str | None
    scene: str | None = None


@dataclass(frozen=True)
class Sample:
    """The name of a scene, and the x and y of some fixations on it."""

    name: str
    places: list[list[float]]


@dataclass(frozen=True)
class GazePreview:
    """What importing the fixations would add.

    `header` has the first file's column titles, and `used` pairs each of our columns with its
    title there. If the files were refused, only these two are set, and `summary` is empty.
    """

    header: list[str]
    used: list[tuple[str, str]]
    summary: str = ""
    notes: list[str] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)


FIXATIONS = Importer(
    Upload.Purpose.FIXATIONS,
    GazeOptions,
    GazePreview,
    no_preview="These fixations have not been read yet.",
)


def start_preview(upload: Upload, options: GazeOptions) -> Job:
    return FIXATIONS.start_preview(upload, preview_upload, "Read the fixations", options)


@FIXATIONS.preview_job("read-fixations", "quick")
def preview_upload(progress: Progress, upload: Upload, options: GazeOptions) -> GazePreview:
    viewings, preview = _read(progress, upload, options)
    places: dict[Scene, list[list[float]]] = defaultdict(list)
    for (_, scene), points in viewings.items():
        places[scene] += points[:, :2].tolist()
    shown = sorted(places, key=lambda scene: (-len(places[scene]), scene.full_name))[:SCENES_SHOWN]
    samples = [Sample(str(s), places[s][:: len(places[s]) // POINTS_SHOWN + 1]) for s in shown]
    return replace(preview, samples=samples)


@transaction.atomic
def accept_preview(upload: Upload, name: str = "", study: int | None = None) -> Job:
    """Starts importing into the gaze study with this id, or into a new one called `name`."""
    preview, options = FIXATIONS.preview_to_accept(upload), FIXATIONS.options_of(upload)
    if not preview.summary or options is None:
        raise InputError(FIXATIONS.no_preview)
    if study and not GazeStudy.objects.filter(project=upload.project, pk=study).exists():
        raise InputError("This project has no such gaze study.")
    into = {"name": name or "Imported fixations", "study_id": study}
    return FIXATIONS.start_job(upload, import_upload, "Import the fixations", options, **into)


@FIXATIONS.import_job("store-fixations", "quick")
def import_upload(
    progress: Progress, upload: Upload, options: GazeOptions, name: str, study_id: int | None
) -> str:
    """Stores all of the fixations, or none."""
    viewings, preview = _read(progress, upload, options)
    with transaction.atomic():
        if not study_id:
            fields = {"kind": Study.Kind.GAZE, "state": Study.State.CLOSED, "has_practice": False}
            study_id = GazeStudy.objects.create(project=upload.project, name=name, **fields).pk
            if job := upload.job:  # so that the page can lead to the new study
                job.arguments["study_id"] = study_id
                job.save(update_fields=["arguments"])
        if not (study := GazeStudy.objects.filter(pk=study_id).first()):
            raise InputError("The study that these were meant for has been deleted.")
        notes = list(preview.notes)
        if known := _add_viewings(study, viewings):
            notes.append(f"Viewings that the study already had: {known}")
        study.imports.append({"name": upload.name, "summary": preview.summary, "notes": notes})
        study.save(update_fields=["imports"])
        uploads.discard(upload)  # in this transaction, or a crash could make the study twice
    return f"{study.name}: {preview.summary}"


def _read(progress: Progress, upload: Upload, options: GazeOptions) -> tuple[Viewings, GazePreview]:
    """Returns the fixations in pixels of their scenes, and a preview without samples."""
    scenes = {
        scene.full_name: scene
        for scene in upload.project.scenes.exclude(rgb="").only(
            "project", "dataset", "name", "width", "height"
        )
    }
    if not scenes and upload.project.scenes.exists():
        raise InputError("The scenes have masks but no pictures: import those before fixations.")
    with uploads.as_folder(upload, progress) as folder:
        files = _tables_in(folder)
        preview = _preview_of_columns(files[0], options.columns)
        # Stored before the rows are read, since choosing other columns may cure a refusal.
        FIXATIONS.store_preview(upload, preview)
        rows = read_fixations(files, options.columns, scene=options.scene, scenes=scenes)
    if "pointer" in rows.sources:
        raise InputError("Its source column says that this is pointer data, which is not gaze.")
    if len(longest := max(rows.participants, key=len)) > LONGEST_LABEL:
        raise InputError(f"{longest[:20]}… is too long for a participant's name.")
    matches, screen = Matcher(scenes).match(filter(None, rows.scenes)), options.screen
    if not matches.names:
        examples = both_sides(dict.fromkeys(rows.scenes), scenes, "file's scenes", "project's")
        raise InputError(f"No fixation is on a known scene: {examples}.")
    for label in matches.ambiguous:
        matches.require_clear(label)
    found = recordings.gather(rows, matches, options.time_unit)
    recordings.set_clock(found, options.clock)
    recordings.place(found, screen, {name: (s.width, s.height) for name, s in scenes.items()})
    notes = found.notes
    if unknown := sorted(set(rows.scenes) - matches.names.keys() - {""}):
        notes.append(f"Names that fit no scene ({len(unknown)}): {some_of(unknown)}")
    notes += recordings.overlap_note(found)
    points = {(person, scenes[name]): each for (person, name), each in found.points.items()}
    return points, replace(preview, summary=_summary(found, screen), notes=notes)


def _tables_in(folder: Path) -> list[Path]:
    files = files_in(folder)
    if others := [path.name for path in files if path.suffix.casefold() not in TABLES]:
        raise InputError(f"Send only CSV, TSV or XLSX files, and not {some_of(others, 3)}.")
    if not files:
        raise InputError("The upload holds no file.")
    return files


def _preview_of_columns(file: Path, chosen: dict[str, str]) -> GazePreview:
    try:
        table = open_table(file, chosen)
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
    used = {column: table.title(column) for column in COLUMNS if column in table.places}
    return GazePreview(table.titles, list((chosen | used).items()))


def _summary(found: recordings.Recordings, screen: Screen) -> str:
    people, scenes = (len(set(labels)) for labels in zip(*found.points, strict=True))
    points = np.concatenate(list(found.points.values()))
    where = f"{PLACEMENTS[screen.placement].lower()}."
    if screen.width:
        where = f"On a {screen.width:g}×{screen.height:g} screen: {where}"
    elif found.are_normalised:
        where = "x and y are shares of the picture."
    return (
        f"{len(points):,} fixation{pluralize(len(points))} of {people} "
        f"participant{pluralize(people)} on {scenes} scene{pluralize(scenes)}. A typical one "
        f"lasts {np.median(points[:, 3]):.0f} ms, and the last begins after "
        f"{points[:, 2].max() / 1000:.1f} s. {where}"
    )


def _add_viewings(study: GazeStudy, viewings: Viewings) -> int:
    """Stores the viewings that the study lacks, and returns how many it already had."""
    # A known label is the same person. So is a known pseudonym, which downloads have instead.
    people = {name: p for p in study.participants.all() for name in (p.pseudonym, p.label)}
    imported = {"is_imported": True, "has_finished": True, "started": timezone.now()}
    labels = sorted({label for label, _ in viewings} - people.keys())
    added = [Participant(study=study, label=label, **imported) for label in labels]
    people |= {person.label: person for person in Participant.objects.bulk_create(added)}
    rows = study.answers(Viewing).values_list("participant", "scene", "points")
    stored = {(person, scene): points for person, scene, points in rows}
    new = []
    for label, scene in sorted(viewings, key=lambda viewing: (viewing[0], viewing[1].full_name)):
        person, points = people[label], viewings[label, scene].tolist()
        if (person.pk, scene.pk) not in stored:
            new.append(Viewing(participant=person, key=uuid.uuid4(), scene=scene, points=points))
        elif stored[person.pk, scene.pk] != points:
            raise InputError(
                f"{study.name} already has other fixations of {label} on {scene.full_name}: "
                "import these as a new study, or erase that participant first."
            )
    Viewing.objects.bulk_create(new, batch_size=500)
    return len(viewings) - len(new)
