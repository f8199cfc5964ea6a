from django.urls import path

from annotation.api.previews import PreviewImport, PreviewPicture, PreviewTable, UploadPreview
from annotation.views.projects import upload

api = [
    path("uploads/<int:pk>/preview/", UploadPreview.as_view(), name="upload-preview"),
    path("uploads/<int:pk>/preview/accept/", PreviewImport.as_view(), name="preview-accept"),
    path("uploads/<int:pk>/preview/table/", PreviewTable.as_view(), name="preview-table"),
    path("uploads/<int:pk>/preview/picture/", PreviewPicture.as_view(), name="preview-picture"),
]
pages = [path("uploads/<int:pk>/", upload, name="upload")]
