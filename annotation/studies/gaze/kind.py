"""A gaze study has no task, because its answers are imported from an eye tracker's files."""

from annotation.models import GazeStudy
from annotation.studies.gaze import api
from annotation.studies.pointer.kind import ViewingKind


class GazeKind(ViewingKind):
    model, serializer, routes = GazeStudy, api.GazeStudySerializer, api.ROUTES


KIND = GazeKind
