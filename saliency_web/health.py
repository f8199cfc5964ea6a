from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse

from annotation.models import Project


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    Project.objects.exists()  # fails unless the database answers
    return JsonResponse({"status": "ok"})
