"""Exports a marking study's answers in another tool's format."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from annotation.core import blobs
from annotation.models import Marking, MarkingStudy
from annotation.scenes.filters import ALL_SCENES, SceneFilter
from annotation.studies.counting import COUNTED, MEANINGS, statuses
from annotation.studies.export_names import (
    download_name,
    legend,
    person_names,
    person_stems,
    readme,
    scene_stems,
    set_aside_notes,
    study_name,
)
from annotation.studies.marking.exported_settings import settings_lines
from pipeline.formats.answers import FORMATS, Format
from pipeline.formats.answers.exported import IMAGES, NOT_COUNTED, ExportedAnswer
from pipeline.formats.packing import Download, File
from pipeline.reporting.spreadsheets import csv_of

ROWS_AT_ONCE = 200


class Entry(NamedTuple):
    """One marking in a download, with its status and the folder that it goes in."""

    pk: int
    person: int
    scene: int
    seconds: float | None
    status: str
    folder: str


def export_markings(
    study: MarkingStudy,
    format: str,
    *,
    everything: bool = False,
    pictures: bool = False,
    identities: bool = False,
    scenes: SceneFilter = ALL_SCENES,
) -> Download:
    """Returns a zip of the answers that count.

    With `everything`, the others are included too, in a folder of their own.
    """
    export = _Export(study, everything, identities, scenes)
    name = download_name(export.title, format, is_simulated=export.is_simulated)
    return Download(name, export.files(FORMATS[format], pictures))


def _entries(study: MarkingStudy) -> list[Entry]:
    status_of, entries = statuses(study, Marking), []
    rows = (
        study.answers(Marking).order_by("id").values_list("id", "participant", "scene", "seconds")
    )
    copies: Counter[tuple[int, int, str]] = Counter()
    for pk, person, scene, seconds in rows:
        if (status := status_of.get(pk)) is None:  # it arrived after the statuses were read
            continue
        copies[person, scene, status] += 1
        number = copies[person, scene, status]
        aside = f"{NOT_COUNTED}/{status}-{number}" if number > 1 else f"{NOT_COUNTED}/{status}"
        folder = "answers" if status == COUNTED else aside
        entries.append(Entry(pk, person, scene, seconds, status, folder))
    return entries


class _Export:
    def __init__(
        self, study: MarkingStudy, everything: bool, identities: bool, scenes: SceneFilter
    ) -> None:
        self.study, self.title = study, study_name(study, identities)
        entries, self.notes = _entries(study), scenes.notes
        if scenes:
            selected = set(scenes.require(study.project))
            entries = [entry for entry in entries if entry.scene in selected]
        self.totals = Counter(entry.status for entry in entries)
        self.names, self.stems = person_names(study, identities), scene_stems(study.project)
        self.scenes = study.project.all_scenes.only(
            "dataset", "name", "width", "height", "rgb", "project"
        ).in_bulk()
        self.entries = sorted(
            (e for e in entries if (everything or e.status == COUNTED) and e.person in self.names),
            key=lambda entry: (self.stems[entry.scene], entry.pk),
        )
        simulated = study.participants.filter(is_simulated=True)
        self.simulated = set(simulated.values_list("id", flat=True))
        self.is_simulated = any(entry.person in self.simulated for entry in self.entries)

    def files(self, format: Format, pictures: bool) -> Iterator[File]:
        yield self._readme(format)
        people, places = person_stems(self.names), defaultdict(list)
        for entry in self.entries:
            owner = people[entry.person] if format.is_per_person else "tasks"
            places[f"{entry.folder}/{owner}"].append(entry)
        yield "answers.csv", csv_of(self._rows(places))
        for place, entries in places.items():
            yield from format.write(place, self._exported_answers(entries))
        for scene in dict.fromkeys(entry.scene for entry in self.entries if pictures):
            yield f"{IMAGES}/{self.stems[scene]}.png", blobs.load(self.scenes[scene].rgb).getvalue()

    def _exported_answers(self, entries: list[Entry]) -> Iterator[ExportedAnswer]:
        for start in range(0, len(entries), ROWS_AT_ONCE):
            batch = entries[start : start + ROWS_AT_ONCE]
            stored = Marking.objects.filter(pk__in=[entry.pk for entry in batch])
            regions = dict(stored.values_list("id", "regions"))
            for entry in batch:
                if entry.pk in regions:  # unless its person was erased meanwhile
                    scene, name = self.scenes[entry.scene], self.names[entry.person]
                    size = scene.width, scene.height
                    stem = self.stems[entry.scene]
                    yield ExportedAnswer(stem, *size, name, regions[entry.pk], entry.seconds)

    def _rows(self, places: dict[str, list[Entry]]) -> Iterator[tuple]:
        yield "annotator", "scene", "status", "simulated", "seconds", "place", "picture"
        for place, entries in places.items():
            for entry in entries:
                yield (
                    self.names[entry.person],
                    self.scenes[entry.scene].full_name,
                    entry.status,
                    "yes" if entry.person in self.simulated else "no",
                    entry.seconds,
                    place,
                    f"{self.stems[entry.scene]}.png",
                )

    def _readme(self, format: Format) -> File:
        here = Counter(entry.status for entry in self.entries)
        lines = [
            *settings_lines(self.study),
            *self.notes,
            *set_aside_notes(self.study),
            "",
            f"answers/ holds the answers that count, and {NOT_COUNTED}/ any others.",
            'An answer without shapes, or a black mask, means "nothing stands out".',
            "answers.csv lists each one with its status:",
            *legend(MEANINGS),
            "",
            *(f"{status}: {here[status]} of {n} are here" for status, n in self.totals.items()),
        ]
        return readme(f"{self.title}: {format.title}", lines, self.is_simulated)
