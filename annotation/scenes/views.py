"""The page that lists, searches and edits a project's scenes, and takes uploads."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize
from django.utils.http import urlencode

from annotation.core.access import fetch
from annotation.core.pages import project_page
from annotation.imports.scenes.importer import import_upload
from annotation.models import GroundTruth, Job, Project, Scene, Upload
from annotation.scenes.api import BulkEditSerializer, ScenesChoice
from annotation.scenes.filters import SceneFilter, filter_in
from pipeline.errors import InputError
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
    page: Page[Any] = Paginator(ids, size).get_page(request.GET.get("page"))
    page.object_list = list(scenes.filter(pk__in=page.object_list))
    return page


def scenes(request: HttpRequest, pk: int) -> HttpResponse:
    project = fetch(Project, request, pk)
    query = ScenesChoice(data=request.GET)
    scene_filter = filter_in(request.GET)
    if not query.is_valid():
        raise InputError("The address has an invalid “is_set_aside”.")
    is_set_aside = query.validated_data["is_set_aside"]
    listed = project.all_scenes.filter(is_set_aside=is_set_aside)
    has_mask = Exists(GroundTruth.objects.filter(scene=OuterRef("pk"), study=None))
    page = page_of_scenes(request, listed.annotate(has_mask=has_mask), SCENES_PER_PAGE)
    count = page.paginator.count
    selected = f"{'all' if count > 1 else 'the'} {count:,} scene{pluralize(count)}"
    waiting = project.uploads.filter(purpose=Upload.Purpose.SCENES).exclude(
        job__kind=import_upload.name, job__state__in=Job.ACTIVE
    )
    return project_page(
        request,
        "scenes/list.html",
        project,
        section="scenes",
        page=page,
        has_scenes=listed.exists(),
        is_set_aside=is_set_aside,
        set_aside_count=project.all_scenes.filter(is_set_aside=True).count(),
        chosen=scene_filter,
        scene_query=urlencode(scene_filter.query, doseq=True),
        selected=f"{selected} that match{pluralize(count, 'es,')}" if scene_filter else selected,
        edit_form=BulkEditSerializer(),
        waiting=waiting.defer("preview").select_related("job"),
        last_import=project.jobs.filter(kind=import_upload.name).first(),
        limits={"files": MAX_FILES, "bytes": MAX_UNPACKED_BYTES},
    )
