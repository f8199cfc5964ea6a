"""A method's intermediate pictures, made when someone asks to see them."""

from django.db import transaction

from annotation.core import blobs
from annotation.core.keys import key_of
from annotation.jobs.apart import apart
from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress
from annotation.jobs.worker import explain
from annotation.models import Job, Project, Scene
from evaluation.models import Finding, Run
from evaluation.runs.configuration import MethodConfiguration, Outputs
from pipeline.errors import InputError
from pipeline.isolation import Fault


def stages_of(scene: Scene, recipe: MethodConfiguration) -> Finding | None:
    """Its value is a list of [caption, picture]."""
    return scene.findings.filter(key=_key(scene, recipe)).first()


def staged_recipe(run: Run, scene: Scene) -> MethodConfiguration:
    output = Outputs(run.project, [run], [scene]).of(run).get(scene)
    if output and output.state == "seen":
        raise InputError(f"{run.label} {output.absence} as {scene.name}.")
    if not (output and output.recipe and output.recipe.method.has_stages):
        raise InputError(f"{run.label} has no stages to show for {scene.name}.")
    return output.recipe


@transaction.atomic
def request_stages(run: Run, scene: Scene) -> Job:
    scene.findings.filter(key=_key(scene, staged_recipe(run, scene))).exclude(error="").delete()
    title = f"Stages of {run.label} on {scene.name}"
    return make_stages.start(run.project, title, run_id=run.pk, scene_id=scene.pk)


@job_handler("stages", "quick", is_upkeep=True)
def make_stages(progress: Progress, project: Project, run_id: int, scene_id: int) -> None:
    run, scene = project.runs.filter(pk=run_id).first(), project.scenes.filter(pk=scene_id).first()
    if not (run and scene) or stages_of(scene, recipe := staged_recipe(run, scene)):
        return
    try:
        given = scene.load_frame(), recipe.parameters, recipe.load_model()
        pictures = apart(progress, recipe.method.stages, *given)
    except (InputError, Fault) as error:
        Finding.record(scene, _key(scene, recipe), error=explain(error))
    else:
        stored = [[caption, blobs.store_picture(pixels)] for caption, pixels in pictures.items()]
        Finding.record(scene, _key(scene, recipe), stored)


def _key(scene: Scene, recipe: MethodConfiguration) -> str:
    return key_of("stages", scene.content_key, recipe.key)
