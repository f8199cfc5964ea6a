"""Removes whatever identifies participants from an archive's rows."""

import uuid
from collections.abc import Iterable, Iterator
from typing import Any

from annotation.models import GazeStudy, Marking, Participant, Study
from annotation.studies.participants.identities import (
    private_labels,
    pseudonym,
    public_imports,
    public_name,
    without_code,
)
from saliency_web.storage.databases import Row

EXCLUDED = "Reason left out of the archive"


def without_identities(queryset: Any, rows: Iterable[Row]) -> Iterator[Row]:
    """Returns the queryset's `rows`, pseudonymised. No score depends on what this changes."""
    model = queryset.model
    if model is Participant:
        changes = {person.pk: _of_participant(person) for person in queryset.defer("held")}
    elif model is Study:
        changes = {
            study.pk: {"name": public_name(study)} | without_code(study) for study in queryset
        }
    elif model is GazeStudy:
        changes = {
            study.pk: {"imports": public_imports(study.imports, private_labels(study))}
            for study in queryset
        }
    elif model is Marking:
        # An imported answer's key is a digest of its author's name, which would confirm a guess.
        imported = queryset.filter(participant__is_imported=True).values_list("id", flat=True)
        changes = {pk: {"key": uuid.uuid4()} for pk in imported}
    else:
        changes = {}
    return (row | changes.get(row[model._meta.pk.attname], {}) for row in rows)


def _of_participant(person: Participant) -> Row:
    return {
        "label": pseudonym(person.label, person.seed),
        "prolific_id": "",
        "prolific_study": "",
        "prolific_session": "",
        "demographics": None,
        "exclusion_reason": EXCLUDED if person.exclusion_reason else "",
    }
