"""The API for snapshots and their files."""

import gzip
from typing import Any

from django.http import Http404, HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import DeletableView, OwnedView
from annotation.projects.deletion import Counts
from evaluation.models import Snapshot
from evaluation.reports.api import file_schema, send_file, send_item
from evaluation.results.queries import BoardChoice, LegendChoice
from evaluation.snapshots.actions import sections_of, set_public, take_snapshot

SCENE_SCORES = "scene-scores"


class SnapshotSerializer(serializers.ModelSerializer):
    page = serializers.CharField(source="get_absolute_url", read_only=True)
    is_public = serializers.BooleanField(help_text="Anyone with its link may read it.")
    public_link = serializers.SerializerMethodField()

    class Meta:
        model = Snapshot
        read_only_fields = ["name"]
        fields = ["id", "name", "created", "is_public", "public_link", "page"]

    def get_public_link(self, snapshot: Snapshot) -> str | None:
        request = self.context["request"]
        return request.build_absolute_uri(snapshot.public_link) if snapshot.is_public else None


class NewSnapshotSerializer(BoardChoice):
    # Without `columns`, a snapshot's ranking has them all.
    all = None  # type: ignore[assignment]
    name = serializers.CharField(max_length=100, style={"placeholder": "As submitted"})
    may_lack = serializers.BooleanField(
        default=False,
        label="Without the scores that are still on their way",
        help_text="Do not wait for scores, human agreement or the sensitivity analysis.",
    )


class Snapshots(OwnedView, generics.ListAPIView):
    """A project's snapshots: results that no later answer or run can change."""

    serializer_class = SnapshotSerializer
    related = "snapshots"

    def get_queryset(self) -> Any:
        return super().get_queryset().defer("sections", "scene_scores")

    @extend_schema(request=NewSnapshotSerializer, responses={201: SnapshotSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Takes a snapshot of the results as they are now."""
        snapshot = take_snapshot(self.subject, **self.validated(NewSnapshotSerializer))
        return Response(self.get_serializer(snapshot).data, status=201)


class SnapshotDetail(DeletableView, generics.RetrieveUpdateAPIView):
    """One snapshot. Only `is_public` can be changed."""

    model = Snapshot
    serializer_class = SnapshotSerializer

    def perform_update(self, serializer: Any) -> None:
        set_public(self.subject, serializer.validated_data.get("is_public", self.subject.is_public))

    def count_contents(self) -> Counts:
        return {
            "frozen results": sum(len(items) for _, items in self.subject.sections),
            "public links": int(self.subject.is_public),
        }

    def delete_subject(self, **confirmed: Any) -> None:
        self.subject.delete()


class SnapshotFile(OwnedView):
    model = Snapshot

    @extend_schema(operation_id="snapshot_file", parameters=[LegendChoice])
    @file_schema
    def get(self, request: Request, pk: int, name: str, extension: str) -> Any:
        """Downloads one table, chart or paragraph by its key, or scene-scores.csv."""
        return send_frozen(self.subject, name, extension, self.validated(LegendChoice)["unticked"])


def send_frozen(snapshot: Snapshot, name: str, extension: str, unticked: list[str]) -> HttpResponse:
    """Returns one of a snapshot's items, or its scenes' scores, as a download."""
    if name == SCENE_SCORES:
        if extension != "csv" or not snapshot.scene_scores:
            raise Http404("The scenes' scores come as csv, where there is ground truth.")
        return send_file(gzip.decompress(snapshot.scene_scores), name, extension)
    items = [item for _, found in sections_of(snapshot) for item in found]
    return send_item(items, name, extension, unticked)
