"""The page that shows the preview of an upload of scenes."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from annotation.core.access import fetch
from annotation.core.pages import project_page
from annotation.imports.scenes.importer import SCENES
from annotation.models import Upload

ROWS_PER_PAGE = 100


def upload(request: HttpRequest, pk: int) -> HttpResponse:
    """Shows an upload's preview, or its progress, or why it was refused."""
    found = fetch(Upload, request, pk)
    preview = SCENES.preview_of(found)
    rows = Paginator(preview.scenes if preview else [], ROWS_PER_PAGE)
    return project_page(
        request,
        "imports/scenes/preview.html",
        found.project,
        section="scenes",
        upload=found,
        preview=preview,
        page=rows.get_page(request.GET.get("page")),
    )
