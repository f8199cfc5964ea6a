"""The API for previewing and importing answers."""

from typing import Any, get_args

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import OwnedView
from annotation.core.form_fields import labelled
from annotation.core.validation import require_unset
from annotation.imports.answers.importer import ANSWERS, Decisions, accept_preview, start_preview
from annotation.imports.answers.plan import MOST_ANNOTATORS
from annotation.jobs.api import JobSerializer
from annotation.models import MarkingStudy, Upload
from pipeline.formats.answers.scan import MAX_NAME_LENGTH, Options
from pipeline.formats.pictures import MaskValues


class CheckAnswersSerializer(serializers.Serializer):
    study = serializers.IntegerField(
        default=None, allow_null=True, help_text="The marking study to add to. Null: a new one."
    )
    annotator = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=MAX_NAME_LENGTH,
        help_text="Who drew all of it.",
        label="If one person drew all of it, their name",
    )
    by_place = serializers.BooleanField(
        default=False,
        help_text="Name people after their file or folder, whatever the files say.",
        label="Name people after their file or folder, whatever the files say",
    )
    skip_labels = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="Of shapes that are not salient."
    )
    skip_bad = serializers.BooleanField(
        default=False,
        help_text="Leave out the shapes, pictures and files that have problems.",
        label="Leave out what has a problem, and import the rest",
    )
    masks = serializers.ChoiceField(
        get_args(MaskValues),
        default=None,
        allow_null=True,
        help_text="What the values of masks are, where they do not tell.",
        **labelled(
            "The values of the masks are",
            placeholder="Choose…",
            option_labels={
                "classes": "Classes: all are salient but 0 and 255",
                "grey": "Grey levels: cut at 128",
            },
        ),
    )

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if values["annotator"]:
            require_unset(self, values, ["by_place"], "This does not go with one person's name.")
        return values


class ImportAnswersSerializer(serializers.Serializer):
    blank = serializers.ChoiceField(
        ["nothing", "skip"],
        default=None,
        allow_null=True,
        help_text='Whether a listed picture without shapes is "nothing stands out" or no answer.',
    )
    skip_unknown = serializers.BooleanField(
        default=False, help_text="Leave out the answers to pictures that are no scenes."
    )
    name = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=100,
        help_text="Of a new study, as is the rest.",
        label="Name of the study",
    )
    question = serializers.ChoiceField(
        MarkingStudy.Question.choices,
        default=None,
        allow_null=True,
        help_text="Default: as in the preview's settings, or else attracts.",
        label="What they were asked",
    )
    annotators = serializers.IntegerField(
        default=None,
        allow_null=True,
        min_value=1,
        max_value=MOST_ANNOTATORS,
        help_text="Default: as in the preview's settings, or else the most that any scene has.",
        label="Answers that count, per scene",
    )
    min_votes = serializers.IntegerField(
        default=None,
        allow_null=True,
        min_value=1,
        max_value=MOST_ANNOTATORS,
        label="Votes that make a pixel salient",
    )


class AnswersPersonSerializer(serializers.Serializer):
    name = serializers.CharField()
    answers = serializers.IntegerField()
    regions = serializers.IntegerField()
    nothing = serializers.IntegerField(help_text='Answers that are "nothing stands out".')
    blank = serializers.IntegerField(help_text="Listed pictures without shapes.")
    new = serializers.IntegerField(help_text="Answers that the study does not have yet.")


class AnswersPreviewSerializer(serializers.Serializer):
    formats = serializers.ListField(child=serializers.CharField())
    study = serializers.IntegerField(allow_null=True, help_text="Null: a new one.")
    people = AnswersPersonSerializer(many=True)
    new = serializers.IntegerField()
    blank = serializers.IntegerField()
    scenes = serializers.IntegerField(help_text="How many get a new answer.")
    fewest_people = serializers.IntegerField(help_text="On one of those scenes.")
    most_people = serializers.IntegerField()
    labels = serializers.ListField(child=serializers.DictField())
    unknown = serializers.ListField(child=serializers.CharField(), help_text="They are no scenes.")
    settings = serializers.DictField(
        default=dict, help_text="Of the study that the files were downloaded from, if any."
    )
    notes = serializers.ListField(child=serializers.CharField())


class AnswersStateSerializer(serializers.Serializer):
    job = JobSerializer(allow_null=True)
    preview = AnswersPreviewSerializer(allow_null=True)


class UploadAnswers(OwnedView):
    model = Upload

    @extend_schema(responses=AnswersStateSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Returns the upload's job and, once the files have been checked, who marked what."""
        state = {"job": self.subject.job, "preview": ANSWERS.preview_of(self.subject)}
        return Response(AnswersStateSerializer(state).data)

    @extend_schema(request=CheckAnswersSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Reads the files as people's answers, and stores none. Post again to change a choice."""
        data = self.validated(CheckAnswersSerializer)
        job = start_preview(self.subject, data.pop("study"), Options(**data))
        return Response(JobSerializer(job).data, status=202)


class AcceptAnswers(OwnedView):
    model = Upload

    @extend_schema(request=ImportAnswersSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Imports all of the checked answers, or none."""
        data = self.validated(ImportAnswersSerializer)
        preview = ANSWERS.preview_of(self.subject)
        if preview and preview.study:
            settings = ["name", "question", "annotators", "min_votes"]
            why = "This applies only to a new study."
            require_unset(ImportAnswersSerializer(), data, settings, why)
        job = accept_preview(self.subject, Decisions(**data))
        return Response(JobSerializer(job).data, status=202)
