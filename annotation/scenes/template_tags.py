"""The template tags that show a scene filter, such as `{% scene_filter %}` for its inputs."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django import template
from django.http import HttpRequest
from django.utils.html import format_html_join
from django.utils.http import urlencode

from annotation.models import Project
from annotation.scenes.filters import (
    DETAILS,
    NONE,
    SceneFilter,
    SceneFilterSerializer,
    detail_counts,
    filter_in,
    size_in_words,
)

register = template.Library()
# Of each detail, only the commonest values get a checkbox. The search finds the others.
MOST_VALUES = 60


@register.inclusion_tag("parts/scene_filter.html", takes_context=True)
def scene_filter(
    context: template.RequestContext, form: str = "", prefix: str = "", **options: Any
) -> dict[str, Any]:
    """Renders the filter, starting as the page's address has it.

    With `form`, the id of a form that reloads the page, the inputs belong to that form. Without it
    they are part of the surrounding form, which posts them to the API under `prefix`. The options
    are a `hint`, `is_open`, `has_own_search` for a form with its own search box, and
    `takes_no_ticks` for a page to which ticked scenes cannot be brought.
    """
    request, project = context.request, context["project"]
    chosen, counts, size = _read(request, project)
    return options | {
        "project": project,
        "form": form,
        "prefix": prefix,
        "many": "" if form else "[]",
        "chosen": chosen,
        "filter_form": SceneFilterSerializer(chosen),
        "details": [
            (name, noun, offered, len(counts[name]) - len(offered))
            for name, noun in DETAILS.items()
            if (offered := _offered(counts[name], getattr(chosen, name)))
        ],
        "size": size,
        "rest": urlencode(
            [
                (name, values)
                for name, values in request.GET.lists()
                if name not in vars(chosen) and name != "page"
            ],
            doseq=True,
        ),
    }


@register.inclusion_tag("parts/chosen_scenes.html", takes_context=True)
def chosen_scenes(context: template.RequestContext, purpose: str) -> dict[str, Any]:
    """Says which scenes the page's dialogs start with, if its address has a filter."""
    chosen, _, size = _read(context.request, context["project"])
    return {"chosen": chosen, "size": size, "purpose": purpose, "path": context.request.path}


@register.simple_tag(takes_context=True)
def scene_filter_inputs(context: template.RequestContext, for_api: bool = False) -> str:
    """Renders the address's filter as hidden inputs, for a form that passes it on unchanged."""
    inputs = []
    for name, values in filter_in(context.request.GET).query.items():
        many = "[]" if for_api and (name in DETAILS or name == "scene_ids") else ""
        kind = "checkbox" if many else "hidden"
        listed = values if isinstance(values, list) else [values]
        inputs += [(kind, name + many, value, "checked" if many else "") for value in listed]
    return format_html_join("", '<input type="{}" name="{}" value="{}" {} hidden>', inputs)


def _read(request: HttpRequest, project: Project) -> tuple[SceneFilter, dict[str, Counter], str]:
    """Reads the filter and counts scenes once for a request, however many dialogs its page has."""
    if "scene_filter" not in vars(request):
        chosen, counts = filter_in(request.GET), detail_counts(project)
        selected = len(chosen.ids_in(project))
        size = size_in_words(selected, counts["dataset"].total())
        vars(request)["scene_filter"] = chosen, counts, size
    return vars(request)["scene_filter"]


def _offered(counts: Counter[str], chosen: Sequence[str]) -> list[tuple[str, int, bool]]:
    """Returns each checkbox's value, its number of scenes, and whether it is ticked."""
    if counts.keys() <= {NONE} and not chosen:
        return []
    commonest = sorted(counts, key=lambda value: (-counts[value], value))[:MOST_VALUES]
    values = sorted({*commonest, *chosen}, key=lambda value: (value == NONE, value.casefold()))
    return [(value, counts[value], value in chosen) for value in values]
