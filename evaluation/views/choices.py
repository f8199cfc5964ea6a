from typing import Any

from django.http import HttpRequest
from django.utils.http import urlencode
from rest_framework.serializers import Serializer

from pipeline.errors import InputError


def chosen(request: HttpRequest, choice: type[Serializer]) -> dict[str, Any]:
    """A page's query, checked as the API checks it."""
    form = choice(data=request.GET)
    if not form.is_valid():
        raise InputError(f"The address asks for an unknown {next(iter(form.errors))}.")
    return dict(form.validated_data)


def query_for(request: HttpRequest, choice: type[Serializer]) -> str:
    """The part of a page's query that an address with this serializer takes."""
    names = choice().fields
    return urlencode([pair for pair in request.GET.lists() if pair[0] in names], doseq=True)
