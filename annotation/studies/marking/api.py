from typing import Any

import numpy as np
from django.db.models import QuerySet
from rest_framework import generics, serializers
from rest_framework.request import Request

from annotation.core.api import OwnedView, picture_schema, send_picture
from annotation.core.form_fields import labelled
from annotation.models import Marking, MarkingStudy, Study
from annotation.studies import actions
from annotation.studies.api import (
    ANSWER_FIELDS,
    STUDY_FIELDS,
    STUDY_LABELS,
    Answers,
    StudyDetail,
    StudySerializer,
)
from pipeline.formats.pictures import encode_png
from pipeline.outlines import RASTERISER_VERSION, rasterise


class MarkingStudySerializer(StudySerializer):
    class Meta:
        model = MarkingStudy
        fields = [
            *STUDY_FIELDS, "question", "annotators", "min_votes", "max_regions", "consensus",
            "shows_depth", "allows_selection",
        ]  # fmt: skip
        extra_kwargs = STUDY_LABELS | {
            "annotators": labelled("Annotators per scene"),
            "min_votes": labelled("Votes that make a pixel salient"),
            "max_regions": labelled("Maximum regions per scene"),
            "consensus": labelled(
                "Ground truth",
                option_labels={"staple": "STAPLE: weigh annotators by their reliability"},
            ),
            "shows_depth": labelled("Offer a colour-mapped depth view"),
            "allows_selection": labelled(
                "Offer one-click selection of a whole object",
                hint="Downloads SAM 2.1, and takes a few seconds for each scene to prepare.",
            ),
        }


class MarkingSerializer(serializers.ModelSerializer):
    class Meta:
        model = Marking
        fields = [*ANSWER_FIELDS, "scene", "regions"]


class MarkingStudies(OwnedView, generics.ListCreateAPIView):
    """A new study is a draft unless its `state` is given."""

    serializer_class = MarkingStudySerializer

    def get_queryset(self) -> QuerySet[MarkingStudy]:
        return MarkingStudy.objects.filter(project=self.subject)

    def perform_create(self, serializer: Any) -> None:
        fields = {"project": self.subject, "kind": Study.Kind.MARKING}
        serializer.instance = actions.create_study(
            MarkingStudy,
            MarkingStudy(**fields).scenes.count(),
            **fields,
            **serializer.validated_data,
        )


class MarkingStudyDetail(StudyDetail):
    """Changing the vote redraws the ground truth. Answers given here prevent deleting."""

    model = MarkingStudy
    serializer_class = MarkingStudySerializer


class Markings(Answers):
    """Every stored answer, whether or not it counts."""

    model = MarkingStudy
    serializer_class = MarkingSerializer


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
