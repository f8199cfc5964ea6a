"""What a page does when its address names something that is gone, or that does not apply."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from pipeline.errors import ChoiceError, InapplicableChoice


def explains_choices(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Decorates a view to handle query parameters that name something missing or inapplicable.

    Something missing, such as a deleted run, gives a 400 page with a link that leaves it out. A
    parameter that merely does not apply is dropped instead, because the page's own filters can lead
    to one. The template says so by showing `request.ignored_choices`.
    """

    @wraps(view)
    def explained(request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        request.ignored_choices = []
        while True:
            try:
                return view(request, *args, **kwargs)
            except ChoiceError as error:
                query = _without(request, error)
                if query == request.GET:
                    raise
                if not isinstance(error, InapplicableChoice):
                    context = {"cause": str(error), "onward": f"{request.path}?{query.urlencode()}"}
                    return render(request, "400.html", context, status=400)
                request.GET = query
                request.ignored_choices.append(str(error))

    return explained


def _without(request: HttpRequest, error: ChoiceError) -> QueryDict:
    query = request.GET.copy()
    query.pop(error.parameter, None)
    if error.valid:
        query.setlist(error.parameter, error.valid)
    return query
