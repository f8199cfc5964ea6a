"""What sets each kind of study apart: its task's items, and what the monitor looks for."""

from typing import Any

from annotation.kinds.kind import Kind
from annotation.kinds.marking import MarkingKind
from annotation.kinds.rating import RatingKind
from annotation.kinds.viewing import PointerKind, ViewingKind
from annotation.models import Study

KINDS: dict[str, type[Kind[Any]]] = {
    Study.Kind.MARKING: MarkingKind,
    Study.Kind.RATING: RatingKind,
    Study.Kind.POINTER: PointerKind,
    Study.Kind.GAZE: ViewingKind,
}


def kind_of(study: Study) -> Kind[Any]:
    return KINDS[study.kind](study.specific)
