"""Shared code reaches each kind of study through the registry alone."""

import re
from pathlib import Path

import pytest
from django.template.loader import get_template

from annotation import studies, urls
from annotation.studies import actions
from annotation.studies.kind import all_kinds, kind_of
from tests.support.client import ParticipantClient

# These also work on the rows of an old backup, whose models have fields but no methods.
FIELDS_ONLY = {"erasure.py", "identities.py"}


@pytest.mark.slow
def test_every_kind_can_be_created_shown_changed_and_deleted_through_the_registry(project):
    for name, kind in all_kinds().items():
        fields = {"project_id": project.id, "kind": name, "name": f"A {name} trial"}
        study = kind.model.objects.create(state="open", **fields)
        assert type(kind_of(study)) is kind
        assert kind.routes.items() <= urls.ROUTES.items()
        assert kind.locked_settings.keys() <= {field.name for field in study._meta.fields}
        assert study.name in project.api.page(f"/{project.at}/studies/")
        assert study.name in project.api.page(study.get_absolute_url())
        assert project.api.patch(f"{name}-studies/{study.pk}", name="Main")["name"] == "Main"
        if study.has_links:
            assert get_template(f"studies/{name}/task.html")
            (person,) = actions.add_participants(study, 1)
            visitor = ParticipantClient({"link": person.get_absolute_url()})
            assert f"you were {person.label}" in visitor.api.page(f"/task/{person.token}/")
            assert visitor.task["status"] == ("work" if study.scenes.exists() else "waiting")
            (record,) = project.api.get(f"studies/{study.pk}/monitor")["records"]
            assert record["participant"] == person.pk
        project.api.delete(f"{name}-studies/{study.pk}")
        assert not kind.model.objects.exists()


@pytest.mark.parametrize("name", all_kinds())
def test_shared_code_names_no_kind(name):
    root = Path(studies.__file__).parent
    shared = [f for f in root.rglob("*.py") if f.parent.name not in all_kinds()]
    naming = re.compile(rf"{name.title()}(Study|Kind)|Kind\.{name.upper()}|studies\.{name}\b")
    found = {f.name for f in [*shared, Path(urls.__file__)] if naming.search(f.read_text("utf-8"))}
    assert found <= FIELDS_ONLY
