"""The API of rating studies, for researchers and for viewers."""

from functools import partial
from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core import blobs
from annotation.core.api import OwnedView, picture_schema, send_picture
from annotation.core.form_fields import labelled
from annotation.jobs.api import JobSerializer
from annotation.models import (
    Pointing,
    RatingStudy,
    Stimulus,
    Vote,
)
from annotation.models.rating import SCALE
from annotation.studies.api import (
    ANSWER_FIELDS,
    STUDY_FIELDS,
    STUDY_LABELS,
    AnswerDetail,
    Answers,
    StudyDetail,
    StudySerializer,
)
from annotation.studies.counting import counted_votes
from annotation.studies.rating import answers
from annotation.studies.rating.votes import model_opinions
from annotation.studies.task.api import (
    AnswerSerializer,
    AnswerView,
    CorrectableSerializer,
    TaskView,
    answering,
    tuples,
)
from annotation.studies.task.pictures import send_copy


class RatingStudySerializer(StudySerializer):
    job = JobSerializer(read_only=True, allow_null=True)

    class Meta:
        model = RatingStudy
        fields = [*STUDY_FIELDS, "viewers", "block_scenes", "asks_pointing", "has_checks", "job"]
        extra_kwargs = STUDY_LABELS | {
            "viewers": labelled("Viewers per scene"),
            "block_scenes": labelled("Maximum scenes between breaks"),
            "asks_pointing": labelled("Viewers first point out what defines each scene"),
            "has_checks": labelled(
                "Hide checks in each block",
                hint="An obviously good summary, an obviously bad one, and a repeat. "
                "They are not in the MOS.",
            ),
        }


class PointingSerializer(serializers.ModelSerializer):
    class Meta:
        model = Pointing
        fields = [*ANSWER_FIELDS, "scene", "points", "names"]


class VoteSerializer(serializers.ModelSerializer):
    class Meta:
        model = Vote
        fields = [*ANSWER_FIELDS, "stimulus", "score"]


class StimulusSerializer(serializers.ModelSerializer):
    class Meta:
        model = Stimulus
        fields = ["id", "scene", "condition", "role", "rule"]


class ModelOpinionSerializer(serializers.Serializer):
    key = serializers.CharField()
    title = serializers.CharField()
    scores = serializers.DictField(child=serializers.FloatField(allow_null=True))
    rejected = serializers.ListField(child=serializers.CharField())
    warning = serializers.CharField()


class RatingStudyDetail(StudyDetail):
    """One rating study. It cannot be deleted once it has answers."""

    model = RatingStudy
    serializer_class = RatingStudySerializer


class Pointings(Answers):
    """The objects that viewers pointed out before they scored a scene."""

    model = RatingStudy
    serializer_class = PointingSerializer


class Votes(Answers):
    """Every stored vote, whether or not it counts."""

    model = RatingStudy
    serializer_class = VoteSerializer


class VoteDetail(AnswerDetail):
    model = Vote


class PointingDetail(AnswerDetail):
    model = Pointing


class Stimuli(OwnedView, generics.ListAPIView):
    """The pictures that the study's viewers rate, hidden checks included."""

    model = RatingStudy
    serializer_class = StimulusSerializer
    related = "stimuli"


class Opinions(OwnedView):
    model = RatingStudy

    @extend_schema(responses=ModelOpinionSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """Each condition's score by plain MOS, BT.500, P.913 and P.910."""
        opinions = model_opinions(self.subject, counted_votes(self.subject))
        return Response(ModelOpinionSerializer(opinions, many=True).data)


class StimulusPicture(OwnedView):
    model = Stimulus

    @picture_schema
    def get(self, request: Request, pk: str) -> Any:
        """The picture that viewers rate, before it is compressed for them."""
        return send_picture(request, self.subject.picture)


class PointingAnswerSerializer(AnswerSerializer):
    item = serializers.IntegerField()
    points = tuples(2, "x and y, in pixels from the top-left corner.")
    names = serializers.CharField(max_length=300, allow_blank=True, default="")


class VoteAnswerSerializer(CorrectableSerializer):
    item = serializers.UUIDField()
    score = serializers.ChoiceField(list(SCALE.items()))


@answering(PointingAnswerSerializer)
class TaskPointings(AnswerView):
    submit, form = answers.submit_pointing, PointingAnswerSerializer


@answering(VoteAnswerSerializer)
class TaskVotes(AnswerView):
    submit, form = answers.submit_vote, VoteAnswerSerializer


class TaskSummary(TaskView):
    @picture_schema
    def get(self, request: Request, token: str, pk: str) -> Any:
        """A summary to rate."""
        stimulus = get_object_or_404(Stimulus, study=self.participant.study_id, pk=pk)
        render = partial(blobs.load_picture, stimulus.picture)
        return send_copy(request, stimulus.scene, f"summary {stimulus.pk}", render)


ROUTES = {
    "rating-study": ("rating-studies/<int:pk>/", RatingStudyDetail),
    "votes": ("rating-studies/<int:pk>/votes/", Votes),
    "vote": ("votes/<int:pk>/", VoteDetail),
    "pointing": ("pointings/<int:pk>/", PointingDetail),
    "stimuli": ("rating-studies/<int:pk>/stimuli/", Stimuli),
    "stimulus-picture": ("stimuli/<uuid:pk>/picture/", StimulusPicture),
    "pointings": ("rating-studies/<int:pk>/pointings/", Pointings),
    "opinions": ("rating-studies/<int:pk>/opinions/", Opinions),
    "task-pointings": ("tasks/<slug:token>/pointings/", TaskPointings),
    "task-votes": ("tasks/<slug:token>/votes/", TaskVotes),
    "task-summary": ("tasks/<slug:token>/summaries/<uuid:pk>/", TaskSummary),
}
