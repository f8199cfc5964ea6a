"""The page of one scene."""

from dataclasses import asdict
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.http import urlencode
from rest_framework import serializers

from annotation.core.access import fetch
from annotation.core.pages import project_page
from annotation.models import Marking, Scene
from annotation.scenes.api import ReplacementSerializer, SceneSerializer
from annotation.scenes.corrections import studies_that_lose
from annotation.scenes.filters import ALL_SCENES, SceneFilter, SceneFilterSerializer
from annotation.scenes.views import SCENES_PER_PAGE
from annotation.studies import counting
from evaluation.dashboard.explorer import SCENES_PER_PAGE as EXPLORED_PER_PAGE
from evaluation.dashboard.explorer import explored_scenes
from evaluation.dashboard.page import chosen, explains_choices
from evaluation.inspection.api import ErrorsChoice
from evaluation.inspection.comparison import Comparison, Result, compare
from evaluation.inspection.errors import CLOUD_SIDE, SHOWN_SIDE, MapErrors, stride_within
from evaluation.inspection.on_request import Stages
from evaluation.models import Finding, Run
from evaluation.results.scoring import score_missing
from evaluation.results.stored_results import scored_mask
from evaluation.results.truth_sources import TruthSource, choose_source, truth_sources
from evaluation.runs.configuration import Outputs
from pipeline.errors import InapplicableChoice, InputError
from pipeline.metrics.profiles import DEFAULT, PROFILES, Profile


class SceneChoice(ErrorsChoice, SceneFilterSerializer):
    # The query string of the Explorer that led here. Previous and Next follow it.
    explorer = serializers.CharField(default="", allow_blank=True)
    run = serializers.IntegerField(default=None, allow_null=True)
    threshold = serializers.IntegerField(min_value=0, max_value=255, default=None, allow_null=True)


@explains_choices
def scene_page(request: HttpRequest, pk: int) -> HttpResponse:
    scene, choice = fetch(Scene, request, pk), chosen(request, SceneChoice)
    project, profile = scene.project, PROFILES[choice["profile"]]
    sources = truth_sources(project)
    source = choose_source(sources, choice["truth"])
    runs = project.runs.prefetch_related("trained_models")
    shown = [run for run in runs if run.is_listed or run.pk == choice["run"]]
    (comparison,) = compare(Outputs(project, shown, [scene]), [scene], source, profile)
    results = comparison.results
    _ask_for_scores(comparison, profile)
    return project_page(
        request,
        "scenes/scene.html",
        project,
        section="scenes",
        scene=scene,
        scene_form=SceneSerializer(scene),
        replacement_form=ReplacementSerializer(),
        studies_that_lose=studies_that_lose(scene).values_list("name", flat=True),
        gold_in=scene.gold_scenes.values_list("study__name", flat=True),
        sources=sources,
        source=source,
        profiles=PROFILES.values(),
        profile=profile,
        truth=comparison.truth,
        results=results,
        choice=choice,
        lacks_run=choice["run"] not in [None, *(result.run.pk for result in results)],
        offers=[_inspection_data(result, comparison, source, profile) for result in results],
        geometry=_geometry(scene),
        photograph=reverse("api:scene-rgb", args=[scene.pk]),
        metres=reverse("api:scene-metres", args=[scene.pk]),
        stages=_stages(comparison),
        markings=_markings(scene, source),
        # A poll for live updates has no use for them.
        **({} if "Live-Digest" in request.headers else _neighbours(scene, choice)),
    )


def _neighbours(scene: Scene, choice: dict[str, Any]) -> dict[str, Any]:
    """Returns the scenes before and after this one, in the list that led here, and a way back."""
    project, scene_filter = scene.project, SceneFilter.of(choice)
    if query := choice["explorer"]:
        try:
            listed = order = explored_scenes(project, query)
        except InputError as error:
            raise InapplicableChoice(str(error), "explorer") from None
        address, size = f"{reverse('gallery', args=[project.pk])}?{query}", EXPLORED_PER_PAGE
    else:
        # By name among all scenes, so that Next still works once an edit ends this one's match.
        order = ALL_SCENES.select(project.all_scenes)
        listed = scene_filter.select(project.scenes.all())
        query = urlencode(scene_filter.query, doseq=True)
        address, size = f"{reverse('scenes', args=[project.pk])}?{query}", SCENES_PER_PAGE
    place, among = order.index(scene.pk) if scene.pk in order else -1, set(listed)
    before = [pk for pk in order[: max(place, 0)] if pk in among]
    following = next((pk for pk in order[place + 1 :] if pk in among), None)
    return {
        "previous": before[-1] if before else None,
        "following": following,
        "position": f"{len(before) + 1:,} of {len(listed):,}" if scene.pk in among else "",
        "list_address": f"{address}{'&' if query else ''}page={len(before) // size + 1}",
    }


def _ask_for_scores(comparison: Comparison, profile: Profile) -> None:
    """Queues the scoring of this one scene in a metric profile that is not scored by default."""
    unscored = any(result.output.picture and not result.scores for result in comparison.results)
    if profile is not DEFAULT and unscored and scored_mask(comparison.truth):
        scene = comparison.scene
        score_missing.ask_for(
            scene.project, f"Score {scene}", scene_id=scene.pk, profile=profile.key
        )


def _inspection_data(
    result: Result, comparison: Comparison, source: TruthSource | None, profile: Profile
) -> dict[str, object]:
    """Returns one run's data for static/js/inspection. `version` changes when its errors do."""
    run, output, scene = result.run, result.output, comparison.scene
    query = urlencode({"profile": profile.key} | ({"truth": source.key} if source else {}))
    has_segments = scene.depth and output.configuration and output.configuration.method.has_boxes
    return {
        "id": run.pk,
        "label": run.label,
        "absence": "" if output.picture else output.absence,
        "version": MapErrors(scene, output.picture, scored_mask(comparison.truth), profile).key,
        "errors": f"{reverse('api:errors', args=[run.pk, scene.pk])}?{query}",
        "layers": f"{reverse('api:error-layers', args=[run.pk, scene.pk])}?{query}",
        "objects": reverse("api:objects", args=[run.pk, scene.pk]) if scene.has_picture else "",
        "segments": reverse("api:boxes", args=[run.pk, scene.pk]) if has_segments else "",
    }


def _geometry(scene: Scene) -> dict[str, float]:
    """Returns the camera and sizes from which the browser builds the point cloud."""
    return asdict(scene.camera) | {
        "width": scene.width,
        "height": scene.height,
        "depthStep": stride_within((scene.height, scene.width), CLOUD_SIDE),
        "layerStep": stride_within((scene.height, scene.width), SHOWN_SIDE),
    }


def _stages(comparison: Comparison) -> list[tuple[Run, Finding | None, bool]]:
    """Returns each run that has stages, its stored stages, and whether a job is making them."""
    return [
        (result.run, *Stages(result.run, comparison.scene, configuration).read())
        for result in comparison.results
        if result.output.picture
        and (configuration := result.output.configuration)
        and configuration.method.has_stages
    ]


def _markings(scene: Scene, source: TruthSource | None) -> list[tuple[Marking, str]]:
    """Returns the source's markings of the scene, each with the status that says if it counts."""
    if not (source and source.study):
        return []
    markings = source.study.answers(Marking).filter(scene=scene).select_related("participant")
    status_of = counting.statuses(source.study, Marking, [scene.pk])
    return [(marking, status_of[marking.pk]) for marking in markings if marking.pk in status_of]
