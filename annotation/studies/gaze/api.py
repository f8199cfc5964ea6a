"""The API for importing an eye tracker's fixations, and for the gaze studies that hold them."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.access import can_edit
from annotation.core.api import OwnedView
from annotation.core.form_fields import labelled
from annotation.core.validation import require_unset
from annotation.jobs.api import JobSerializer
from annotation.models import GazeStudy, Upload, Viewing
from annotation.studies.api import AnswerDetail, Answers, StudyDetail
from annotation.studies.gaze import importer
from annotation.studies.participants.identities import private_labels, public_imports
from annotation.studies.pointer.api import ANALYSIS_FIELDS, ANALYSIS_LABELS, ViewingSerializer
from pipeline.attention.recordings import CLOCKS, UNITS
from pipeline.attention.screen import ORIGINS, PLACEMENTS, Screen
from pipeline.formats.fixations import COLUMNS, FILE_NAME


def _length(label: str | None = None) -> serializers.FloatField:
    return serializers.FloatField(
        label=label, required=False, allow_null=True, min_value=-1e6, max_value=1e6
    )


class ScreenSerializer(serializers.Serializer):
    """Lengths are in the units of x and y. The box is from the screen's top left corner."""

    placement = serializers.ChoiceField(
        list(PLACEMENTS.items()), default="picture", label="The picture on the tracker's screen"
    )
    origin = serializers.ChoiceField(
        list(ORIGINS.items()), default="top-left", label="x and y count from"
    )
    width, height = _length("Screen width"), _length("Screen height")
    box_left, box_top = _length("Box from the left"), _length("Box from the top")
    box_width, box_height = _length(), _length()

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if values["placement"] != "box":
            box = [name for name in self.get_fields() if name.startswith("box_")]
            require_unset(self, values, box, "This applies only to the placement box.")
        return values


class ReadingSerializer(serializers.Serializer):
    columns = serializers.DictField(
        child=serializers.CharField(),
        default=dict,
        help_text=f"The file's own name for any of {', '.join(COLUMNS)}. "
        f"A participant or scene of {FILE_NAME} is each file's name.",
    )
    scene = serializers.CharField(
        default=None,
        allow_null=True,
        help_text="The one scene that all the fixations are on.",
        label="That scene's name",
    )
    screen = ScreenSerializer(default=dict)
    time_unit = serializers.ChoiceField(
        list(UNITS.items()),
        default=None,
        allow_null=True,
        help_text="Of durations. Null: the one that is likely. Onsets' unit follows from them.",
        **labelled("Unit of durations", placeholder="The one that is likely"),
    )
    clock = serializers.ChoiceField(
        list(CLOCKS.items()),
        default=None,
        allow_null=True,
        help_text="Of onsets. Null: the scene's, if that is likely.",
        **labelled("Onsets count", placeholder="From the scene, if that is likely"),
    )


class FixationsPreviewSerializer(serializers.Serializer):
    summary = serializers.CharField()
    notes = serializers.ListField(child=serializers.CharField(), help_text="Assumed or left out.")
    header = serializers.ListField(child=serializers.CharField())


class StoringSerializer(serializers.Serializer):
    name = serializers.CharField(
        max_length=100, default="", allow_blank=True, label="Name of the study"
    )
    study = serializers.IntegerField(
        default=None, allow_null=True, help_text="A gaze study to add to, in place of a new one."
    )

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if values["study"]:
            require_unset(self, values, ["name"], "This applies only to a new study.")
        return values


class GazeStudySerializer(serializers.ModelSerializer):
    page = serializers.CharField(source="get_absolute_url", read_only=True)

    class Meta:
        model = GazeStudy
        fields = ["id", "name", "page", "imports", *ANALYSIS_FIELDS]
        extra_kwargs = ANALYSIS_LABELS

    def to_representation(self, instance: GazeStudy) -> dict[str, Any]:
        data = super().to_representation(instance)
        if not can_edit(instance.project_id, self.context["request"].user):
            data["imports"] = public_imports(instance.imports, private_labels(instance))
        return data


class Fixations(OwnedView):
    model = Upload

    @extend_schema(responses=FixationsPreviewSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Returns what accepting would add, and what it would leave out."""
        preview = importer.FIXATIONS.preview_of(self.subject)
        if not (preview and preview.summary):
            raise Http404(importer.FIXATIONS.no_preview)
        return Response(FixationsPreviewSerializer(preview).data)

    @extend_schema(request=ReadingSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Reads the upload's files as an eye tracker's fixations, and stores nothing."""
        data = self.validated(ReadingSerializer)
        options = importer.GazeOptions(screen=Screen(**data.pop("screen")), **data)
        job = importer.start_preview(self.subject, options)
        return Response(JobSerializer(job).data, status=202)


class AcceptFixations(OwnedView):
    model = Upload

    @extend_schema(request=StoringSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Stores the fixations as they were last read."""
        job = importer.accept_preview(self.subject, **self.validated(StoringSerializer))
        return Response(JobSerializer(job).data, status=202)


class GazeStudies(OwnedView, generics.ListAPIView):
    """To add one: make an upload for fixations, post its files, then post to its `fixations/` and
    to its `fixations/accept/`.
    """

    serializer_class = GazeStudySerializer

    def get_queryset(self) -> QuerySet[Any]:
        return GazeStudy.objects.filter(project=self.subject)


class GazeStudyDetail(StudyDetail):
    """Deleting it deletes its fixations, once `answers` confirms the number of viewings."""

    model = GazeStudy
    serializer_class = GazeStudySerializer


class GazeViewings(Answers):
    """Each participant's fixations on each scene."""

    model = GazeStudy
    serializer_class = ViewingSerializer


class ViewingDetail(AnswerDetail):
    """One viewing, of a gaze study or a pointer study."""

    model = Viewing


ROUTES = {
    "viewing": ("viewings/<int:pk>/", ViewingDetail),
    "gaze-studies": ("projects/<int:pk>/gaze-studies/", GazeStudies),
    "gaze-study": ("gaze-studies/<int:pk>/", GazeStudyDetail),
    "gaze-viewings": ("gaze-studies/<int:pk>/viewings/", GazeViewings),
    "upload-fixations": ("uploads/<int:pk>/fixations/", Fixations),
    "upload-fixations-accept": ("uploads/<int:pk>/fixations/accept/", AcceptFixations),
}
