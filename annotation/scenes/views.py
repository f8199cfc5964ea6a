"""The page that lists a project's scenes and takes uploads."""

from django.core.paginator import Page, Paginator
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse

from annotation.core.access import fetch
from annotation.core.pages import project_page
from annotation.imports.scenes.importer import import_upload
from annotation.models import GroundTruth, Job, Project, Scene, Upload
from annotation.scenes.filters import SceneFilter, filter_in
from pipeline.formats.archive import MAX_FILES, MAX_UNPACKED_BYTES

SCENES_PER_PAGE = 48


def page_of_scenes(
    request: HttpRequest,
    scenes: QuerySet[Scene],
    size: int,
    scene_filter: SceneFilter | None = None,
) -> Page:
    """Returns the requested page of those of `scenes` that a filter, or the address's, selects."""
    ids = (scene_filter or filter_in(request.GET)).select(scenes)
    page = Paginator(ids, size).get_page(request.GET.get("page"))
    page.object_list = list(scenes.filter(pk__in=page.object_list))
    return page


def scenes(request: HttpRequest, pk: int) -> HttpResponse:
    project = fetch(Project, request, pk)
    has_mask = Exists(GroundTruth.objects.filter(scene=OuterRef("pk"), study=None))
    waiting = project.uploads.filter(purpose=Upload.Purpose.SCENES).exclude(
        job__kind=import_upload.name, job__state__in=Job.ACTIVE
    )
    return project_page(
        request,
        "scenes/list.html",
        project,
        section="scenes",
        page=page_of_scenes(request, project.scenes.annotate(has_mask=has_mask), SCENES_PER_PAGE),
        waiting=waiting.defer("preview").select_related("job"),
        last_import=project.jobs.filter(kind=import_upload.name).first(),
        limits={"files": MAX_FILES, "bytes": MAX_UNPACKED_BYTES},
    )
