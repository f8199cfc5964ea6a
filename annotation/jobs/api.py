"""The API that lists jobs, and retries or dismisses them."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.access import can_edit
from annotation.core.api import OwnedView
from annotation.jobs.kinds import dismiss_job, retry_job
from annotation.models import Job
from annotation.models.uploads import JOBS_WITH_NAMES


class JobSerializer(serializers.ModelSerializer):
    problems = serializers.ListField(child=serializers.CharField(), read_only=True)

    class Meta:
        model = Job
        fields = ["id", "kind", "title", "state", "done", "total", "message", "problems"]

    def to_representation(self, instance: Job) -> dict[str, Any]:
        """Hides the messages of an import of answers from readers, since they name participants."""
        data, request = super().to_representation(instance), self.context.get("request")
        names_people = instance.kind in JOBS_WITH_NAMES
        if names_people and request and not can_edit(instance.project_id, request.user):
            return data | {"title": "Import answers", "message": "", "problems": []}
        return data


class Jobs(OwnedView, generics.ListAPIView):
    """The project's jobs, newest first. Its scores are final once none is queued or running."""

    serializer_class = JobSerializer
    related = "jobs"


class JobDetail(OwnedView, generics.RetrieveDestroyAPIView):
    """One job. Deleting it dismisses the record of a job that has ended."""

    model = Job
    serializer_class = JobSerializer

    def perform_destroy(self, instance: Job) -> None:
        dismiss_job(instance)


class JobRetry(OwnedView):
    model = Job

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Queues a failed job again."""
        retry_job(self.subject)
        return Response(JobSerializer(self.subject).data, status=202)
