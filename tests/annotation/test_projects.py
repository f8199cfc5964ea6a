from annotation.models import Project
from tests.support.client import Api
from tests.support.rooms import NAMES


def test_a_member_can_be_added_changed_and_removed(lab):
    other = Api("other")
    member = lab.api.post(f"{lab.at}/members", username="other", role="reader")
    other.patch(lab.at, 403, name="Mine")
    lab.api.post(f"{lab.at}/members", username="other", role="researcher")
    assert other.patch(lab.at, name="Ours")["name"] == "Ours"
    lab.api.delete(f"members/{member['id']}")
    assert other.get("projects") == []


def test_the_last_researcher_stays(lab):
    (member,) = lab.api.get(f"{lab.at}/members")
    assert "at least one" in lab.api.delete(f"members/{member['id']}", 400)["detail"]
    lab.api.post(f"{lab.at}/members", 400, username="owner", role="reader")
    assert lab.api.get(f"{lab.at}/members") == [member]


def test_an_unknown_account_is_explained(lab):
    refusal = lab.api.post(f"{lab.at}/members", 400, username="nobody", role="reader")
    assert "invitation" in refusal["detail"]


def test_readers_never_see_participants_links(lab):
    study, people = lab.study("marking")
    link = lab.api.patch(f"marking-studies/{study}", open_places=3)["open_link"]
    reader = Api("reader")
    lab.api.post(f"{lab.at}/members", username="reader", role="reader")
    assert {found["link"] for found in reader.get(f"studies/{study}/participants")} == {None}
    assert people[0].token not in reader.page(f"/marking-studies/{study}/")
    assert link not in reader.page(f"/marking-studies/{study}/")
    assert reader.get(f"marking-studies/{study}")["open_link"] is None
    assert people[0].token in lab.api.page(f"/marking-studies/{study}/")


def test_a_project_without_answers_goes_with_all_that_it_holds(lab):
    lab.study("marking")
    lab.study("rating", run_ids=lab.run("ft"))
    lab.api.delete(f"scenes/{lab.scenes[NAMES[0]]}")
    lab.api.delete(lab.at)
    assert not Project.objects.exists()


def test_peoples_text_stays_text(lab):
    text = '<img src=x onerror="alert(1)">'
    scene = lab.scenes[NAMES[0]]
    study, people = lab.study("marking")
    lab.api.patch(lab.at, name=text, description=text)
    lab.api.patch(f"scenes/{scene}", group=text, scene_type=text)
    lab.api.patch(f"marking-studies/{study}", name=text)
    lab.api.patch(f"participants/{people[0].id}", label=text, exclusion_reason=text)
    for url in ("/", f"/{lab.at}/", f"/scenes/{scene}/", f"/marking-studies/{study}/"):
        page = lab.api.page(url)
        assert "&lt;img src=x" in page
        assert "<img src=x" not in page
