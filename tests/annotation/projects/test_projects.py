import pytest

from annotation.models import Project
from tests.support.client import Api
from tests.support.rooms import NAMES


def test_a_member_can_be_added_changed_and_removed(project):
    other = Api("other")
    member = project.api.post(f"{project.at}/members", username="other", role="reader")
    other.patch(project.at, 403, name="Mine")
    project.api.post(f"{project.at}/members", username="other", role="researcher")
    assert other.patch(project.at, name="Ours")["name"] == "Ours"
    project.api.delete(f"members/{member['id']}")
    assert other.get("projects") == []


def test_the_last_researcher_stays(project):
    (member,) = project.api.get(f"{project.at}/members")
    assert "at least one" in project.api.delete(f"members/{member['id']}", 400)["detail"]
    project.api.post(f"{project.at}/members", 400, username="owner", role="reader")
    assert project.api.get(f"{project.at}/members") == [member]


def test_an_unknown_account_is_explained(project):
    refusal = project.api.post(f"{project.at}/members", 400, username="nobody", role="reader")
    assert "invitation" in refusal["detail"]


def test_readers_never_see_participants_links(project):
    study, people = project.study("marking")
    link = project.api.patch(f"marking-studies/{study}", open_places=3)["open_link"]
    reader = Api("reader")
    project.api.post(f"{project.at}/members", username="reader", role="reader")
    assert {found["link"] for found in reader.get(f"studies/{study}/participants")} == {None}
    assert people[0].token not in reader.page(f"/marking-studies/{study}/")
    assert link not in reader.page(f"/marking-studies/{study}/")
    assert reader.get(f"marking-studies/{study}")["open_link"] is None
    assert people[0].token in project.api.page(f"/marking-studies/{study}/")


@pytest.mark.slow
def test_a_project_without_answers_goes_with_all_that_it_holds(project):
    project.study("marking")
    project.study("rating", run_ids=project.run("ft"))
    project.api.delete(f"scenes/{project.scenes[NAMES[0]]}")
    project.api.delete(project.at)
    assert not Project.objects.exists()


def test_peoples_text_stays_text(project):
    text = '<img src=x onerror="alert(1)">'
    scene = project.scenes[NAMES[0]]
    study, people = project.study("marking")
    project.api.patch(project.at, name=text, description=text)
    project.api.patch(f"scenes/{scene}", group=text, scene_type=text)
    project.api.patch(f"marking-studies/{study}", name=text)
    project.api.patch(f"participants/{people[0].id}", label=text, exclusion_reason=text)
    for url in ("/", f"/{project.at}/", f"/scenes/{scene}/", f"/marking-studies/{study}/"):
        page = project.api.page(url)
        assert "&lt;img src=x" in page
        assert "<img src=x" not in page
