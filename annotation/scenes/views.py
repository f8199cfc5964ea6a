"""The page that lists a project's scenes and takes uploads."""

from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse

from annotation.core.access import fetch
from annotation.core.pages import project_page
from annotation.imports.scenes.importer import import_upload
from annotation.models import GroundTruth, Job, Project, Upload
from pipeline.formats.archive import MAX_FILES, MAX_UNPACKED_BYTES

SCENES_PER_PAGE = 48


def scenes(request: HttpRequest, pk: int) -> HttpResponse:
    project = fetch(Project, request, pk)
    has_mask = Exists(GroundTruth.objects.filter(scene=OuterRef("pk"), study=None))
    pages = Paginator(project.scenes.annotate(has_mask=has_mask), SCENES_PER_PAGE)
    waiting = project.uploads.filter(purpose=Upload.Purpose.SCENES).exclude(
        job__kind=import_upload.name, job__state__in=Job.ACTIVE
    )
    return project_page(
        request,
        "scenes/list.html",
        project,
        section="scenes",
        page=pages.get_page(request.GET.get("page")),
        waiting=waiting.defer("preview").select_related("job"),
        last_import=project.jobs.filter(kind=import_upload.name).first(),
        limits={"files": MAX_FILES, "bytes": MAX_UNPACKED_BYTES},
    )
