"""Middleware for security headers, bad input and the polling of live regions."""

import math
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from annotation.core.validation import LARGEST_INTEGER
from pipeline.errors import InputError
from saliency_web.accounts.authentication import TooManyAttempts

HEADERS = {
    # A proxy must not cache answers, scores or links.
    "Cache-Control": "private, no-cache",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=(), payment=(), usb=()",
}


class ProtectiveHeaders(MiddlewareMixin):
    """Adds `HEADERS` to every response that does not set them itself."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response


class RefuseUnstorable(MiddlewareMixin):
    """Refuses a NUL character or an id beyond 64 bits, on which a database query would fail."""

    def process_view(self, request: HttpRequest, view: Any, args: Any, ids: dict[str, Any]) -> None:
        if any(isinstance(value, int) and value > LARGEST_INTEGER for value in ids.values()):
            raise Http404("Not found.")

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        asked = [text for name, values in request.GET.lists() for text in (name, *values)]
        if "\0" not in "".join([request.path, *asked, *request.COOKIES.values()]):
            return None
        cause = "The address or a cookie holds a NUL character."
        if request.path_info.startswith("/api/"):
            return JsonResponse({"detail": cause}, status=400)
        return render(request, "400.html", {"cause": cause}, status=400)


class ExplainBadInput(MiddlewareMixin):
    """Turns a page's InputError into a 400 page, and too many sign-in attempts into a 429 page."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, InputError):
            return render(request, "400.html", {"cause": str(error)}, status=400)
        if isinstance(error, TooManyAttempts):
            seconds = error.wait  # type: ignore[attr-defined]
            minutes = {"minutes": math.ceil(seconds / 60)}
            response = render(request, "accounts/wait.html", minutes, status=429)
            response["Retry-After"] = seconds
            return response
        return None


class SkipUnchangedRegions(MiddlewareMixin):
    """Answers 204 to the poll of a `{% live %}` region whose content has not changed."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        shown = request.headers.get("Live-Digest")
        if (
            shown
            and not response.streaming
            and f'data-digest="{shown}"'.encode() in response.content
        ):
            return HttpResponse(status=204)
        return response
