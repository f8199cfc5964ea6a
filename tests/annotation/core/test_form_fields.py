"""The inputs that pages render from the API's serializers."""

import re
from html.parser import HTMLParser

import pytest
from django.template import Context, Template
from drf_spectacular.generators import SchemaGenerator
from rest_framework import serializers

from tests.support.rooms import NAMES, box
from tests.support.route_fixtures import RouteFixtures, routes, starred

# An input's attribute, and the same limit in the OpenAPI schema.
LIMITS = {"min": "minimum", "max": "maximum", "maxlength": "maxLength"}


class Inputs(HTMLParser):
    """A page's named inputs, each as its attributes with its form's `api` and its `options`."""

    def __init__(self, page):
        super().__init__()
        self.found, self.api = [], None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "form":
            self.api = attributes.get("data-api")
        elif tag in ("input", "select", "textarea"):
            self.found.append(attributes | {"tag": tag, "api": self.api, "options": []})
        elif tag == "option":
            self.found[-1]["options"].append(attributes.get("value"))

    def by_name(self):
        return {field["name"]: field for field in self.found if "name" in field}


def documented(schema, api, name):
    """What the OpenAPI schema says of a field that a form sends."""

    def resolved(node):
        node = node | (node.get("allOf") or node.get("oneOf") or [{}])[0]
        return node | schema["components"]["schemas"].get(node.get("$ref", "").split("/")[-1], {})

    method, address = api.split()
    (operations,) = (
        operations
        for path, operations in schema["paths"].items()
        if re.fullmatch(starred(path).replace("*", "[^/]+"), address)
    )
    node = operations[method.lower()]["requestBody"]["content"]["application/json"]["schema"]
    for step in name.split("/"):
        node = resolved(node)
        node = node.get("properties", {}).get(step) or node["additionalProperties"]
    return resolved(node)


@pytest.mark.slow
def test_the_limits_and_choices_on_every_page_are_those_of_the_api(project, tmp_path):
    fixtures, compared, wrong = RouteFixtures(project, tmp_path), set(), []
    schema = SchemaGenerator().get_schema(public=True)
    for route, _ in routes():
        if route.startswith(("/api/", "/sign-in/")) or "*.*" in route:
            continue
        page = project.api.client.get(fixtures.address(route)).content.decode()
        for field in Inputs(page).found:
            name, kind = field.get("name", ""), field.get("type", field["tag"])
            is_typed = name and kind in ("number", "text", "input", "select")
            # The science checks these two itself, so the schema has no limits for them.
            is_checked_later = name.startswith("parameters/") or name.endswith("depth_scale")
            if not (field["api"] and is_typed) or is_checked_later:
                continue
            known = documented(schema, field["api"], name)
            for ours, theirs in LIMITS.items() if kind != "select" else ():
                if (float(field[ours]) if ours in field else None) != known.get(theirs):
                    wrong.append((route, name, ours))
            # One question about depth offers only the direction that is not yet assumed.
            is_whole_list = "enum" in known and name != "near"
            if is_whole_list and list(filter(None, field["options"])) != known["enum"]:
                wrong.append((route, name, "options"))
            compared.add(name)
    assert wrong == []
    assert compared >= {"max_regions", "consensus", "viewing_seconds", "training/folds", "role"}


@pytest.mark.slow
def test_a_study_shows_its_settings_and_disables_those_that_answers_lock(project):
    study, (person, *_) = project.study("marking", max_regions=7, consent="<b>Agree</b>")
    address = project.api.get(f"marking-studies/{study}")["page"]

    def disabled():
        inputs = Inputs(project.api.page(address)).by_name()
        assert inputs["max_regions"]["value"] == "7"
        return {name for name, field in inputs.items() if "disabled" in field}

    assert "&lt;b&gt;Agree&lt;/b&gt;</textarea>" in project.api.page(address)
    assert disabled() == set()
    project.api.patch(f"marking-studies/{study}", consent="")
    person.mark(project.scenes[NAMES[0]], box(1, 1, 50, 50))
    assert disabled() == {
        "question", "max_regions", "shows_depth", "allows_selection", "consent", "instructions",
        "has_practice", "own_question", "asks_age", "asks_gender", "asks_vision", "questionnaire",
        "language",
    }  # fmt: skip


class Inner(serializers.Serializer):
    seconds = serializers.FloatField(default=6.0)


class Example(serializers.Serializer):
    inner = Inner(required=False)
    cleared = serializers.IntegerField(allow_null=True, required=False)
    omitted = serializers.IntegerField(allow_null=True, default=None)


@pytest.mark.parametrize(
    ("instance", "shown"), [(None, "6"), ({"inner": {"seconds": 0.1234567891}}, "0.1234567891")]
)
def test_a_nested_field_shows_its_exact_value_or_its_default(instance, shown):
    tag = Template('{% fields form "inner/seconds" "cleared" "omitted" %}')
    inputs = Inputs(tag.render(Context({"form": Example(instance)}))).by_name()
    assert inputs["inner/seconds"]["value"] == shown
    assert [name for name in inputs if "required" in inputs[name]] == ["inner/seconds"]
    assert [name for name in inputs if "data-nullable" in inputs[name]] == ["cleared"]
