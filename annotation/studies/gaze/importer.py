"""An eye tracker's files: read and shown first, and stored once that looks right."""

import uuid
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from django.db import transaction
from django.utils import timezone

from annotation.imports import uploads
from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress
from annotation.models import GazeStudy, Job, Participant, Project, Scene, Study, Upload, Viewing
from pipeline.attention import recordings
from pipeline.attention.screen import PLACEMENTS, Screen
from pipeline.errors import InputError
from pipeline.formats.fixations import COLUMNS, TABLES, files_in, open_table, read_fixations
from pipeline.formats.folders import some_of
from pipeline.formats.pairing import Matcher, both_sides

LONGEST_LABEL = 100
SCENES_SHOWN, POINTS_SHOWN = 4, 300

Options = dict[str, Any]


@dataclass(frozen=True)
class Reading:
    points: dict[tuple[str, Scene], np.ndarray]
    summary: str
    notes: list[str]


def start_preview(upload: Upload, options: Options) -> Job:
    """`options` has `columns`, `screen`, `time_unit` and `clock`, and may have `scene`."""
    if upload.purpose != Upload.Purpose.FIXATIONS:
        raise InputError(f"{upload.name} was not sent as fixations.")
    Screen(**options["screen"])
    return uploads.start_reading(upload, preview_upload, "Read the fixations", options=options)


@transaction.atomic
def start_storing(upload: Upload, name: str = "", study: int | None = None) -> Job:
    """Into a new study called `name`, or into a gaze study that the project has."""
    upload.refresh_from_db()
    if not (
        upload.job
        and upload.job.kind == preview_upload.name
        and "summary" in (upload.preview or {})
    ):
        raise InputError("These fixations have not been read yet.")
    if study and not GazeStudy.objects.filter(project=upload.project, pk=study).exists():
        raise InputError("This project has no such gaze study.")
    into = {"name": name or "Imported fixations", "study_id": study}
    options = upload.job.arguments["options"]
    return uploads.start_reading(
        upload, store_upload, "Import the fixations", options=options, **into
    )


@job_handler("read-fixations", "quick")
def preview_upload(progress: Progress, project: Project, upload_id: int, options: Options) -> None:
    upload = project.uploads.get(pk=upload_id)
    reading = _read(progress, upload, options)
    places: dict[Scene, list[list[float]]] = defaultdict(list)
    for (_, scene), points in reading.points.items():
        places[scene] += points[:, :2].tolist()
    shown = sorted(places, key=lambda scene: (-len(places[scene]), scene.name))[:SCENES_SHOWN]
    preview = {
        "summary": reading.summary,
        "notes": reading.notes,
        "samples": [
            {"name": s.name, "places": places[s][:: len(places[s]) // POINTS_SHOWN + 1]}
            for s in shown
        ],
    }
    _show(upload, preview)


@job_handler("store-fixations", "quick")
def store_upload(
    progress: Progress,
    project: Project,
    upload_id: int,
    options: Options,
    name: str,
    study_id: int | None,
) -> str:
    """All of it, or nothing."""
    upload = project.uploads.filter(pk=upload_id).first()
    if upload is None:  # an earlier attempt got to the end
        return "The fixations were imported."
    reading = _read(progress, upload, options)
    with transaction.atomic():
        if not study_id:
            fields = {"kind": Study.Kind.GAZE, "state": Study.State.CLOSED, "has_practice": False}
            study_id = GazeStudy.objects.create(project=project, name=name, **fields).pk
            if job := upload.job:  # so that the page can lead to the new study
                job.arguments["study_id"] = study_id
                job.save(update_fields=["arguments"])
        if not (study := GazeStudy.objects.filter(pk=study_id).first()):
            raise InputError("The study that these were meant for has been deleted.")
        known = _add_viewings(study, reading)
        notes = reading.notes + [f"Viewings that the study already had: {known}"] * bool(known)
        study.imports.append({"name": upload.name, "summary": reading.summary, "notes": notes})
        study.save(update_fields=["imports"])
        uploads.discard(upload)
    return f"{study.name}: {reading.summary}"


def _show(upload: Upload, more: dict[str, Any]) -> None:
    upload.preview = (upload.preview or {}) | more
    Upload.objects.filter(pk=upload.pk).update(preview=upload.preview)


def _read(progress: Progress, upload: Upload, options: Options) -> Reading:
    scenes = {scene.name: scene for scene in upload.project.scenes.only("name", "width", "height")}
    with uploads.as_folder(upload, progress) as folder:
        files = _tables_in(folder)
        _offer_columns(upload, files[0], options["columns"])
        rows = read_fixations(files, options["columns"], scene=options.get("scene"), scenes=scenes)
    if "pointer" in rows.sources:
        raise InputError("Its source column says that this is pointer data, which is not gaze.")
    if len(longest := max(rows.participants, key=len)) > LONGEST_LABEL:
        raise InputError(f"{longest[:20]}… is too long for a participant's name.")
    matches, screen = Matcher(scenes).match(filter(None, rows.scenes)), Screen(**options["screen"])
    if not matches.names:
        examples = both_sides(dict.fromkeys(rows.scenes), scenes, "file's scenes", "project's")
        raise InputError(f"No fixation is on a known scene: {examples}.")
    for label in matches.ambiguous:
        matches.require_clear(label)
    found = recordings.gather(rows, matches, options["time_unit"])
    recordings.set_clock(found, options["clock"])
    recordings.place(found, screen, {name: (s.width, s.height) for name, s in scenes.items()})
    notes = found.notes
    if unknown := sorted(set(rows.scenes) - matches.names.keys() - {""}):
        notes.append(f"Names that fit no scene ({len(unknown)}): {some_of(unknown)}")
    notes += recordings.overlap_note(found)
    points = {(person, scenes[name]): each for (person, name), each in found.points.items()}
    return Reading(points, _summary(found, screen), notes)


def _tables_in(folder: Path) -> list[Path]:
    files = files_in(folder)
    if others := [path.name for path in files if path.suffix.casefold() not in TABLES]:
        raise InputError(f"Send only CSV, TSV or XLSX files, and not {some_of(others, 3)}.")
    if not files:
        raise InputError("The upload holds no file.")
    return files


def _offer_columns(upload: Upload, file: Path, chosen: dict[str, str]) -> None:
    """Before anything can be refused, since choosing among them may be the remedy."""
    try:
        table = open_table(file, chosen)
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
    used = {column: table.title(column) for column in COLUMNS if column in table.places}
    used = chosen | used
    _show(upload, {"header": table.titles, "used": list(used.items())})


def _summary(found: recordings.Recordings, screen: Screen) -> str:
    people, scenes = (len(set(labels)) for labels in zip(*found.points, strict=True))
    points = np.concatenate(list(found.points.values()))
    where = f"{PLACEMENTS[screen.placement].lower()}."
    if screen.width:
        where = f"On a {screen.width:g}×{screen.height:g} screen: {where}"
    elif found.are_normalised:
        where = "x and y are shares of the picture."
    return (
        f"{len(points):,} fixation{'s' * (len(points) > 1)} of {people} "
        f"participant{'s' * (people > 1)} on {scenes} scene{'s' * (scenes > 1)}. A typical one "
        f"lasts {np.median(points[:, 3]):.0f} ms, and the last begins after "
        f"{points[:, 2].max() / 1000:.1f} s. {where}"
    )


def _add_viewings(study: GazeStudy, reading: Reading) -> int:
    """How many of them it had. A label that it knows is the same person."""
    # A download has their pseudonyms.
    people = {name: p for p in study.participants.all() for name in (p.pseudonym, p.label)}
    arrival = {"is_imported": True, "has_finished": True, "started": timezone.now()}
    labels = sorted({label for label, _ in reading.points} - people.keys())
    added = [Participant(study=study, label=label, **arrival) for label in labels]
    people |= {person.label: person for person in Participant.objects.bulk_create(added)}
    rows = study.answers(Viewing).values_list("participant", "scene", "points")
    stored = {(person, scene): points for person, scene, points in rows}
    new = []
    for label, scene in sorted(reading.points, key=lambda viewing: (viewing[0], viewing[1].name)):
        person, points = people[label], reading.points[label, scene].tolist()
        if (person.pk, scene.pk) not in stored:
            new.append(Viewing(participant=person, key=uuid.uuid4(), scene=scene, points=points))
        elif stored[person.pk, scene.pk] != points:
            raise InputError(
                f"{study.name} already has other fixations of {label} on {scene.name}: "
                "import these as a new study, or erase that participant first."
            )
    Viewing.objects.bulk_create(new, batch_size=500)
    return len(reading.points) - len(new)
