"""All that a participant can reach. The token in the address is their only credential."""

import math
from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.access import participant_with
from annotation.api.base import ApiView, picture_schema, send_picture
from annotation.marking import submit_marking
from annotation.models import Participant, Scene, Stimulus, Study
from annotation.models.rating import SCALE
from annotation.rating import submit_vote
from annotation.tasks import task_of


class ItemSerializer(serializers.Serializer):
    id = serializers.CharField()
    picture = serializers.CharField()
    summary = serializers.CharField(required=False, help_text="In a rating task.")
    width = serializers.IntegerField()
    height = serializers.IntegerField()
    is_answered = serializers.BooleanField()


class TaskSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(Study.Kind.choices)
    question = serializers.CharField()
    max_regions = serializers.IntegerField(required=False, help_text="In a marking task.")
    items = ItemSerializer(many=True, help_text="In the order to show them.")


class AnswerSerializer(serializers.Serializer):
    key = serializers.UUIDField(help_text="Chosen by the sender: sending twice stores once.")
    seconds = serializers.FloatField(min_value=0, default=None, allow_null=True)

    def validate_seconds(self, seconds: float | None) -> float | None:
        return seconds if seconds is not None and math.isfinite(seconds) else None


class MarkingAnswerSerializer(AnswerSerializer):
    item = serializers.IntegerField()
    regions = serializers.JSONField(
        help_text='A list of {"tool": "polygon", "box" or "freehand", "points": [[x, y], ...]}, '
        'in pixels from the top-left corner. An empty list is "nothing stands out".'
    )


class VoteAnswerSerializer(AnswerSerializer):
    item = serializers.UUIDField()
    score = serializers.ChoiceField(list(SCALE.items()))


class ReceiptSerializer(serializers.Serializer):
    key = serializers.UUIDField()


RECEIPTS = {200: ReceiptSerializer, 201: ReceiptSerializer}


class TaskView(ApiView):
    authentication_classes = []
    permission_classes = []
    participant: Participant

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.participant = participant_with(kwargs["token"])


class Task(TaskView):
    @extend_schema(responses=TaskSerializer)
    def get(self, request: Request, token: str) -> Response:
        """What the participant is asked, and which items they have answered."""
        task = TaskSerializer(task_of(self.participant)).data
        return Response(task, headers={"Cache-Control": "no-store"})


class TaskMarkings(TaskView):
    @extend_schema(request=MarkingAnswerSerializer, responses=RECEIPTS)
    def post(self, request: Request, token: str) -> Response:
        """Answers only once the outlines are on the disk: 201 if they are new, else 200."""
        answer, is_new = submit_marking(self.participant, **self.given(MarkingAnswerSerializer))
        return Response({"key": answer.key}, status=201 if is_new else 200)


class TaskVotes(TaskView):
    @extend_schema(request=VoteAnswerSerializer, responses=RECEIPTS)
    def post(self, request: Request, token: str) -> Response:
        """Answers only once the vote is on the disk: 201 if it is new, else 200."""
        answer, is_new = submit_vote(self.participant, **self.given(VoteAnswerSerializer))
        return Response({"key": answer.key}, status=201 if is_new else 200)


class TaskScene(TaskView):
    @picture_schema
    def get(self, request: Request, token: str, pk: int) -> Any:
        """The colour picture of a scene in the task."""
        scenes = Scene.objects.filter(project=self.participant.project_id)
        if self.participant.study.kind == Study.Kind.RATING:
            scenes = scenes.filter(stimuli__study=self.participant.study_id).distinct()
        return send_picture(request, get_object_or_404(scenes, pk=pk).rgb)


class TaskSummary(TaskView):
    @picture_schema
    def get(self, request: Request, token: str, pk: str) -> Any:
        """A summary to rate."""
        stimulus = get_object_or_404(Stimulus, study=self.participant.study_id, pk=pk)
        return send_picture(request, stimulus.picture)
