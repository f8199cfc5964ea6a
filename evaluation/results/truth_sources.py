"""Where a project's ground truth comes from: each marking study, and imported masks."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, QuerySet

from annotation.core.revisions import Memory, page_revisions, scenes_revision
from annotation.models import GroundTruth, MarkingStudy, Project
from pipeline.errors import ChoiceError

IMPORTED = "imported"
_counts = Memory(16)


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
        return _in_use(self.project).filter(study=self.study)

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
    revision = scenes_revision(project), page_revisions(project.pk, [GroundTruth])
    counts = _counts.get(project.pk, revision, lambda: _count_by_state(project))
    states = GroundTruth.State.COMPLETE, GroundTruth.State.PROVISIONAL
    return sorted(sources, key=lambda source: [-counts.get((source.key, s), 0) for s in states])


def _count_by_state(project: Project) -> dict[tuple[str, str], int]:
    """Returns the number of scenes by the key of a source and the state of its ground truth."""
    rows = _in_use(project).order_by().values_list("study", "state").annotate(Count("id"))
    return {(str(study or IMPORTED), state): count for study, state, count in rows}


def _in_use(project: Project) -> QuerySet[GroundTruth]:
    return GroundTruth.objects.filter(scene__project=project, scene__is_set_aside=False)


def choose_source(sources: list[TruthSource], key: str | None) -> TruthSource | None:
    """Returns the source with this key, or the first if there is no key. Raises if unknown."""
    chosen = next((source for source in sources if not key or source.key == key), None)
    if key and chosen is None:
        raise ChoiceError(f"This project has no ground truth {key!r}.", "truth")
    return chosen


def source_named(project: Project, key: str | None) -> TruthSource | None:
    """Returns the project's source of ground truth with this key, or the default without one."""
    return choose_source(truth_sources(project), key)
