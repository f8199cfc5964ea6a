"""Renders methods' summaries and hands them down to a rating study, frozen."""

from collections.abc import Collection

from django.db import transaction

from annotation import blobs
from annotation.jobs.kinds import JobKind
from annotation.jobs.progress import Progress
from annotation.models import Project, RatingStudy, Stimulus, Study
from annotation.studies import add_participants
from evaluation.map_pictures import load_map
from evaluation.recipes import Outputs
from pipeline.errors import InputError
from pipeline.summary import Rule, summarise_picture

RENDER = JobKind("render-summaries", "evaluation.summaries.render_stimuli", "heavy")


@transaction.atomic
def create_rating_study(
    project: Project,
    *,
    name: str,
    run_ids: Collection[int],
    viewers: int,
    rule: Rule = "adaptive",
    share: float = 0.3,
    scene_ids: Collection[int] = (),
) -> RatingStudy:
    """On the scenes, of those named or else of all, for which every chosen run has a map."""
    outputs = Outputs(project, project.runs.filter(pk__in=run_ids))
    if not run_ids or len(outputs.runs) != len(set(run_ids)):
        raise InputError("Choose one or more of this project's runs.")
    for run in outputs.runs:
        if not outputs.of(run) or any(output.is_waiting for output in outputs.of(run).values()):
            raise InputError(f"{run.label} has not made all of its maps yet.")
    maps = {
        str(scene.pk): {run.label: outputs.of(run)[scene].picture for run in outputs.runs}
        for scene in outputs.scenes
        if (not scene_ids or scene.pk in scene_ids)
        and all(outputs.of(run)[scene].picture for run in outputs.runs)
    }
    if not maps:
        raise InputError("There is no scene for which all of these runs have a map.")
    study = RatingStudy.objects.create(project=project, kind=Study.Kind.RATING, name=name)
    add_participants(study, viewers)
    study.job = RENDER.start(
        project, f"Make summaries for {name}", study_id=study.pk, maps=maps, rule=rule, share=share
    )
    study.save()
    return study


def render_stimuli(
    progress: Progress,
    project: Project,
    study_id: int,
    maps: dict[str, dict[str, str]],
    rule: Rule,
    share: float,
) -> None:
    wording = "adaptive threshold" if rule == "adaptive" else f"equal areas of {share:.0%}"
    stimuli = []
    scenes = [scene for scene in project.scenes.all() if str(scene.pk) in maps]
    for scene in progress.track(scenes, "Making summaries"):
        rgb = blobs.load_picture(scene.rgb)
        for condition, source in maps[str(scene.pk)].items():
            summary = summarise_picture(rgb, load_map(source, scene), rule, share)
            stimuli.append(
                Stimulus(
                    study_id=study_id,
                    scene=scene,
                    condition=condition,
                    picture=blobs.store_picture(summary),
                    source=source,
                    rule=wording,
                )
            )
    with transaction.atomic():  # all at once, so that no viewer starts on part of the study
        if project.studies.filter(pk=study_id).exists():
            Stimulus.objects.bulk_create(stimuli, ignore_conflicts=True)
