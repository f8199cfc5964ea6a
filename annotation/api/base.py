"""What the API's views share: who may ask, how errors are told, and how pictures are sent."""

import logging
from collections.abc import Callable
from typing import Any, ClassVar

from django.db.models import Model, QuerySet
from django.http import HttpResponse
from django.utils.cache import get_conditional_response
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler

from annotation import blobs
from annotation.access import fetch
from annotation.api.parser import require_storable
from annotation.keys import key_of
from annotation.models import Project
from annotation.outages import outage
from pipeline.errors import InputError

logger = logging.getLogger(__name__)
picture_schema = extend_schema(responses={(200, "image/*"): OpenApiTypes.BINARY})


def explain_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, InputError):
        return Response({"detail": str(error)}, status=400)
    if cause := outage(error):  # a browser keeps its answer, and sends it again
        logger.error("%s (%s)", cause, error)
        return Response({"detail": cause}, status=503)
    return exception_handler(error, context)


class ApiView(generics.GenericAPIView):
    http_method_names = ["get", "head", "post", "patch", "delete"]

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # Each address has one format, whatever a browser says that it accepts.
        return super().perform_content_negotiation(request, force=True)

    def given(self, serializer: type[serializers.Serializer]) -> dict[str, Any]:
        """The request's checked values: its query when reading, else its body."""
        is_read = self.request.method in SAFE_METHODS
        form = serializer(data=self.request.query_params if is_read else self.request.data)
        form.is_valid(raise_exception=True)
        if is_read:
            require_storable(dict(form.validated_data))
        return dict(form.validated_data)


class OwnedView(ApiView):
    """Authorises the `model` that the address names before all else, and keeps it as `subject`.

    A list is of the subject's `related` objects.
    """

    model: ClassVar[type[Model]] = Project
    related: ClassVar[str]
    subject: Any

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        edit = request.method not in SAFE_METHODS
        self.subject = fetch(self.model, request, kwargs["pk"], edit=edit)

    def get_object(self) -> Any:
        return self.subject

    def get_queryset(self) -> QuerySet[Any]:
        return getattr(self.subject, self.related).all()


def send_picture(request: Request, blob: str, render: Callable[[], bytes] | None = None) -> Any:
    """The stored picture, or the PNG that `render` makes. `blob` names all that it shows."""
    etag = f'"{key_of(blob)}"'
    response = get_conditional_response(request, etag) or HttpResponse(
        render() if render else blobs.load(blob).getvalue(),
        content_type="image/jpeg" if blob.endswith(".jpg") else "image/png",
    )
    response["ETag"] = etag
    # Kept by the browser alone, and only after asking, so that a removed member sees no more.
    response["Cache-Control"] = "private, no-cache"
    return response
