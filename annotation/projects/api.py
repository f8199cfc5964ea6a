"""The API of projects and their members."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import generics, serializers

from annotation.core.access import projects_of
from annotation.core.api import ApiView, DeletableWithAnswersView, OwnedView
from annotation.core.form_fields import labelled
from annotation.models import Membership, Project
from annotation.projects import actions, deletion


class ProjectSerializer(serializers.ModelSerializer):
    page = serializers.CharField(source="get_absolute_url", read_only=True)

    class Meta:
        model = Project
        fields = ["id", "name", "description", "licence", "citation", "is_demo", "created", "page"]
        extra_kwargs = {
            "description": labelled("Description (optional)", rows=2),
            "licence": labelled(
                "Licence of your benchmark",
                rows=2,
                hint="Such as CC BY 4.0, or its whole text. Downloads of ground truth carry it.",
            ),
            "citation": labelled("How to cite it", rows=2, hint="As text or BibTeX."),
        }


class MemberSerializer(serializers.ModelSerializer):
    username = serializers.CharField(source="user.username", label="Account")

    class Meta:
        model = Membership
        fields = ["id", "username", "role"]


class Projects(ApiView, generics.ListCreateAPIView):
    """The projects of which you are a member."""

    serializer_class = ProjectSerializer

    def get_queryset(self) -> QuerySet[Project]:
        return projects_of(self.request.user)

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = actions.create_project(self.request.user, **serializer.validated_data)


class ProjectDetail(DeletableWithAnswersView, generics.RetrieveUpdateAPIView):
    """One project. It cannot be deleted while it holds answers that people gave on this site."""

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
    """The project's members. Posting a member again changes their role."""

    serializer_class = MemberSerializer
    related = "memberships"

    def get_serializer(self, *args: Any, **kwargs: Any) -> Any:
        if isinstance(data := kwargs.get("data"), dict):  # a member may be sent back with their id
            named = self.get_queryset().filter(user__username=str(data.get("username")))
            kwargs["instance"] = named.first()
        return super().get_serializer(*args, **kwargs)

    def perform_create(self, serializer: Any) -> None:
        values = serializer.validated_data
        username, role = values["user"]["username"], values["role"]
        serializer.instance = actions.set_member(self.subject, username, role)


class MemberDetail(OwnedView, generics.DestroyAPIView):
    """Removes the member from the project."""

    model = Membership
    serializer_class = MemberSerializer

    def perform_destroy(self, instance: Membership) -> None:
        actions.remove_member(instance)
