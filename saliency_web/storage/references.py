"""Finds the stored files that database rows refer to."""

import re
from collections.abc import Iterator
from typing import Any

from django.db import models
from django.db.models.functions import Cast

from annotation.core import blobs
from saliency_web.storage.databases import BATCH_ROWS

WAITING_UPLOAD = re.compile(r"(?:uploads|archives)/[0-9a-f]{32}")
ANY_NAME = re.compile(f"{blobs.NAME.pattern}|{WAITING_UPLOAD.pattern}")
NEVER = models.Q(pk__in=[])
# These columns use a file's name only as a version key. Such a file need not be kept, and should
# not be, since it may show an erased person's outlines.
NEEDED_ONLY_IF = {
    "saliency_web.UnusedFile.name": NEVER,
    "evaluation.Score.picture": NEVER,
    "evaluation.Score.mask": NEVER,
    "evaluation.Run.training": models.Q(trained_models=None),
}


def label_of(field: Any) -> str:
    """Returns a field's label, such as "evaluation.Score.mask"."""
    return f"{field.model._meta.label}.{field.name}"


def texts_in(queryset: Any, field: Any) -> Iterator[str]:
    """Yields the field's values as text, from the rows that need the files which it names."""
    needing = queryset.filter(NEEDED_ONLY_IF.get(label_of(field), models.Q())).order_by()
    texts = needing.values_list(Cast(field.name, models.TextField()), flat=True)
    return filter(None, texts.iterator(BATCH_ROWS))


def files_of_site(registry: Any, alias: str) -> set[str]:
    """Returns the names of all stored files that any row needs.

    It searches every text and JSON column, so a new model's files are safe without registering it.
    """
    return {
        name
        for model in registry.get_models()
        for field in model._meta.local_concrete_fields
        if isinstance(field, models.CharField | models.TextField | models.JSONField)
        for text in texts_in(model._base_manager.using(alias), field)
        for name in ANY_NAME.findall(text)
    }
