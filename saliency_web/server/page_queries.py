"""The query parameters that each of the members' pages reads. Any other is refused."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from rest_framework import serializers

from annotation.core.validation import query_errors
from annotation.scenes.api import ScenesChoice
from annotation.scenes.filters import SceneFilterSerializer
from evaluation.attention.report import AttentionChoice
from evaluation.inspection.views import SceneChoice
from evaluation.results.queries import BoardChoice, ExplorerChoice, PaperChoice, RunChoice


class PageNumber(serializers.Serializer):
    page = serializers.IntegerField(required=False)


class PeoplePageNumber(serializers.Serializer):
    people = serializers.IntegerField(required=False)


# By URL name. The dashboard's tabs pass their parameters on to each other.
QUERIES: dict[str, list[type[serializers.Serializer]]] = {
    "dashboard": [BoardChoice],
    "curves": [BoardChoice],
    "choices": [BoardChoice],
    "viewers": [BoardChoice],
    "gallery": [ExplorerChoice, PageNumber],
    "publish": [ExplorerChoice],
    "papers": [BoardChoice, PaperChoice],
    "scene-types": [BoardChoice, RunChoice],
    "scene": [SceneChoice],
    "scenes": [ScenesChoice, PageNumber],
    "studies": [SceneFilterSerializer],
    "runs": [SceneFilterSerializer],
    "files": [SceneFilterSerializer],
    "participant": [PageNumber],
    "upload": [PageNumber],
    "run": [PageNumber],
    "marking-study": [PageNumber, PeoplePageNumber],
    "rating-study": [PageNumber, PeoplePageNumber],
    "pointer-study": [PeoplePageNumber],
    "gaze-study": [PeoplePageNumber],
    "attention": [AttentionChoice, PageNumber],
    "attention-stimuli": [SceneFilterSerializer, PageNumber],
}


class RefuseUnknownParameters(MiddlewareMixin):
    """Answers 400 to a page whose address has a parameter that `QUERIES` does not list.

    The API checks its own. Pages that need no sign-in are not checked, because mail programs and
    recruiting sites add parameters to the links to them.
    """

    def process_view(self, request: HttpRequest, view: Any, *_: Any) -> HttpResponse | None:
        if not (request.GET and request.resolver_match and getattr(view, "login_required", True)):
            return None
        names = QUERIES.get(request.resolver_match.view_name, [])
        forms = [query(data=request.GET) for query in names]
        fields = {name: field for form in forms for name, field in form.fields.items()}
        errors = query_errors(request.GET, fields)
        for form in forms:
            if isinstance(form, PageNumber | PeoplePageNumber) and not form.is_valid():
                errors |= form.errors
        if not errors:
            return None
        name, (why, *_others) = next(iter(errors.items()))
        rest = request.GET.copy()
        for refused in errors:
            del rest[refused]
        context = {
            "cause": f"The address has “{name}”. {why}",
            "onward": f"{request.path}?{rest.urlencode()}",
        }
        return render(request, "400.html", context, status=400)
