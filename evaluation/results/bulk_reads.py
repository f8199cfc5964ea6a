"""Quick reads of the maps and scores of a large project."""

from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np
from django.db.models import Count, Max, QuerySet

from annotation.models import Project, Scene
from evaluation.models import SaliencyMap, Score
from evaluation.results.statistics_cache import StaleRead

# SQLite takes at most 32,766 values in a query.
IDS_PER_QUERY = 30_000
NO_ROWS = (0, 0)
Model = type[SaliencyMap] | type[Score]


def tally(model: Model, project: Project) -> dict[int, tuple[int, int]]:
    """By scene: its last row's id, and its number of rows.

    Rows are never changed, and ids only rise, so any change shows in those two. The same goes for
    the whole table, which is far quicker to count.
    """
    rows = model._default_manager
    whole = rows.aggregate(last=Max("id"))["last"], rows.count()
    return _tally(model, project.pk, project.created, whole)


@lru_cache(maxsize=8)
def _tally(
    model: Any, project: int, created: datetime, whole: object
) -> dict[int, tuple[int, int]]:
    own = model.objects.filter(scene__in=Scene.objects.filter(project=project).values("id"))
    counted = own.values_list("scene").annotate(Max("id"), count=Count("*")).order_by()
    return {scene: (last, count) for scene, last, count in counted}


def rows_by_id(rows: QuerySet[Any], ids: np.ndarray, field: str) -> list[Any]:
    """One field of each row, in the order of `ids`."""
    wanted = ids.tolist()
    found: dict[int, Any] = {}
    for start in range(0, len(wanted), IDS_PER_QUERY):
        some = rows.filter(pk__in=wanted[start : start + IDS_PER_QUERY])
        found.update(some.values_list("id", field))
    if not found.keys() >= set(wanted):
        raise StaleRead
    return [found[pk] for pk in wanted]
