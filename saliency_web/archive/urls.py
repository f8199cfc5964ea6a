from django.urls import URLPattern, path

from saliency_web.archive.api import Export, Import

api = [
    path("projects/<int:pk>/archive/", Export.as_view(), name="archive"),
    path("archives/", Import.as_view(), name="archives"),
]
pages: list[URLPattern] = []
