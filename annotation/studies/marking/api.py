"""The API of marking studies, for researchers and for annotators."""

from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.http import Http404
from django.utils.translation import gettext_noop
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import OwnedView, picture_schema, send_picture
from annotation.core.form_fields import labelled
from annotation.models import (
    Marking,
    MarkingStudy,
)
from annotation.scenes.filters import FILTER_FIELDS, SceneFilter, SceneFilterSerializer
from annotation.studies.api import (
    ANSWER_FIELDS,
    STUDY_FIELDS,
    STUDY_LABELS,
    AnswerDetail,
    Answers,
    StudyDetail,
    StudySerializer,
)
from annotation.studies.marking import answers
from annotation.studies.marking.actions import create_marking_study
from annotation.studies.marking.click_segmentation import request_selection
from annotation.studies.task.api import (
    AnswerView,
    CorrectableSerializer,
    TaskView,
    answering,
    tuples,
)
from annotation.studies.task.pictures import send_copy
from pipeline.backbones import lazy_sam
from pipeline.errors import InputError
from pipeline.formats.depth import colourise
from pipeline.formats.pictures import encode_png
from pipeline.outlines import RASTERISER_VERSION, rasterise

SHAPE_KEYS = {"tool", "points", "radius", "erase", "edits"}


class MarkingStudySerializer(StudySerializer):
    class Meta:
        model = MarkingStudy
        fields = [
            *STUDY_FIELDS, "question", "annotators", "min_votes", "max_regions", "consensus",
            "shows_depth", "allows_selection", "takes_later_scenes",
            "checks_corners", "pass_mark", "screen_out_code",
        ]  # fmt: skip
        extra_kwargs = STUDY_LABELS | {
            "annotators": labelled("Annotators per scene"),
            "min_votes": labelled("Votes that make a pixel salient"),
            "max_regions": labelled("Maximum regions per scene"),
            "consensus": labelled(
                "Ground truth",
                option_labels={"staple": "STAPLE: weigh annotators by their reliability"},
            ),
            "takes_later_scenes": labelled(
                "Also take later scenes that match",
                hint="Otherwise the list is fixed, as it always is for ticked or sampled scenes.",
            ),
            "checks_corners": labelled(
                "Withhold the answers of someone who marks the same corner of every scene"
            ),
            "pass_mark": labelled("Mean kappa that passes on gold scenes"),
            "screen_out_code": labelled("Code for those who fail to qualify"),
            "shows_depth": labelled("Offer a colour-mapped depth view"),
            "allows_selection": labelled(
                "Offer one-click selection of a whole object",
                hint="Downloads SAM 2.1, and takes a few seconds for each scene to prepare.",
            ),
        }

    def get_fields(self) -> dict[str, serializers.Field]:
        fields = super().get_fields()
        if lacking := lazy_sam.lacking():
            fields["allows_selection"].style = {"hint": f"{lacking}."}
        return fields

    def validate_allows_selection(self, is_wanted: bool) -> bool:
        """A study that has it already, as from an archive, may keep it."""
        was_on = getattr(self.instance, "allows_selection", False)
        if is_wanted and not was_on and (lacking := lazy_sam.lacking()):
            raise serializers.ValidationError(f"{lacking}.")
        return is_wanted


class NewMarkingStudySerializer(MarkingStudySerializer, SceneFilterSerializer):
    class Meta(MarkingStudySerializer.Meta):
        fields = [*MarkingStudySerializer.Meta.fields, *FILTER_FIELDS]


class MarkingSerializer(serializers.ModelSerializer):
    class Meta:
        model = Marking
        fields = [*ANSWER_FIELDS, "scene", "regions", "gold_kappa"]


class MarkingStudies(OwnedView, generics.ListCreateAPIView):
    """The project's marking studies. A new one is a draft unless its `state` is given."""

    serializer_class = NewMarkingStudySerializer

    def get_queryset(self) -> QuerySet[MarkingStudy]:
        return MarkingStudy.objects.filter(project=self.subject)

    def perform_create(self, serializer: Any) -> None:
        fields = dict(serializer.validated_data)
        scenes = SceneFilter.pop(fields)
        serializer.instance = create_marking_study(self.subject, scenes, **fields)


class MarkingStudyDetail(StudyDetail):
    """One marking study. Changing its consensus settings updates the ground truth.

    It cannot be deleted once people have answered on this site.
    """

    model = MarkingStudy
    serializer_class = MarkingStudySerializer


class Markings(Answers):
    """Every stored answer, whether or not it counts."""

    model = MarkingStudy
    serializer_class = MarkingSerializer


class MarkingDetail(AnswerDetail):
    model = Marking


class MarkingMask(OwnedView):
    model = Marking

    @picture_schema
    def get(self, request: Request, pk: int) -> Any:
        """The 0/255 mask of one person's outlines."""
        marking, scene = self.subject, self.subject.scene

        def render() -> bytes:
            mask = rasterise(marking.regions, scene.width, scene.height)
            return encode_png(mask.astype(np.uint8) * 255)

        return send_picture(request, f"{marking.key} {RASTERISER_VERSION}", render)


class MarkingAnswerSerializer(CorrectableSerializer):
    item = serializers.IntegerField()
    regions = serializers.JSONField(help_text='See docs/api.md. None is "nothing stands out".')

    def validate_regions(self, regions: Any) -> Any:
        """Refuses unknown keys. The coordinates are checked later, against the scene."""
        for shape in regions if isinstance(regions, list) else ():
            if isinstance(shape, dict):
                if unknown := shape.keys() - SHAPE_KEYS:
                    raise serializers.ValidationError(f"A shape has no field {min(unknown)!r}.")
                self.validate_regions(shape.get("edits"))
        return regions


class ClicksSerializer(serializers.Serializer):
    item = serializers.IntegerField()
    clicks = tuples(3, "x, y, and 1 inside the object or 0 outside.", allow_empty=False)


class SelectionSerializer(serializers.Serializer):
    region = serializers.JSONField(allow_null=True)


@answering(MarkingAnswerSerializer)
class TaskMarkings(AnswerView):
    submit, form = answers.submit_marking, MarkingAnswerSerializer


class TaskSelections(TaskView):
    @extend_schema(request=ClicksSerializer, responses={200: SelectionSerializer, 202: None})
    def post(self, request: Request, token: str) -> Response:
        """The object under the clicks. While the answer is 202, ask again."""
        self.require("allows_selection")
        data = self.validated(ClicksSerializer)
        selection = request_selection(self.scene(data["item"]), data["clicks"])
        if selection.error:
            raise InputError(gettext_noop("One-click selection failed here: use another tool."))
        return Response({"region": selection.region}) if selection.is_done else Response(status=202)


class TaskDepth(TaskView):
    @picture_schema
    def get(self, request: Request, token: str, pk: int) -> Any:
        """The scene's depth as a colour map, if the study offers that."""
        self.require("shows_depth")
        if not (scene := self.scene(pk)).depth:
            raise Http404("This scene has no depth.")
        return send_copy(
            request, scene, "depth", lambda: colourise(scene.load_frame().require_depth())
        )


ROUTES = {
    "marking-studies": ("projects/<int:pk>/marking-studies/", MarkingStudies),
    "marking-study": ("marking-studies/<int:pk>/", MarkingStudyDetail),
    "markings": ("marking-studies/<int:pk>/markings/", Markings),
    "marking": ("markings/<int:pk>/", MarkingDetail),
    "marking-mask": ("markings/<int:pk>/mask/", MarkingMask),
    "task-selections": ("tasks/<slug:token>/selections/", TaskSelections),
    "task-depth": ("tasks/<slug:token>/scenes/<int:pk>/depth/", TaskDepth),
    "task-markings": ("tasks/<slug:token>/markings/", TaskMarkings),
}
