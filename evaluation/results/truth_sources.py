"""Where a project's ground truth comes from: each marking study, and imported masks."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import QuerySet

from annotation.models import GroundTruth, MarkingStudy, Project
from pipeline.errors import ChoiceError

IMPORTED = "imported"


@dataclass(frozen=True)
class TruthSource:
    """One set of ground truth: that of a marking study, or the imported masks if it has none."""

    project: Project
    study: MarkingStudy | None

    @property
    def key(self) -> str:
        return str(self.study.pk) if self.study else IMPORTED

    @property
    def label(self) -> str:
        return self.study.name if self.study else "Imported masks"

    @cached_property
    def is_simulated(self) -> bool:
        return bool(self.study and self.study.has_simulated_answers)

    @property
    def truths(self) -> QuerySet[GroundTruth]:
        in_use = GroundTruth.objects.filter(scene__project=self.project, scene__is_set_aside=False)
        return in_use.filter(study=self.study)

    def count(self, state: str) -> int:
        return self.truths.filter(state=state).count()


def truth_sources(project: Project) -> list[TruthSource]:
    """Returns the project's sources of ground truth, with the default first.

    The default has the most complete scenes, and among equals is the newest study.
    """
    sources = [TruthSource(project, s) for s in MarkingStudy.objects.filter(project=project)]
    if (imported := TruthSource(project, None)).truths.exists():
        sources.append(imported)
    if len(sources) < 2:
        return sources
    return sorted(
        sources,
        key=lambda source: (
            -source.count(GroundTruth.State.COMPLETE),
            -source.count(GroundTruth.State.PROVISIONAL),
        ),
    )


def choose_source(sources: list[TruthSource], key: str | None) -> TruthSource | None:
    """Returns the source with this key, or the first if there is no key. Raises if unknown."""
    chosen = next((source for source in sources if not key or source.key == key), None)
    if key and chosen is None:
        raise ChoiceError(f"This project has no ground truth {key!r}.", "truth")
    return chosen


def source_named(project: Project, key: str | None) -> TruthSource | None:
    """Returns the project's source of ground truth with this key, or the default without one."""
    return choose_source(truth_sources(project), key)
