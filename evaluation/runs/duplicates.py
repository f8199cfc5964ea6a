"""Duplicates a study of any kind. It is in this app because a rating study is made from runs."""

from typing import Any
from uuid import uuid4

from django.db import transaction

from annotation.models import Stimulus, Study
from annotation.scenes.filters import SceneFilter
from annotation.studies.actions import create_study
from annotation.studies.kind import kind_of
from annotation.studies.marking.actions import create_marking_study
from annotation.studies.pointer.actions import create_pointer_study
from evaluation.runs.summaries import create_rating_study, summary_options
from pipeline.errors import InputError


@transaction.atomic
def duplicate_study(source: Any, scenes: SceneFilter | None, **changes: Any) -> Study:
    """Creates a draft with the study's settings, new links, and none of its people or answers.

    It has the scenes that the filter selects, or with None the same scenes as its source.
    """
    own = (field for field in source._meta.concrete_fields if not field.primary_key)
    settings = {field.name: getattr(source, field.name) for field in own if field.editable}
    if unknown := changes.keys() - settings.keys():
        raise InputError(f"A {source.kind} study has no setting {min(unknown)}.")
    if source.has_links:
        settings["state"] = Study.State.DRAFT
    if scenes is None:
        copy = _with_same_scenes(source, settings | changes)
    else:
        settings.pop("takes_later_scenes", None)  # that went with the source's scenes
        copy = _with_other_scenes(source, scenes, settings | changes)
    kind_of(copy).copy_parts(source)
    return copy


def _with_same_scenes(source: Any, settings: dict[str, Any]) -> Study:
    """Copies the list of scenes, and a rating study's pictures as they were rendered."""
    stimuli = list(Stimulus.objects.filter(study=source.pk))
    if source.kind == Study.Kind.RATING and not stimuli:
        raise InputError(f"The summaries of {source.name} have not been made yet.")
    listed = source.listed_scenes.values_list("scene", flat=True)
    if source.kind == Study.Kind.MARKING and not settings["takes_later_scenes"]:
        listed = {*listed, *source.scene_ids()}
    settings |= {"kind": source.kind, "scene_filter": source.scene_filter}
    copy = create_study(type(source), source.scenes.count(), scene_ids=listed, **settings)
    for stimulus in stimuli:
        stimulus.pk, stimulus.study = uuid4(), copy
    Stimulus.objects.bulk_create(stimuli)
    return copy


def _with_other_scenes(source: Any, scenes: SceneFilter, settings: dict[str, Any]) -> Study:
    if source.kind == Study.Kind.MARKING:
        return create_marking_study(scenes=scenes, **settings)
    if source.kind == Study.Kind.POINTER:
        return create_pointer_study(scenes=scenes, **settings)
    if source.kind == Study.Kind.RATING:
        return create_rating_study(scenes=scenes, **summary_options(source), **settings)
    raise InputError("A gaze study has the scenes of the files that are imported into it.")
