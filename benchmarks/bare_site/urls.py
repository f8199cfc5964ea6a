import uuid

from django.contrib.auth.decorators import login_not_required
from django.contrib.sessions.models import Session
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt

from saliency_web import urls


@login_not_required
@csrf_exempt
def insert_row(request: HttpRequest) -> HttpResponse:
    """Stores the body, unread, in Django's own simplest table."""
    body, now = request.body.decode(), timezone.now()
    Session.objects.create(session_key=uuid.uuid4().hex, session_data=body, expire_date=now)
    return HttpResponse(status=201)


urlpatterns = [path("bare/", insert_row), *urls.urlpatterns]
