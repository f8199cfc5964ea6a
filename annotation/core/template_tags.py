"""Template tags that every page has."""

import json

from django import template
from django.templatetags.static import static
from django.utils.html import format_html

from annotation.core.keys import key_of

register = template.Library()


@register.simple_block_tag(takes_context=True)
def live(context: template.RequestContext, content: str, name: str, url: str = "") -> str:
    """A region that keeps itself current by asking for the page (or `url`) again."""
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
def as_json(value: object) -> str:
    """For an attribute; the template escapes it."""
    return json.dumps(value, separators=(",", ":"))


@register.filter
def percent(share: float) -> str:
    return f"{share:.0%}"


@register.filter
def fifth(score: float) -> float:
    return score / 5


@register.filter
def in_words(value: object) -> str:
    """Any JSON value, for people."""
    if isinstance(value, dict):
        return "; ".join(f"{name}: {in_words(inner)}" for name, inner in value.items())
    if isinstance(value, list):
        return ", ".join(map(in_words, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)
