"""Choosing a marking study's gold scenes, and the feedback of its qualification round."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.http import Http404

from annotation.core import blobs
from annotation.models import GoldScene, GroundTruth, Marking, MarkingStudy, Participant
from annotation.models.marking import MOST_REGIONS
from annotation.scenes.filters import SceneFilter
from annotation.studies import counting
from annotation.studies.actions import begin_edition
from annotation.studies.kind import kind_of
from pipeline.consensus.gold import cohen_kappa, highlighted
from pipeline.errors import InputError
from pipeline.outlines import check_regions, rasterise

MOST_GOLD_SCENES = 100


@transaction.atomic
def add_gold_scenes(
    study: MarkingStudy, role: str, source: MarkingStudy | None, chosen: SceneFilter
) -> list[GoldScene]:
    """Makes gold scenes of those that the filter selects.

    Their masks are the complete ground truth of the study `source`, or else the imported ones.
    """
    _require_unanswered(study)
    truths = GroundTruth.objects.filter(
        scene__project=study.project_id, study=source, state=GroundTruth.State.COMPLETE
    ).exclude(mask="")
    # An empty or a full mask could be matched without a look at the scene.
    truths = truths.exclude(salient_share__in=[0, 1])
    usable = (
        study.project.scenes.filter(Exists(truths.filter(scene=OuterRef("pk"))), blur=None)
        .exclude(rgb="")
        .exclude(gold_scenes__study=study)
    )
    lack = "is a gold scene already, or lacks a picture or such a mask (neither empty nor full)"
    scenes = chosen.require(study.project, usable, lack)
    if (total := study.gold_scenes.count() + len(scenes)) > MOST_GOLD_SCENES:
        raise InputError(
            f"That makes {total:,} gold scenes, and everyone does all of them. "
            f"A study has at most {MOST_GOLD_SCENES}: take a sample."
        )
    masks = dict(truths.filter(scene__in=scenes).values_list("scene", "mask"))
    added = [study.gold_scenes.create(scene_id=pk, role=role, mask=masks[pk]) for pk in scenes]
    require_other_scenes(study)
    _apply_change(study)
    return added


def require_other_scenes(study: MarkingStudy) -> None:
    """Raises InputError if the study has gold scenes and nothing else."""
    if study.gold_scenes.exists() and not study.scenes.exists():
        raise InputError("That leaves the study only gold scenes, and no other scene to mark.")


@transaction.atomic
def remove_gold_scene(gold: GoldScene) -> None:
    """Makes a gold scene an ordinary one again."""
    _require_unanswered(gold.study)
    gold.delete()
    _apply_change(gold.study)


def _require_unanswered(study: MarkingStudy) -> None:
    if counting.has_answers(study):
        raise InputError("The gold scenes cannot change after the first answer.")


def _apply_change(study: MarkingStudy) -> None:
    begin_edition(study)
    kind_of(study).apply_settings()


def feedback(person: Participant, item: int, regions: Any = None) -> dict[str, Any]:
    """Compares a person's first answer on a qualification scene with its mask.

    Nothing else shows a participant a mask. A hidden gold scene is refused just as an ordinary
    scene is. A preview has no stored answer, and sends its `regions`.
    """
    qualifying = GoldScene.objects.filter(study=person.study_id, role=GoldScene.Role.QUALIFICATION)
    gold = qualifying.filter(scene=item).select_related("scene").first()
    answers = counting.current_answers(person.study, Marking).order_by("id")
    first = answers.filter(participant=person.pk or 0, scene=item).first()
    if not (gold and (first or person.is_preview)):
        raise Http404("There is no feedback on this scene.")
    scene = gold.scene
    if first and regions is not None:
        raise InputError("Only a preview sends its regions.")
    size = scene.width, scene.height
    regions = first.regions if first else check_regions(regions, *size, MOST_REGIONS)
    marked, known = rasterise(regions, *size), blobs.load_mask(gold.mask)
    rgb = blobs.load_picture(scene.rgb)
    return {
        "is_close": cohen_kappa(marked, known) >= gold.study.pass_mark,
        "marked": highlighted(rgb, marked),
        "expected": highlighted(rgb, known),
    }
