"""Template tags and filters that every template can use without loading them."""

import json

from django import template
from django.db.models import QuerySet
from django.templatetags.static import static
from django.utils.html import format_html

from annotation.core.keys import key_of
from pipeline.formats.folders import some_of

register = template.Library()


@register.simple_block_tag(takes_context=True)
def live(context: template.RequestContext, content: str, name: str, url: str = "") -> str:
    """Wraps a part of a page that refreshes itself every two seconds, from the page or `url`."""
    return format_html(
        '<div id="{0}" class="live" data-digest="{1}" hx-get="{2}" hx-select="#{0}" '
        'hx-trigger="every 2s" hx-swap="outerHTML">{3}</div>',
        name,
        key_of(content)[:16],
        url or context.request.get_full_path(),
        content,
    )


@register.simple_tag
def icon(name: str) -> str:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name
    )


@register.filter
def count_set_aside(scenes: QuerySet) -> int:
    return scenes.filter(is_set_aside=True).count()


@register.filter
def as_json(value: object) -> str:
    """Returns the value as JSON for an HTML attribute. The template escapes it."""
    return json.dumps(value, separators=(",", ":"))


register.filter("some_of", lambda names: some_of(names, 6))


@register.filter
def plural_count(number: float) -> int:
    """Returns the count for a plural. gettext takes whole numbers, so a fraction is worded as 2."""
    return int(number) if number == int(number) else 2


@register.filter
def percent(share: float) -> str:
    return f"{share:.0%}"


@register.filter
def fifth(score: float) -> float:
    """Turns a rating out of 5 into a share of 1."""
    return score / 5


@register.filter
def in_words(value: object) -> str:
    """Formats any JSON value as readable text."""
    if isinstance(value, dict):
        return "; ".join(f"{name}: {in_words(inner)}" for name, inner in value.items())
    if isinstance(value, list):
        return ", ".join(map(in_words, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)
