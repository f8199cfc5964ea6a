from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from pipeline.errors import InputError


class ExplainBadInput(MiddlewareMixin):
    """A page asked for with a choice that does not exist says so."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, InputError):
            return render(request, "400.html", {"cause": str(error)}, status=400)
        return None


class SkipUnchangedRegions(MiddlewareMixin):
    """Answers a live region's poll with "no content" while it would look the same."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        shown = request.headers.get("Live-Digest")
        if (
            shown
            and not response.streaming
            and f'data-digest="{shown}"'.encode() in response.content
        ):
            return HttpResponse(status=204)
        return response
