from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from annotation.core.access import fetch
from annotation.core.pages import project_page
from annotation.models import Upload

ROWS_PER_PAGE = 100


def upload(request: HttpRequest, pk: int) -> HttpResponse:
    found = fetch(Upload, request, pk)
    preview = found.preview if found.purpose == Upload.Purpose.SCENES else None
    rows = Paginator(preview["scenes"] if preview else [], ROWS_PER_PAGE)
    return project_page(
        request,
        "scenes/upload.html",
        found.project,
        section="scenes",
        upload=found,
        preview=preview,
        page=rows.get_page(request.GET.get("page")),
        **(_standing(preview) if preview else {}),
    )


def _standing(preview: dict[str, Any]) -> dict[str, bool]:
    """What the page has to ask and to offer."""
    problems = preview["problems"]
    return {
        "is_asking": any(each["open"] for each in (*preview["sets"], *preview["questions"])),
        "has_many_directions": all(each["name"] for each in preview["sets"])
        and sum(each["has_near"] and not each["near"] for each in preview["sets"]) > 2,
        "can_skip": bool(problems) and all(problem["can_be_skipped"] for problem in problems),
    }
