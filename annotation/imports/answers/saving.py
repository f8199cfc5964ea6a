"""Writes imported answers. It holds the write lock, so it does as little else as it can."""

from uuid import UUID

from django.db import connection
from django.template.defaultfilters import pluralize
from django.utils import timezone

from annotation.imports.answers.plan import Plan, in_natural_order
from annotation.models import Marking, MarkingStudy
from annotation.models.marking import MOST_REGIONS
from annotation.studies.export_names import SIMULATED
from annotation.studies.marking.ground_truth import refresh_truth
from pipeline.formats.answers.scan import ScannedAnswer

# The ORM would parse each answer's JSON and write it out again, which takes many times as long.
INSERT = (
    f"INSERT INTO {Marking._meta.db_table}"
    ' (participant_id, scene_id, "key", regions, seconds, is_late, is_outdated, corner, created)'
    " VALUES (%s, %s, %s, %s, %s, false, false, 0, %s)"
)


def store(plan: Plan, study: MarkingStudy, new: dict[UUID, ScannedAnswer]) -> str:
    """Stores the `new` answers, which are by key, and returns a summary.

    It runs in the caller's transaction, and saves `study` first if that is new.
    """
    if study.pk is None:
        if "max_regions" not in plan.scan.study_settings:
            most_regions = max(found.region_count for found in new.values())
            study.max_regions = min(max(study.max_regions, most_regions), MOST_REGIONS)
        study.save()
    now = timezone.now()
    names = in_natural_order(list({found.person for found in new.values()}))
    for name in names:
        if name not in plan.people:
            plan.people[name] = study.participants.create(
                label=name,
                is_imported=True,
                is_simulated=bool(SIMULATED.match(name)),
                started=now,
                has_finished=True,
            )
    created = connection.ops.adapt_datetimefield_value(now)
    rows = (
        (plan.people[f.person].pk, plan.scene_ids[f.scene], key.hex, f.text, f.seconds, created)
        for key, f in new.items()
    )
    with connection.cursor() as cursor:
        cursor.executemany(INSERT, rows)  # type: ignore[arg-type]
    refresh_truth(study.pk)
    who = names[0] if len(names) == 1 else f"{len(names)} people"
    return f"Added {len(new):,} answer{pluralize(len(new))} by {who} to {study.name}."
