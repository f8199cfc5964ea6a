"""Gives imported rows new ids in their old order, and rewrites every reference to them."""

import secrets
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any
from uuid import UUID

from annotation.models import GroundTruth, Marking, MarkingStudy, Scene, Stimulus, Study
from annotation.studies.marking.ground_truth import truth_key
from evaluation.models import Run, SaliencyMap
from evaluation.models.runs import UPLOADED
from evaluation.results.truth_sources import IMPORTED
from saliency_web.storage.databases import Row


class Ids:
    """Maps the ids in an archive to those of the imported rows."""

    def __init__(self) -> None:
        self._numbers: dict[Any, dict[int, int]] = defaultdict(dict)
        # Changes a UUID's last 56 bits, which leaves the order of random UUIDs as it was.
        self._scramble = secrets.randbits(56)
        self.study = cache(lambda pk: MarkingStudy.objects.get(pk=pk))

    def record(self, model: Any, old: list[int], new: list[int]) -> None:
        if model._meta.related_objects or model is Marking:
            self._numbers[model].update(zip(old, new, strict=True))

    def new(self, model: Any, old: Any) -> Any:
        """Returns a row's new id. That of a deleted row is negative, so it matches nothing."""
        if model is Stimulus:
            return UUID(int=old.int ^ self._scramble)
        root = (model._meta.get_parent_list() or [model])[-1]
        return self._numbers[root].get(int(old), -abs(int(old)))


def renumbered(model: Any, row: Row, ids: Ids) -> Row:
    """Returns the row with new ids, and without its primary key if the database assigns it."""
    row = dict(row)
    for field in model._meta.local_concrete_fields:
        if field is model._meta.auto_field:
            del row[field.attname]
        elif row.get(field.attname) is not None and (field.is_relation or field.primary_key):
            row[field.attname] = ids.new(field.related_model or model, row[field.attname])
    return row | EMBEDDED_IDS[model](row, ids) if model in EMBEDDED_IDS else row


def _in_truth(row: Row, ids: Ids) -> Row:
    markings = [ids.new(Marking, pk) for pk in row["marking_ids"]]
    key = ""  # a key from another version of the rasteriser stays stale, so the mask is remade
    if row["study_id"]:
        study = ids.study(row["study_id"])
        if row["key"] == truth_key(study, row["marking_ids"]):
            key = truth_key(study, markings)
    agreement = {str(ids.new(Marking, pk)): dice for pk, dice in row["agreement"].items()}
    return {"marking_ids": markings, "agreement": agreement, "key": key}


def _in_run(row: Row, ids: Ids) -> Row:
    own = row["scene_ids"]
    scenes = {"scene_ids": own and sorted(ids.new(Scene, pk) for pk in own)}
    if not (plan := row["training"]):
        return scenes
    source = IMPORTED if plan["source"] == IMPORTED else str(ids.new(Study, plan["source"]))
    masks = {str(ids.new(Scene, pk)): mask for pk, mask in plan["masks"].items()}
    return scenes | {"training": plan | {"source": source, "masks": masks}}


def _in_map(row: Row, ids: Ids) -> Row:
    if not row["recipe"].startswith(UPLOADED):
        return {}
    return {"recipe": Run(pk=ids.new(Run, row["recipe"].removeprefix(UPLOADED))).upload_key}


# The models that also hold ids inside JSON or text, with the function that rewrites those.
EMBEDDED_IDS: dict[Any, Callable[[Row, Ids], Row]] = {
    GroundTruth: _in_truth,
    Run: _in_run,
    SaliencyMap: _in_map,
}
