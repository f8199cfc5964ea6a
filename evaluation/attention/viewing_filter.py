"""Selects the viewings to analyse. They are of one study, so gaze and pointer are never mixed."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from annotation.core.keys import key_of
from annotation.models import Blur, Project, Scene, Study, Viewing, ViewingStudy
from annotation.scenes.filters import ALL_SCENES, SceneFilter
from annotation.studies.counting import counted_ids
from pipeline.attention import as_points
from pipeline.errors import ChoiceError, InapplicableChoice


class ViewerPoints(NamedTuple):
    """One viewer's points on a scene. `viewer` sorts in the order of the study's participants."""

    viewer: str
    points: np.ndarray


def viewing_studies(project: Project) -> list[ViewingStudy]:
    """Returns the project's gaze and pointer studies, the newest first."""
    kinds = [Study.Kind.GAZE, Study.Kind.POINTER]
    return [study.specific for study in project.studies.filter(kind__in=kinds)]


def choose_study(studies: list[ViewingStudy], pk: int | None) -> ViewingStudy | None:
    """Returns the study with the id `pk`, or by default the newest that has answers."""
    if pk is None:
        return next((s for s in studies if s.answers(Viewing).exists()), next(iter(studies), None))
    if chosen := next((study for study in studies if study.pk == pk), None):
        return chosen
    raise ChoiceError(f"This project has no gaze or pointer study {pk}.", "study")


class ViewingFilter:
    """A study's viewings that count, on those of its scenes that the filter selects."""

    def __init__(self, study: ViewingStudy, scene_filter: SceneFilter = ALL_SCENES) -> None:
        self.study, self.scene_filter = study, scene_filter
        try:
            scene_filter.require_known(study.project)
        except ChoiceError as error:
            raise InapplicableChoice(str(error), error.parameter, error.valid) from None
        self.viewings = counted_ids(study)
        selected = set(scene_filter.select(study.specific.scenes))
        self._planned = [scene for scene in study.specific.scenes if scene.pk in selected]
        self.scenes: list[Scene] = [scene for scene in self._planned if scene.pk in self.viewings]

    @cached_property
    def blurs(self) -> dict[int, float]:
        """The depth in metres beyond which each blurred scene is blurred, by scene id."""
        blurs = Blur.objects.filter(scene__project=self.study.project_id)
        return dict(blurs.values_list("scene", "beyond_m"))

    @cached_property
    def key(self) -> str:
        """A cache key for the selected scenes and viewings. Ids suffice: viewings never change."""
        return key_of(
            [
                (
                    s.pk,
                    s.full_name,
                    s.group,
                    s.content_key,
                    s.tags,
                    self.blurs.get(s.pk),
                    self.viewings[s.pk],
                )
                for s in self.scenes
            ]
        )

    @cached_property
    def caveats(self) -> list[str]:
        simulated = ["Simulated"] if self.study.has_simulated_answers else []
        return [f"{self.study.source.capitalize()} data", *simulated]

    @property
    def viewing_count(self) -> int:
        return sum(len(self.viewings[scene.pk]) for scene in self.scenes)

    @property
    def short_scenes(self) -> int:
        """How many scenes have fewer viewers than planned, including those that have none."""
        needed = self.study.specific.people_per_scene if self.study.has_links else 0
        return sum(len(self.viewings.get(scene.pk, ())) < needed for scene in self._planned)

    def seen(self, scene: Scene) -> list[ViewerPoints]:
        rows = Viewing.objects.filter(pk__in=self.viewings[scene.pk])
        return [
            ViewerPoints(f"{person:020d}", as_points(points))
            for person, points in rows.values_list("participant", "points")
        ]

    def points(self, scene: Scene) -> np.ndarray:
        return np.concatenate([as_points([]), *(seen.points for seen in self.seen(scene))])
