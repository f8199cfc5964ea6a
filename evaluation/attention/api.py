"""The API for the heat maps and points of a gaze or pointer study."""

from typing import Any

import cv2
import numpy as np
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from annotation.core import blobs
from annotation.core.api import OwnedView, picture_schema, send_picture
from annotation.models import Viewing
from annotation.studies.counting import counted_ids
from annotation.studies.export_names import person_names
from evaluation.attention.viewing_filter import ViewingFilter
from evaluation.exports.api import IdentitiesChoice, download_choice
from evaluation.reports.api import file_schema, send_file
from pipeline.attention import as_points, or_a_degree
from pipeline.attention.heat import heat_map
from pipeline.errors import InputError
from pipeline.formats.pictures import encode_png
from pipeline.reporting.spreadsheets import csv_of

LONGEST_SIDE = 1280


class HeatChoice(serializers.Serializer):
    side = serializers.IntegerField(
        min_value=16, max_value=LONGEST_SIDE, default=LONGEST_SIDE, help_text="The most pixels."
    )


class HeatMap(OwnedView):
    @extend_schema(parameters=[HeatChoice])
    @picture_schema
    def get(self, request: Request, pk: int, scene: int) -> Any:
        """Returns a scene's picture under a heat map of the points that count."""
        study, side = self.subject, self.validated(HeatChoice)["side"]
        shown = get_object_or_404(study.scenes, pk=scene)
        viewings = counted_ids(study, [scene]).get(scene, [])
        sigma = or_a_degree(study.density_sigma, (shown.height, shown.width))

        def render() -> bytes:
            rows = Viewing.objects.filter(pk__in=viewings).values_list("points", flat=True)
            places = as_points([point for points in rows for point in points])[:, :2]
            scale = min(1, side / max(shown.width, shown.height))
            size = max(1, round(shown.width * scale)), max(1, round(shown.height * scale))
            rgb = cv2.resize(blobs.load_picture(shown.rgb), size, interpolation=cv2.INTER_AREA)
            places *= np.divide(size, (shown.width, shown.height))
            return encode_png(heat_map(rgb, places, sigma * scale))

        return send_picture(request, f"{shown.rgb} {viewings} {sigma} {side}", render)


class Points(OwnedView):
    @extend_schema(parameters=[IdentitiesChoice])
    @file_schema
    def get(self, request: Request, pk: int) -> Any:
        """Downloads the points that count, as the CSV that `score --fixations` reads."""
        study, options = self.subject, download_choice(self, IdentitiesChoice)
        selection = ViewingFilter(study, options["scenes"])
        if selection.scene_filter and not selection.scenes:
            raise InputError(f"No scene that was viewed in {study.name} matches the filter.")
        counted = {pk for scene in selection.scenes for pk in selection.viewings[scene.pk]}
        names = person_names(study, options["identities"])
        scenes = {scene.pk: scene.full_name for scene in selection.scenes}
        fields = ("id", "participant", "participant__is_simulated", "scene", "points")
        rows = [
            [
                names[person],
                scenes[scene],
                *point,
                study.source,
                "Simulated" if is_simulated else "",
            ]
            for pk, person, is_simulated, scene, points in study.answers(Viewing).values_list(
                *fields
            )
            if pk in counted and person in names
            for point in points
        ]
        header = ["participant", "scene", "x", "y", "onset", "duration", "source", "notes"]
        name = f"{study.source} {study.point}s".replace(" ", "-")
        return send_file(csv_of([header, *rows]), name, "csv")
