from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import OwnedView
from evaluation import runs
from evaluation.api.runs import RunSerializer
from evaluation.models import Run


class RunCancel(OwnedView):
    model = Run

    @extend_schema(request=None, responses=RunSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Stops the run until it is resumed. The maps that it has made stay."""
        runs.cancel(self.subject)
        return Response(RunSerializer(self.subject).data)


class RunResume(OwnedView):
    model = Run

    @extend_schema(request=None, responses={202: RunSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Goes on with the scenes that the run has not tried yet."""
        runs.resume(self.subject)
        return Response(RunSerializer(self.subject).data, status=202)
