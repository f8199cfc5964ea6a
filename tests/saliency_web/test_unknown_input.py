"""Nothing that a request says is ignored: it is used, or refused by name."""

import html
import re
import uuid

import pytest
from django.core.management import call_command

from pipeline.errors import InputError
from tests.support.rooms import NAMES, box
from tests.support.route_fixtures import RouteFixtures, routes

# Mail programs and recruiting sites add parameters to these links.
OPEN_PAGES = ("/join/", "/task/", "/sign-in/", "/invitation/", "/public/", "/healthz")


@pytest.mark.slow
def test_every_address_refuses_what_it_does_not_know_and_takes_the_pages_links(project, tmp_path):
    fixtures, client, wrong, links = RouteFixtures(project, tmp_path), project.api.client, [], set()
    for route, methods in routes():
        if route.startswith(OPEN_PAGES) or route == "/api/v1/schema/":
            continue
        address = fixtures.address(route)
        for method in methods:
            answers = [client.generic(method, f"{address}?colour=red")]
            if method != "GET":
                send = getattr(client, method.lower())
                answers.append(send(address, {"colour": "red"}, format="json"))
                if answers[-1].status_code == 415:
                    answers[-1] = send(address, {"colour": "red"}, format="multipart")
            for answer in answers:
                is_refused = answer.status_code == 400 and b"colour" in answer.content
                if not is_refused and not route.endswith("/weights/"):  # the administrator's
                    wrong.append((method, route, answer.status_code))
        if not route.startswith("/api/"):
            page = client.get(address).content.decode()
            links |= set(re.findall(r'(?:href|src)="(/[^"]*\?[^"]*)"', page))
    assert wrong == []
    by_shape = {re.sub(r"\d+|=[^&]*|/[\w-]+\.\w+", "", link): link for link in sorted(links)}
    assert len(by_shape) > 5
    for link in by_shape.values():
        assert client.get(html.unescape(link)).status_code != 400, link


def test_a_read_only_field_may_come_back_unchanged_only(project):
    scene = f"scenes/{project.scenes[NAMES[0]]}"
    study = f"marking-studies/{project.study('marking', open_places=3)[0]}"
    for address, changes in (
        (scene, {"height": 1, "width": 1}),
        (study, {"open_link": None}),
        (project.at, {"is_demo": True, "created": "2020-01-01T00:00:00Z"}),
    ):
        stored = project.api.get(address)
        assert project.api.patch(address, **stored) == stored
        assert project.api.patch(address, 400, **stored | changes).keys() == changes.keys()
    assert "group" not in project.api.patch(scene, 400, width=1, group="Kitchen")
    assert project.api.get(scene)["group"] != "Kitchen"
    assert "id" in project.api.post("projects", 400, name="Copy", id=project.id)
    (member,) = project.api.get(f"{project.at}/members")
    assert project.api.post(f"{project.at}/members", **member) == member


def test_fields_are_refused_by_name_at_any_depth(project):
    api = project.api
    assert "run_ids" in api.post(f"{project.at}/marking-studies", 400, name="A", run_ids=[1])
    assert api.get(f"{project.at}/marking-studies") == []
    refusal = api.post(f"{project.at}/runs", 400, methods=["ft"], training={"fold": 3})
    assert "folds" in refusal["training"]["fold"][0]
    refusal = api.post(f"{project.upload(project.folder)}/import", 400, sets={"a": {"scale": 1}})
    assert "scale" in refusal["sets"]["a"]
    _, (person, *_) = project.study("marking")
    edited = box(1, 1, 50, 50) | {"edits": [box(2, 2, 9, 9) | {"erase": True, "colour": "red"}]}
    assert "'colour'" in person.mark(person.scenes[0], edited, status=400)["regions"][0]


def test_a_parameter_of_another_address_or_a_repeated_one_is_refused(project):
    api = project.api
    assert "training" in api.get(f"{project.at}/leaderboard", 400, training="folds")
    assert "training" in api.get(f"{project.at}/reports/ranking", 400, training="folds")
    assert "sort" in api.get(f"{project.at}/leaderboard", 400, sort=["auc", "mae"])
    api.get(f"{project.at}/reports/papers", training="folds")
    assert "“training”" in api.page(f"/{project.at}/", status=400, training="folds")
    pasted = api.page(f"/{project.at}/", status=400, sort="mae", utm_source="chat", utm_id="1")
    assert f'href="/{project.at}/?sort=mae"' in pasted
    assert "“page”" in api.page(f"/{project.at}/scenes/", status=400, page="last")


def test_participants_links_take_any_parameter_and_their_kept_answers_are_stored(project):
    _, (person, *_) = project.study("marking")
    person.api.page(f"/task/{person.token}/", utm_source="mail")
    # As the task page of 0.2.0 keeps it in the browser.
    kept = {"item": str(person.scenes[0]), "edition": "1", "seconds": 4.2, "key": uuid.uuid4().hex}
    person.api.post(f"{person.at}/markings", 201, regions=[box(1, 1, 50, 50)], **kept)


def test_an_option_that_does_not_apply_is_refused_by_name(project):
    api, runs = project.api, f"{project.at}/runs"
    (run,) = project.run("ft")
    project.study("rating", run_ids=[run], share=0.3)  # the default, so it asks for nothing
    truth = api.get(f"scenes/{project.scenes[NAMES[0]]}/truths")[0]["id"]
    assert "share" in api.post(
        f"{project.at}/rating-studies", 400, name="A", run_ids=[run], share=0.5
    )
    for name, training in (("share", {"share": 0.5}), ("folds", {"scheme": "split", "folds": 3})):
        assert name in api.post(runs, 400, methods=["fusion-rc"], training=training)["training"]
    refusal = api.post(
        runs, 400, methods=["ft"], parameters={"volumetric": {"removes": "non-furniture"}}
    )
    assert "volumetric, which is not chosen" in refusal["detail"]
    assert "rule" in api.get(f"runs/{run}/files", 400, rule="equal-area")
    assert "share" in api.get(f"runs/{run}/files", 400, content="summaries", share=0.5)
    assert "at_least" in api.get(f"truths/{truth}/mask", 400, at_least=2)
    fixations = f"{project.upload(project.folder / 'gt', 'fixations')}/fixations"
    assert "box_top" in api.post(fixations, 400, screen={"box_top": 0})["screen"]
    assert "name" in api.post(f"{fixations}/accept", 400, study=1, name="Other")


def test_downloads_take_only_their_own_part_of_a_pages_query(project):
    (run,) = project.run("ft")
    explored = {"order": "best", "run": run, "scenes": project.scenes[NAMES[0]], "sort": "mae"}
    for page, query in (("publish", explored), ("papers", {"sort": "mae", "truth": "imported"})):
        shown = project.api.page(f"/{project.at}/{page}/", **query)
        links = re.findall(r'(?:href|src)="(/api/v1/[^"]*/reports/[^"]*)"', shown)
        by_report = {link.split("/")[6]: html.unescape(link) for link in links}
        assert by_report
        for link in by_report.values():
            assert ("sort=mae" in link) == (page == "publish")
            project.api.get(
                re.sub(r"[\w-]+\.\w+(?=\?)|&v=\w+", "", link)
            )  # as data: charts are slow


@pytest.mark.parametrize(
    "arguments",
    [
        "benchmark --run ft",
        "truth --everything",
        "coco --provisional",
        "votes --pictures",
        "sureal --everything",
        "truth-summaries --share 0.5",
        "maps --share 0",
        "summaries --study Pilot",
    ],
)
def test_export_refuses_an_option_that_does_not_apply(arguments, tmp_path):
    what, option, *_ = arguments.split()
    with pytest.raises(InputError, match=f"{option} does not apply to {what}"):
        call_command("export", *arguments.split(), "--out", tmp_path / "out")
