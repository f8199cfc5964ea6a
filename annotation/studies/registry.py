"""What sets each kind of study apart: its task's items, and what the monitor looks for."""

from typing import Any

from annotation.models import Study
from annotation.studies.kind import Kind
from annotation.studies.marking.kind import MarkingKind
from annotation.studies.pointer.kind import PointerKind, ViewingKind
from annotation.studies.rating.kind import RatingKind

KINDS: dict[str, type[Kind[Any]]] = {
    Study.Kind.MARKING: MarkingKind,
    Study.Kind.RATING: RatingKind,
    Study.Kind.POINTER: PointerKind,
    Study.Kind.GAZE: ViewingKind,
}


def kind_of(study: Study) -> Kind[Any]:
    return KINDS[study.kind](study.specific)
