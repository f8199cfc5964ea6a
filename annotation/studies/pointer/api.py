"""The API of pointer studies, for researchers and for viewers."""

from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics, serializers
from rest_framework.request import Request

from annotation.core import blobs
from annotation.core.api import OwnedView, picture_schema, send_picture
from annotation.core.form_fields import labelled
from annotation.models import PointerStudy, Viewing
from annotation.scenes.filters import FILTER_FIELDS, SceneFilter, SceneFilterSerializer
from annotation.studies.api import (
    ANSWER_FIELDS,
    STUDY_FIELDS,
    STUDY_LABELS,
    Answers,
    StudyDetail,
    StudySerializer,
)
from annotation.studies.kind import PRACTICE_ROOM
from annotation.studies.pointer import actions, answers
from annotation.studies.task.api import AnswerSerializer, AnswerView, TaskView, answering
from annotation.studies.task.pictures import send_copy
from pipeline.attention.blurring import blur_all
from pipeline.formats.compression import jpeg_within
from pipeline.formats.pictures import read_rgb

ANALYSIS_FIELDS = ["depth_levels", "foreground_m", "density_sigma", "repeat_radius"]
ANALYSIS_LABELS = {
    "depth_levels": labelled(
        "Depth levels",
        hint="Equal steps from the nearest to the farthest depth of the chosen scenes.",
    ),
    "foreground_m": labelled(
        "The foreground ends at, in metres",
        placeholder="The end of level 1",
        hint="In a blurred variant it is always the sharp part.",
    ),
    "density_sigma": labelled(
        "The density's blur: sigma in pixels",
        placeholder="1/30 of the longer side",
        hint="For heat maps, CC, SIM and KL. One degree of visual angle is usual.",
    ),
    "repeat_radius": labelled(
        "A point repeats an earlier one within, in pixels", placeholder="1/30 of the longer side"
    ),
}
# A minute at 125 samples a second, which the page does not exceed, and as much again.
MOST_SAMPLES = 15_000


class PointerStudySerializer(StudySerializer):
    class Meta:
        model = PointerStudy
        fields = [
            *STUDY_FIELDS, "viewers", "viewing_seconds", "window_percent", "blur_percent",
            *ANALYSIS_FIELDS,
        ]  # fmt: skip
        extra_kwargs = {
            **STUDY_LABELS,
            **ANALYSIS_LABELS,
            "viewers": labelled("Viewers per scene"),
            "viewing_seconds": labelled("Seconds per scene"),
            "window_percent": labelled("Radius of the sharp window, %"),
            "blur_percent": labelled("Sigma of the blur around it, %"),
        }


class NewPointerStudySerializer(PointerStudySerializer, SceneFilterSerializer):
    class Meta(PointerStudySerializer.Meta):
        fields = [*PointerStudySerializer.Meta.fields, *FILTER_FIELDS]


class ViewingSerializer(serializers.ModelSerializer):
    class Meta:
        model = Viewing
        fields = [
            *ANSWER_FIELDS, "scene", "points", "path", "device", "shown_width", "is_interrupted",
        ]  # fmt: skip


class PointerStudies(OwnedView, generics.ListCreateAPIView):
    """The project's pointer studies. A new one is a draft unless its `state` is given."""

    serializer_class = NewPointerStudySerializer

    def get_queryset(self) -> QuerySet[PointerStudy]:
        return PointerStudy.objects.filter(project=self.subject)

    def perform_create(self, serializer: Any) -> None:
        fields = dict(serializer.validated_data)
        scenes = SceneFilter.pop(fields)
        serializer.instance = actions.create_pointer_study(self.subject, scenes, **fields)


class PointerStudyDetail(StudyDetail):
    """One pointer study. It cannot be deleted once it has answers."""

    model = PointerStudy
    serializer_class = PointerStudySerializer


class PointerViewings(Answers):
    """Every stored viewing, whether or not it counts. The points are a pointer's, not gaze."""

    model = PointerStudy
    serializer_class = ViewingSerializer


class ShowingAnswerSerializer(AnswerSerializer):
    item = serializers.IntegerField()


class ViewingAnswerSerializer(ShowingAnswerSerializer):
    path = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()),
        max_length=MOST_SAMPLES,
        help_text="Ms since the scene appeared, x and y; or a time alone, where the pointer left.",
    )
    is_interrupted = serializers.BooleanField(default=False)
    device = serializers.ChoiceField(["mouse", "pen", "touch"], default="", allow_blank=True)
    shown_width = serializers.IntegerField(
        min_value=0, max_value=100_000, default=None, allow_null=True
    )


@answering(ShowingAnswerSerializer)
class TaskShowings(AnswerView):
    submit, form = answers.submit_showing, ShowingAnswerSerializer
    reports_refusals = False  # it only announces the viewing that follows


@answering(ViewingAnswerSerializer)
class TaskViewings(AnswerView):
    submit, form = answers.submit_viewing, ViewingAnswerSerializer


class TaskBlurred(TaskView):
    @picture_schema
    def get(self, request: Request, token: str, pk: int | None = None) -> Any:
        """The blurred scene that is shown outside the sharp window. Stretch it to full size."""
        self.require("blur_percent")
        percent = self.participant.study.specific.blur_percent
        part = f"blurred by {percent}"
        if pk is None:
            room = Path(str(finders.find(PRACTICE_ROOM)))
            return send_picture(
                request,
                f"{part} {PRACTICE_ROOM}",
                lambda: jpeg_within(blur_all(read_rgb(room), percent), room.stat().st_size),
            )
        scene = self.scene(pk)
        return send_copy(
            request, scene, part, lambda: blur_all(blobs.load_picture(scene.rgb), percent)
        )


@extend_schema_view(get=extend_schema(operation_id="tasks_blurred_practice"))
class TaskBlurredPractice(TaskBlurred):
    """The blurred picture of the practice room."""


ROUTES = {
    "pointer-studies": ("projects/<int:pk>/pointer-studies/", PointerStudies),
    "pointer-study": ("pointer-studies/<int:pk>/", PointerStudyDetail),
    "pointer-viewings": ("pointer-studies/<int:pk>/viewings/", PointerViewings),
    "task-showings": ("tasks/<slug:token>/showings/", TaskShowings),
    "task-viewings": ("tasks/<slug:token>/viewings/", TaskViewings),
    "task-blurred": ("tasks/<slug:token>/scenes/<int:pk>/blurred/", TaskBlurred),
    "task-blurred-practice": ("tasks/<slug:token>/practice/blurred/", TaskBlurredPractice),
}
