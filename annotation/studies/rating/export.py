"""Exports a rating study's votes, and the pictures that were rated."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from uuid import UUID

from annotation.core import blobs
from annotation.models import Pointing, RatingStudy, Stimulus, Vote
from annotation.scenes.filters import ALL_SCENES, SceneFilter
from annotation.studies.counting import COUNTED, VOTE_MEANINGS, statuses
from annotation.studies.export_names import (
    download_name,
    legend,
    person_names,
    readme,
    scene_stems,
    set_aside_notes,
    study_name,
)
from pipeline.formats.packing import Download, File, distinct, plain_text
from pipeline.opinion import BEST
from pipeline.reporting.spreadsheets import csv_of

VOTE_FORMATS = {
    "csv": "Votes as CSV",
    "sureal": "Votes as sureal's JSON",
    "pointings": "Pointed-out objects as CSV",
    "pictures": "The rated pictures, with the votes",
}


class Entry(NamedTuple):
    stimulus: UUID
    viewer: int
    score: int
    seconds: float | None
    status: str


def export_votes(
    study: RatingStudy,
    format: str,
    *,
    everything: bool = False,
    identities: bool = False,
    scenes: SceneFilter = ALL_SCENES,
) -> Download:
    """Returns a download of the votes that count, or with `everything` of all votes.

    sureal's format has no place for a status, and so never holds the others.
    """
    export = _Export(study, everything and format != "sureal", identities, scenes)
    extension = {"sureal": "json", "pictures": "zip"}.get(format, "csv")
    what = "votes" if format == "csv" else format
    name = download_name(export.title, what, extension=extension, is_simulated=export.is_simulated)
    if format == "pictures":
        return Download(name, export.pictures())
    write = {"csv": export.table, "sureal": export.sureal, "pointings": export.pointings}[format]
    return Download(name, [(name, write())])


def _entries(study: RatingStudy) -> list[Entry]:
    status_of = statuses(study, Vote)
    votes = study.answers(Vote).values_list("id", "stimulus", "participant", "score", "seconds")
    return [Entry._make([*vote, status_of[pk]]) for pk, *vote in votes if pk in status_of]


def _condition(stimulus: Stimulus) -> str:
    if stimulus.role == Stimulus.Role.SUMMARY:
        return stimulus.condition
    return f"check {stimulus.role} {stimulus.condition}".strip()


def _yes(is_so: bool) -> str:
    return "yes" if is_so else "no"


class _Export:
    def __init__(
        self, study: RatingStudy, everything: bool, identities: bool, scenes: SceneFilter
    ) -> None:
        self.title = study_name(study, identities)
        self.study, self.everything = study, everything
        ordered = study.stimuli.order_by("scene__dataset", "scene__name", "condition", "role")
        every = (study.all_scenes if everything else study.scenes).values_list("id", flat=True)
        self.selected = set(scenes.require(study.project) if scenes else every)
        self.stimuli = {each.pk: each for each in ordered if each.scene_id in self.selected}
        self.notes = scenes.notes
        places = {pk: place for place, pk in enumerate(self.stimuli)}
        entries = [e for e in _entries(study) if everything or e.status == COUNTED]
        self.people, self.stems = person_names(study, identities), scene_stems(study.project)
        self.entries = sorted(
            (
                entry
                for entry in entries
                if entry.viewer in self.people and entry.stimulus in places
            ),
            key=lambda entry: (places[entry.stimulus], entry.viewer),
        )
        self.scenes = {
            scene.pk: scene.full_name
            for scene in study.project.all_scenes.only("project", "dataset", "name")
        }
        names = {pk: f"{self.scenes[s.scene_id]}/{_condition(s)}" for pk, s in self.stimuli.items()}
        self.names = distinct(names, plain_text)
        conditions = sorted({_condition(stimulus) for stimulus in self.stimuli.values()})
        self.folders = distinct(dict(zip(conditions, conditions, strict=True)))
        simulated = study.participants.filter(is_simulated=True)
        self.simulated = set(simulated.values_list("id", flat=True))
        self.is_simulated = any(entry.viewer in self.simulated for entry in self.entries)

    def _path(self, stimulus: Stimulus) -> str:
        return f"summaries/{self.folders[_condition(stimulus)]}/{self.stems[stimulus.scene_id]}.png"

    def table(self) -> bytes:
        header = "stimulus subject score scene condition counted status simulated seconds"
        rows = (
            (
                self.names[entry.stimulus],
                self.people[entry.viewer],
                entry.score,
                self.scenes[self.stimuli[entry.stimulus].scene_id],
                _condition(self.stimuli[entry.stimulus]),
                _yes(entry.status == COUNTED),
                entry.status,
                _yes(entry.viewer in self.simulated),
                entry.seconds,
            )
            for entry in self.entries
        )
        return csv_of([header.split(), *rows])

    def sureal(self) -> bytes:
        scores: dict[Stimulus, dict[str, int]] = defaultdict(dict)
        for entry in self.entries:
            scores[self.stimuli[entry.stimulus]][self.people[entry.viewer]] = entry.score
        # sureal takes these for positions in a list.
        contents = {pk: n for n, pk in enumerate(dict.fromkeys(s.scene_id for s in scores))}
        dataset = {
            "dataset_name": f"{self.title} (simulated)" if self.is_simulated else self.title,
            "ref_score": float(BEST),
            "ref_videos": [
                {"content_id": n, "content_name": self.scenes[pk], "path": f"{self.stems[pk]}.png"}
                for pk, n in contents.items()
            ],
            "dis_videos": [
                {
                    "asset_id": number,
                    "content_id": contents[stimulus.scene_id],
                    "path": self._path(stimulus),
                    "condition": stimulus.condition,
                    "os": by_viewer,
                }
                for number, (stimulus, by_viewer) in enumerate(scores.items())
            ],
        }
        return json.dumps(dataset, indent=1).encode()

    def pointings(self) -> bytes:
        """Returns a CSV with a row for each point. An answer with none gets one row."""
        rows: list[tuple] = [
            ("scene", "subject", "x", "y", "names", "status", "simulated", "seconds")
        ]
        status_of = statuses(self.study, Pointing)
        for pointing in self.study.answers(Pointing).select_related("participant").order_by("id"):
            person, status = pointing.participant, status_of.get(pointing.pk)
            if pointing.scene_id not in self.selected:
                continue
            if status and (self.everything or status == COUNTED) and person.pk in self.people:
                who = self.scenes[pointing.scene_id], self.people[person.pk]
                about = pointing.names, status, _yes(person.is_simulated), pointing.seconds
                rows += [(*who, *point, *about) for point in pointing.points or [(None, None)]]
        return csv_of(rows)

    def pictures(self) -> Iterator[File]:
        shown = [s for s in self.stimuli.values() if self.everything or s.role == s.Role.SUMMARY]
        rules = ", ".join(sorted({stimulus.rule for stimulus in shown} - {""}))
        lines = [
            f"summaries/ holds the pictures as the viewers saw them, cut by: {rules}.",
            *self.notes,
            *set_aside_notes(self.study),
            "votes.csv has each vote with its status:",
            *legend(VOTE_MEANINGS),
        ]
        yield readme(self.title, lines, self.is_simulated)
        yield "votes.csv", self.table()
        for stimulus in shown:
            yield self._path(stimulus), blobs.load(stimulus.picture).getvalue()
