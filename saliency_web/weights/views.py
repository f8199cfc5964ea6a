"""The Methods page, where the site's administrator adds the networks' checkpoints."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from django.core.files import File
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from drf_spectacular.utils import extend_schema
from rest_framework import permissions, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.core import scratch
from annotation.core.access import projects_of
from annotation.core.api import ApiView
from annotation.models import Project
from evaluation.runs.actions import queue_missing_maps
from evaluation.runs.api import MethodSerializer
from evaluation.runs.questions import marking_studies, questions_beside
from pipeline.errors import InputError
from pipeline.methods.checkpoints import missing_parts
from pipeline.methods.registry import METHODS, PLUGIN_PROBLEMS, method_named
from saliency_web.server.workers import own_command


class IsAdministrator(permissions.BasePermission):
    message = "Only the site's administrator adds weights."

    def has_permission(self, request: Request, view: Any) -> bool:
        return bool(request.user.is_superuser)


class CheckpointSerializer(serializers.Serializer):
    file = serializers.FileField()


class Weights(ApiView):
    permission_classes = [IsAdministrator]
    parser_classes = [MultiPartParser]

    @extend_schema(request=CheckpointSerializer, responses=MethodSerializer)
    def post(self, request: Request, name: str) -> Response:
        """Adds or replaces a network's checkpoint. Runs of that method are made again."""
        method = method_named(name)
        method.require_extra()
        _add_checkpoint(method.name, self.validated(CheckpointSerializer)["file"])
        for project in Project.objects.filter(runs__method=method.name).distinct():
            queue_missing_maps(project)
        return Response(MethodSerializer(method).data)


def _add_checkpoint(method: str, content: File) -> None:
    """Runs `weights add` in a subprocess, since the web process must not load torch."""
    with tempfile.TemporaryDirectory(dir=scratch.own_folder()) as folder:
        path = Path(folder) / Path(content.name or "checkpoint").name
        with path.open("wb") as copy:
            shutil.copyfileobj(content, copy)
        ended = subprocess.run(
            **own_command("weights", "add", method, str(path)), capture_output=True, text=True
        )
    if ended.returncode:
        cause = (ended.stderr.strip().splitlines() or ["reading it ran out of memory"])[-1]
        raise InputError(cause.removeprefix("Error: ").replace(str(path), path.name))


def methods_page(request: HttpRequest) -> HttpResponse:
    """Lists every method, with the checkpoint files that it still needs."""
    studies = marking_studies(*projects_of(request.user))
    context = {
        "methods": [(m, missing_parts(m.name) if m.checkpoint else []) for m in METHODS.values()],
        "plugin_problems": PLUGIN_PROBLEMS.items(),
        "questions": questions_beside(studies, by_project=True),
    }
    return render(request, "runs/methods.html", context)
