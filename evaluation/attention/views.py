"""The Attention pages: results, stimuli, and the import of gaze data."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.http import urlencode

from annotation.core.access import fetch
from annotation.core.pages import project_page
from annotation.imports.importer import WaitingUpload
from annotation.models import GazeStudy, Job, Project
from annotation.scenes.api import BlurSerializer
from annotation.scenes.filters import SceneFilter
from annotation.scenes.views import page_of_scenes
from annotation.studies.gaze.api import GazeStudySerializer, ReadingSerializer, StoringSerializer
from annotation.studies.gaze.importer import FIXATIONS, GazeOptions, GazePreview, import_upload
from annotation.studies.views import new_study_forms
from evaluation.attention.figures import caveats_of
from evaluation.attention.report import AttentionChoice
from evaluation.attention.viewing_filter import ViewingFilter, choose_study, viewing_studies
from evaluation.dashboard.page import chosen, explains_choices
from evaluation.reports.catalogue import REPORTS
from evaluation.results.statistics_cache import StatisticsCache
from pipeline.attention.blurring import PAPER_KERNEL, POSITIONS, position_in
from pipeline.formats.fixations import COLUMNS, FILE_NAME

ATTENTION = REPORTS["attention"]
HEAT_MAPS_PER_PAGE = 15
STIMULI_PER_PAGE = 48


@explains_choices
def results(request: HttpRequest, pk: int) -> HttpResponse:
    """Shows one study's heat maps and its attention report."""
    project = fetch(Project, request, pk)
    studies, asked = viewing_studies(project), chosen(request, AttentionChoice)
    study = choose_study(studies, asked["study"])
    if study is None:
        return _page(request, project, "results", form=new_study_forms()["pointer"])
    selection = ViewingFilter(study, SceneFilter.of(asked))
    cache = StatisticsCache.for_page(project)
    choice: dict[str, Any] = {"study": study.pk, **selection.scene_filter.values}
    items = {item.key.replace("-", "_"): item for item in ATTENTION.ready_items(cache, choice)}
    heat_maps = Paginator(selection.scenes, HEAT_MAPS_PER_PAGE).get_page(request.GET.get("page"))
    return _page(
        request,
        project,
        "results",
        studies=studies,
        study=study,
        # Pointer studies have the same analysis settings.
        analysis_form=GazeStudySerializer(study),
        selection=selection,
        caveats=caveats_of(selection),
        page=heat_maps,
        heat_maps=[
            (
                scene,
                len(selection.viewings[scene.pk]),
                reverse(f"api:{study.kind}-heat-map", args=[study.pk, scene.pk]),
            )
            for scene in heat_maps
        ],
        study_address=reverse(f"api:{study.kind}-study", args=[study.pk]),
        points_address=reverse(f"api:{study.kind}-points", args=[study.pk]),
        report_items=items,
        files=reverse("api:report", args=[pk, ATTENTION.key]),
        files_query=urlencode(choice | selection.scene_filter.query, doseq=True),
        scene_query=urlencode(selection.scene_filter.query, doseq=True),
        is_working=bool(cache.deferred),
    )


def stimuli(request: HttpRequest, pk: int) -> HttpResponse:
    """Shows the scenes, for tagging their near object's position and blurring backgrounds."""
    project = fetch(Project, request, pk)
    scenes = project.scenes.select_related("blur")
    page = page_of_scenes(request, scenes, STIMULI_PER_PAGE)
    return _page(
        request,
        project,
        "stimuli",
        page=page,
        tiles=[(scene, position_in(scene.tags)) for scene in page],
        positions=POSITIONS,
        kernel=PAPER_KERNEL,
        blur_form=BlurSerializer(),
    )


def gaze_import(request: HttpRequest, pk: int) -> HttpResponse:
    project = fetch(Project, request, pk)
    waiting = FIXATIONS.waiting(project)
    cards = [_upload_card(project, each) for each in waiting]
    studies = GazeStudy.objects.filter(project=project)
    last_import = (
        project.jobs.filter(kind=import_upload.name, state=Job.State.DONE).order_by("id").last()
    )
    return _page(
        request,
        project,
        "import",
        cards=cards,
        is_working=any(each.upload.job and each.upload.job.is_active for each in waiting),
        has_scenes=project.scenes.exists(),
        studies=studies,
        last_import=last_import,
        imported_study=last_import and studies.filter(pk=last_import.arguments["study_id"]).first(),
        file_name=FILE_NAME,
        reading_form=ReadingSerializer(),
        accept_form=StoringSerializer(),
    )


def _upload_card(
    project: Project, waiting: WaitingUpload[GazeOptions, GazePreview]
) -> dict[str, Any]:
    """Returns the template context for one waiting upload of fixations."""
    preview = waiting.preview
    places = {sample.name: sample.places for sample in preview.samples} if preview else {}
    used = dict(preview.used) if preview else {}
    return {
        "upload": waiting.upload,
        "preview": preview,
        "form": ReadingSerializer(waiting.options),
        "columns": [(column, used.get(column, "")) for column in COLUMNS],
        "samples": [
            (scene, places[scene.full_name])
            for scene in project.scenes.filter(name__in=[n.rpartition("/")[2] for n in places])
            if scene.full_name in places
        ],
    }


def _page(request: HttpRequest, project: Project, part: str, **context: Any) -> HttpResponse:
    template = f"attention/{part}.html"
    return project_page(request, template, project, section="attention", part=part, **context)
