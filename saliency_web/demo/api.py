"""The API that creates the demo project."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core.api import ApiView
from annotation.projects.api import ProjectSerializer
from saliency_web.demo.project import start_demo


class Demo(ApiView):
    @extend_schema(request=None, responses={201: ProjectSerializer})
    def post(self, request: Request) -> Response:
        """Creates your demo project, which a worker then fills. Its answers are simulated."""
        return Response(ProjectSerializer(start_demo(request.user)).data, status=201)
