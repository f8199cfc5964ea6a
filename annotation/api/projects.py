from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import deletion, projects
from annotation.access import can_edit, projects_of
from annotation.api.base import ApiView, DeletableWithAnswersView, OwnedView
from annotation.jobs.kinds import dismiss_job, retry_job
from annotation.models import Job, Membership, Project
from annotation.models.uploads import JOBS_WITH_NAMES


class ProjectSerializer(serializers.ModelSerializer):
    page = serializers.CharField(source="get_absolute_url", read_only=True)

    class Meta:
        model = Project
        fields = ["id", "name", "description", "is_demo", "created", "page"]


class MemberSerializer(serializers.ModelSerializer):
    username = serializers.CharField(source="user.username")

    class Meta:
        model = Membership
        fields = ["id", "username", "role"]


class JobSerializer(serializers.ModelSerializer):
    problems = serializers.ListField(child=serializers.CharField(), read_only=True)

    class Meta:
        model = Job
        fields = ["id", "kind", "title", "state", "done", "total", "message", "problems"]

    def to_representation(self, instance: Job) -> dict[str, Any]:
        """Readers are not told what an import of answers found, since that names people."""
        data, request = super().to_representation(instance), self.context.get("request")
        names_people = instance.kind in JOBS_WITH_NAMES
        if names_people and request and not can_edit(instance.project_id, request.user):
            return data | {"title": "Import answers", "message": "", "problems": []}
        return data


class Projects(ApiView, generics.ListCreateAPIView):
    """The projects of which you are a member."""

    serializer_class = ProjectSerializer

    def get_queryset(self) -> QuerySet[Project]:
        return projects_of(self.request.user)

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = projects.create_project(
            self.request.user, **serializer.validated_data
        )


class ProjectDetail(DeletableWithAnswersView, generics.RetrieveUpdateAPIView):
    """A project that holds answers given on the site cannot be deleted."""

    serializer_class = ProjectSerializer

    def perform_update(self, serializer: Any) -> None:
        Project.objects.filter(pk=self.subject.pk).update(**serializer.validated_data)
        self.subject.refresh_from_db()

    def count_contents(self) -> deletion.Counts:
        deletion.require_no_collected_answers(self.subject)
        return deletion.count_project(self.subject)

    def delete_subject(self, **confirmed: Any) -> None:
        deletion.delete_project(self.subject, **confirmed)


class Members(OwnedView, generics.ListCreateAPIView):
    """Posting a member again changes their role."""

    serializer_class = MemberSerializer
    related = "memberships"

    def get_serializer(self, *args: Any, **kwargs: Any) -> Any:
        if isinstance(data := kwargs.get("data"), dict):  # a member may be sent back with their id
            named = self.get_queryset().filter(user__username=str(data.get("username")))
            kwargs["instance"] = named.first()
        return super().get_serializer(*args, **kwargs)

    def perform_create(self, serializer: Any) -> None:
        given = serializer.validated_data
        username, role = given["user"]["username"], given["role"]
        serializer.instance = projects.set_member(self.subject, username, role)


class MemberDetail(OwnedView, generics.DestroyAPIView):
    """Removes the member from the project."""

    model = Membership
    serializer_class = MemberSerializer

    def perform_destroy(self, instance: Membership) -> None:
        projects.remove_member(instance)


class Jobs(OwnedView, generics.ListAPIView):
    """The project's work, newest first. Its figures are final once none is queued or running."""

    serializer_class = JobSerializer
    related = "jobs"


class JobDetail(OwnedView, generics.RetrieveDestroyAPIView):
    """Deleting dismisses the record of a job that has ended."""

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
