from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from annotation.access import fetch
from annotation.models import Job, Project, Scene
from annotation.views.base import project_page
from evaluation.api.runs import TruthChoice
from evaluation.comparison import compare
from evaluation.recipes import Outputs
from evaluation.stages import STAGES, stages_of
from evaluation.truth_sources import choose_source, truth_sources
from evaluation.views.choices import chosen

SCENES_PER_PAGE = 12


def gallery(request: HttpRequest, pk: int) -> HttpResponse:
    project = fetch(Project, request, pk)
    outputs, sources = Outputs.listed(project), truth_sources(project)
    source = choose_source(sources, chosen(request, TruthChoice)["truth"])
    page = Paginator(outputs.scenes, SCENES_PER_PAGE).get_page(request.GET.get("page"))
    return project_page(
        request,
        "dashboard/gallery.html",
        project,
        section="gallery",
        page=page,
        sources=sources,
        source=source,
        comparisons=compare(outputs, list(page), source),
        shows_summaries=request.GET.get("show") == "summaries",
    )


def scene_page(request: HttpRequest, pk: int) -> HttpResponse:
    scene = fetch(Scene, request, pk)
    project = scene.project
    outputs, sources = Outputs.listed(project), truth_sources(project)
    source = choose_source(sources, chosen(request, TruthChoice)["truth"])
    (comparison,) = compare(outputs, [scene], source)
    asked = project.jobs.filter(kind=STAGES.name, state__in=Job.ACTIVE, arguments__scene_id=pk)
    being_made = {job.arguments["run_id"] for job in asked}
    stages = [
        (result.run, stages_of(scene, recipe), result.run.pk in being_made)
        for result in comparison.results
        if result.output.picture and (recipe := result.output.recipe) and recipe.method.has_stages
    ]
    markings = scene.markings.filter(participant__study=source.study) if source else None
    place = outputs.scenes.index(scene)
    return project_page(
        request,
        "scenes/scene.html",
        project,
        section="scenes",
        scene=scene,
        sources=sources,
        source=source,
        truth=comparison.truth,
        results=comparison.results,
        stages=stages,
        markings=markings.select_related("participant") if markings else [],
        previous=outputs.scenes[max(0, place - 1) : place],
        following=outputs.scenes[place + 1 : place + 2],
    )
