"""The base classes of API views, and the responses for errors and pictures."""

import logging
from collections.abc import Callable
from typing import Any, ClassVar

from django.db.models import Model, QuerySet
from django.http import HttpResponse
from django.utils.cache import get_conditional_response
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler

from annotation.core import blobs
from annotation.core.access import fetch
from annotation.core.keys import key_of
from annotation.core.outages import outage
from annotation.core.validation import query_errors, require_known, require_storable
from annotation.models import Project
from annotation.projects import deletion
from pipeline.errors import InputError

logger = logging.getLogger(__name__)
VERSION = OpenApiParameter("v", description="Any text. A new one makes a browser ask again.")
picture_schema = extend_schema(
    parameters=[VERSION], responses={(200, "image/*"): OpenApiTypes.BINARY}
)


def explain_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """DRF's exception handler: answers bad input with 400 and an outage with 503."""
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

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        """Refuses a query or a body that the address's schema does not list."""
        super().initial(request, *args, **kwargs)
        if request.query_params:
            self._require_parameters(self._declared().get_override_parameters())
        has_body = request.method not in SAFE_METHODS and request.stream is not None
        if has_body and (
            request.method == "DELETE" or self._declared().get_request_serializer() is None
        ):
            require_known(serializers.Serializer(), request.data)

    def _declared(self) -> AutoSchema:
        """Returns the schema that `extend_schema` declares for the request's HTTP method."""
        handler = getattr(self, str(self.request.method).lower(), self.http_method_not_allowed)
        if handler == self.http_method_not_allowed:
            handler(self.request)
        schema = getattr(handler, "kwargs", {}).get("schema", AutoSchema)()
        schema.view, schema.method = self, self.request.method
        return schema

    def _require_parameters(self, parameters: list[Any]) -> None:
        fields: dict[str, Any] = {}
        for known in parameters:
            fields |= {known.name: None} if isinstance(known, OpenApiParameter) else known().fields
        if errors := query_errors(self.request.query_params, fields):
            raise serializers.ValidationError(errors)

    def get_serializer(self, *args: Any, **kwargs: Any) -> Any:
        serializer = super().get_serializer(*args, **kwargs)
        if "data" in kwargs:
            require_known(serializer, kwargs["data"])
        return serializer

    def validated(self, serializer: type[serializers.Serializer]) -> dict[str, Any]:
        """Returns the validated data: the query for GET and DELETE, and otherwise the body."""
        is_query = self.request.method in (*SAFE_METHODS, "DELETE")
        form = serializer(data=self.request.query_params if is_query else self.request.data)
        if not is_query:
            require_known(form, self.request.data)
        elif self.request.query_params.keys() - {VERSION.name}:
            # One address can serve several reports, each with a query of its own.
            self._require_parameters([serializer, VERSION])
        form.is_valid(raise_exception=True)
        if is_query:
            require_storable(dict(form.validated_data))
        return dict(form.validated_data)


class OwnedView(ApiView):
    """A view of one object in a project, for that project's members.

    It first fetches the `model` with the id in the address, checks access, and keeps it as
    `subject`. A list view lists the subject's `related` objects.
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


class DeletionChoice(serializers.Serializer):
    dry_run = serializers.BooleanField(
        default=False, help_text="Delete nothing: count what would go, or say why it is refused."
    )


class ConfirmedDeletionChoice(DeletionChoice):
    answers = serializers.IntegerField(
        min_value=0,
        default=0,
        help_text="How many imported answers go with it. Any other number is refused.",
    )


class DryRunSerializer(serializers.Serializer):
    deletes = serializers.DictField(child=serializers.IntegerField())
    summary = serializers.CharField()
    confirmation = serializers.CharField(help_text="The query that the deletion needs, if any.")


def deletion_schema(query: type[DeletionChoice]) -> Any:
    """Returns the decorator that documents a DELETE with this query."""
    return extend_schema(parameters=[query], responses={200: DryRunSerializer, 204: None})


class DeletableView(OwnedView):
    """A view whose DELETE takes `dry_run`, to count what would be deleted along with the object."""

    deletion_query: ClassVar[type[DeletionChoice]] = DeletionChoice

    def count_contents(self) -> deletion.Counts:
        """Counts what would be deleted with the subject. Raises if it cannot be deleted."""
        raise NotImplementedError

    def delete_subject(self, **confirmed: Any) -> None:
        raise NotImplementedError

    @deletion_schema(DeletionChoice)
    def delete(self, request: Request, pk: int) -> Response:
        options = self.validated(self.deletion_query)
        if not options.pop("dry_run"):
            self.delete_subject(**options)
            return Response(status=204)
        counts = self.count_contents()
        return Response(
            {
                "deletes": {things.replace(" ", "_"): count for things, count in counts.items()},
                "summary": f"This also deletes {deletion.in_words(counts)}.",
                "confirmation": f"?answers={counts[deletion.ANSWERS]}" if options else "",
            }
        )


class DeletableWithAnswersView(DeletableView):
    """A view whose DELETE must confirm how many imported answers are deleted with the object."""

    deletion_query = ConfirmedDeletionChoice

    @deletion_schema(ConfirmedDeletionChoice)
    def delete(self, request: Request, pk: int) -> Response:
        return super().delete(request, pk)


def send_picture(request: Request, blob: str, render: Callable[[], bytes] | None = None) -> Any:
    """Responds with the stored picture `blob`, or with the PNG that `render` returns.

    `blob` also makes the ETag, so with `render` it must change whenever the picture does.
    """
    etag = f'"{key_of(blob)}"'
    response = get_conditional_response(request, etag) or HttpResponse(
        render() if render else blobs.load(blob).getvalue(),
        content_type="image/jpeg" if blob.endswith(".jpg") else "image/png",
    )
    response["ETag"] = etag
    # Kept by the browser alone, and only after asking, so that a removed member sees no more.
    response["Cache-Control"] = "private, no-cache"
    return response
