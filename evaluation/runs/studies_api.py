"""The API for making a rating study from runs, and for duplicating a study of any kind."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import OwnedView
from annotation.core.form_fields import labelled
from annotation.core.validation import require_unset
from annotation.models import RatingStudy, Study
from annotation.scenes.filters import FILTER_FIELDS, SceneFilter, SceneFilterSerializer
from annotation.studies.kind import kind_of
from annotation.studies.rating.api import RatingStudySerializer
from evaluation.runs.api import id_list
from evaluation.runs.duplicates import duplicate_study
from evaluation.runs.summaries import create_rating_study


class NewRatingStudySerializer(RatingStudySerializer, SceneFilterSerializer):
    run_ids = id_list("The runs whose summaries are rated.")
    rule = serializers.ChoiceField(
        ["adaptive", "equal-area"],
        default="adaptive",
        **labelled(
            "A summary keeps",
            option_labels={
                "adaptive": "What passes the adaptive threshold",
                "equal-area": "The same area for every method",
            },
        ),
    )
    share = serializers.FloatField(
        min_value=0.01,
        max_value=1,
        default=0.3,
        label="Share of the picture",
        help_text="Of the pixels, for equal areas.",
    )

    class Meta(RatingStudySerializer.Meta):
        fields = [*RatingStudySerializer.Meta.fields, *FILTER_FIELDS, "run_ids", "rule", "share"]

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if values["rule"] != "equal-area":
            require_unset(self, values, ["share"], "This applies only to the rule equal-area.")
        return values


class DuplicateSerializer(SceneFilterSerializer):
    name = serializers.CharField(max_length=100)
    scenes = serializers.ChoiceField(
        ["same", "filter"],
        required=False,
        help_text="Default: the filter's if one is given, and otherwise the same as the study's.",
    )
    takes_later_scenes = serializers.BooleanField(required=False, help_text="For a marking study.")

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        chosen = SceneFilter.pop(values)
        is_same = values.pop("scenes", "filter" if chosen else "same") == "same"
        if is_same and chosen:
            raise serializers.ValidationError({"scenes": ["The same scenes take no filter."]})
        return values | {"scenes": None if is_same else chosen}


class RatingStudies(OwnedView, generics.ListAPIView):
    """Studies in which viewers rate runs' summaries."""

    serializer_class = RatingStudySerializer

    def get_queryset(self) -> Any:
        return RatingStudy.objects.filter(project=self.subject)

    @extend_schema(request=NewRatingStudySerializer, responses={201: RatingStudySerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Freezes the runs' summaries, and makes a private link for each viewer."""
        fields = self.validated(NewRatingStudySerializer)
        study = create_rating_study(self.subject, SceneFilter.pop(fields), **fields)
        return Response(self.get_serializer(study).data, status=201)


class StudyDuplicate(OwnedView):
    model = Study

    @extend_schema(request=DuplicateSerializer, responses={201: OpenApiTypes.OBJECT})
    def post(self, request: Request, pk: int) -> Response:
        """Makes and returns a draft of the same kind, with the same settings and no answers."""
        copy = duplicate_study(self.subject.specific, **self.validated(DuplicateSerializer))
        return Response(kind_of(copy).serializer(copy, context={"request": request}).data, 201)
