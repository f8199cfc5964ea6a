"""The `{% fields %}` template tag, which renders a form's inputs from the API's serializer.

A view puts a serializer in the context, with the object to edit or a dict of starting values.
Each input then has the limits, choices, default and label of the serializer's field. Names in the
serializer's `context["locked"]` are disabled. static/js/forms.js sends the form.

A field's `style` may hold a `hint`, a `placeholder` (in a list of choices, the text of the empty
one), `option_labels`, a text's `input_type`, a textarea's `rows` and a number's `step`. `help_text`
is not shown: it is written for the API's manual.
"""

from typing import Any

from django import forms, template
from django.utils.html import format_html, format_html_join
from rest_framework import serializers

register = template.Library()


def labelled(label: str, **style: Any) -> dict[str, Any]:
    """Returns a serializer field's `label` and `style`, such as for `Meta.extra_kwargs`."""
    return {"label": label, "style": style}


@register.simple_tag
def fields(serializer: serializers.Serializer, *names: str, **options: Any) -> str:
    """Renders a labelled input for each name. "a/b" is the field b of the nested serializer a.

    `when="name=value"` shows the inputs only while another has that value. `label` and `value`
    replace the field's own, and `within` is a path that is put before the input's name. Any other
    option is an attribute of the input.
    """
    return format_html_join("\n", "{}", ([_render(serializer, n, **options)] for n in names))


def _render(
    form: serializers.Serializer, /, name: str, when: str = "", label: str = "", **attributes: Any
) -> str:
    field, value = _find(form, name)
    value = attributes.pop("value", value)
    attributes = {"disabled": name in form.context.get("locked", ())} | attributes
    path = attributes.pop("within", "") + name
    control = _widget(field).render(path, _as_shown(value), attributes)
    label, hint = label or str(field.label), field.style.get("hint", "")
    if hint:
        hint = format_html('<span class="hint">{}</span>', hint)
    if isinstance(field, serializers.BooleanField):
        return format_html(
            '<label class="check">{} <span>{}{}</span></label>', control, label, hint
        )
    condition = format_html(' data-when="{}"', when) if when else ""
    return format_html("<label{}>{} {}{}</label>", condition, label, control, hint)


def _find(form: serializers.Serializer, name: str) -> tuple[serializers.Field, Any]:
    """Returns the field, and its value in the form's instance or else its default."""
    field: Any = form
    value = form.instance
    for step in name.split("/"):
        field = field.fields[step]
        try:
            value = field.get_attribute(value or {})
        except (KeyError, serializers.SkipField):
            value = None
    return field, value


def _as_shown(value: Any) -> Any:
    if isinstance(value, list):
        return ", ".join(value)
    return str(value).removesuffix(".0") if isinstance(value, float) else value


def _widget(field: serializers.Field) -> forms.Widget:
    if isinstance(field, serializers.BooleanField):
        return forms.CheckboxInput()
    style, placeholder = field.style, field.style.get("placeholder")
    # An empty input is left out of the request, or sent as null where that is not the default.
    attributes: dict[str, Any] = {
        "data-optional": field.allow_null,
        "data-nullable": field.allow_null and field.default is not None,
    }
    if isinstance(field, serializers.ChoiceField):
        labels = style.get("option_labels", {})
        options = [(value, labels.get(value, text)) for value, text in field.choices.items()]
        return forms.Select(attributes, [("", placeholder), *options] if placeholder else options)
    may_be_empty = field.allow_null or getattr(field, "allow_blank", False)
    attributes |= {
        "required": not may_be_empty and not isinstance(field, serializers.ListField),
        "placeholder": placeholder or False,
    }
    if isinstance(field, serializers.IntegerField | serializers.FloatField):
        step = "any" if isinstance(field, serializers.FloatField) else style.get("step")
        limits = {"min": field.min_value, "max": field.max_value, "step": step}
        attributes |= {key: _as_shown(limit) for key, limit in limits.items() if limit is not None}
        return forms.NumberInput(attributes)
    if "rows" in style:
        # No maxlength: the browser would cut a pasted text short in silence. The API refuses it.
        return forms.Textarea(attributes | {"rows": style["rows"]})
    attributes["maxlength"] = getattr(field, "max_length", None) or False
    return forms.TextInput(attributes | {"type": style.get("input_type", "text")})
