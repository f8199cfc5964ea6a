"""Which scenes a filter selects, on scenes whose details are written out here."""

import pytest

from annotation.models import Scene
from tests.support.client import ProjectClient

# Dataset, name, split, type, group and tags.
ROWS = [
    ("DES", "1", "test", "kitchen", "room1", ["dim"]),
    ("DES", "2", "train", "kitchen", "room1", ["dim", "Küche"]),
    ("DES", "3", "test", "office", "", []),
    ("DUT", "1", "test", "", "room1", ["dimmer"]),
    ("DUT", "50%", "", "office", "", ["a,b"]),
    ("", "loose", "", "", "", []),
]


def with_scenes(rows, username="owner"):
    project = ProjectClient(username)
    names = "dataset", "name", "split", "scene_type", "group", "tags"
    size = {"project_id": project.id, "width": 4, "height": 3, "rgb": "picture"}
    Scene.objects.bulk_create(Scene(**size, **dict(zip(names, row, strict=False))) for row in rows)
    return project


def listed(project, **query):
    found = Scene.objects.in_bulk(
        [s["id"] for s in project.api.get(f"{project.at}/scenes", **query)]
    )
    return sorted(map(str, found.values()))


def test_a_scene_must_meet_every_condition_by_any_of_its_values(db):
    project = with_scenes(ROWS)
    ids = {str(scene): scene.pk for scene in Scene.objects.all()}
    for query, expected in [
        ({"dataset": "DUT"}, "DUT/1 DUT/50%"),
        ({"dataset": ["DUT", "(none)"]}, "DUT/1 DUT/50% loose"),
        ({"dataset": "DES", "split": "test"}, "DES/1 DES/3"),
        ({"tag": "dim"}, "DES/1 DES/2"),
        ({"tag": ["Küche", "a,b"]}, "DES/2 DUT/50%"),
        ({"tag": "(none)"}, "DES/3 loose"),
        ({"scene_type": "office", "tag": ""}, "DES/3 DUT/50%"),
        ({"search": "KÜCHE"}, "DES/2"),
        ({"search": "%"}, "DUT/50%"),
        ({"search": "room1 des/"}, "DES/1 DES/2"),
        ({"scene_ids": [f"{ids['DES/1']},{ids['DES/2']}", ids["loose"]]}, "DES/1 DES/2 loose"),
        ({"scene_ids": [ids["DES/1"], ids["DES/2"]], "split": "train"}, "DES/2"),
        ({"dataset": "DUT", "sample": 5}, "DUT/1 DUT/50%"),
        ({"dataset": "DUT", "split": "train"}, ""),
    ]:
        assert listed(project, **query) == expected.split(), query
        count = project.api.get(f"{project.at}/scene-count", **query)
        assert (count["selected"], count["total"]) == (len(expected.split()), 6)


def test_a_sample_depends_on_the_seed_and_the_names_but_not_on_ids(db):
    rows = [("DES", str(number)) for number in range(40)]
    first, second = with_scenes(rows), with_scenes(rows[::-1], "other")
    five = listed(first, sample=5)
    assert len(five) == 5
    assert five == listed(second, sample=5) != listed(first, sample=5, sample_seed=1)
    assert set(five) < set(listed(first, sample=6))


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"dataset": "des"}, "has the dataset “des”"),
        ({"tag": ["dim", "bright"]}, "has the tag “bright”"),
        ({"scene_ids": 10**6}, "no scene 1000000"),
        ({"scene_ids": "1,x"}, "scene_ids"),
        ({"sample": 0}, "sample"),
    ],
)
def test_a_filter_that_names_what_the_project_lacks_is_refused(db, query, cause):
    project = with_scenes(ROWS)
    assert cause in str(project.api.get(f"{project.at}/scenes", 400, **query))


def edit(project, query, status=None, **changes):
    return project.api.patch(f"/api/v1/{project.at}/scenes/?{query}", status, **changes)


def test_a_bulk_edit_changes_only_the_named_details_of_the_selected_scenes(db):
    project = with_scenes(ROWS)
    changes = {"scene_type": "Office", "add_tags": "DIM, new", "remove_tags": ["küche"]}
    assert edit(project, "dataset=DES", clear=["split"], count=3, **changes) == {"count": 3}
    details = "dataset", "name", "split", "scene_type", "group", "tags"
    assert list(Scene.objects.order_by("id").values_list(*details)) == [
        ("DES", "1", "", "office", "room1", ["dim", "new"]),
        ("DES", "2", "", "office", "room1", ["dim", "new"]),
        ("DES", "3", "", "office", "", ["dim", "new"]),
        *ROWS[3:],
    ]
    edit(project, "scene_type=office", scene_type="Office")
    assert len(listed(project, scene_type="Office")) == 4


def test_a_bulk_edit_from_a_stale_page_or_with_nothing_to_do_is_refused(db):
    project = with_scenes(ROWS)
    assert "now 2, and not 3" in edit(project, "tag=dim", 400, split="val", count=3)["detail"]
    edit(project, "tag=dim", 400, count=2, add_tags="")
    edit(project, "tag=dim", 400, split="val", clear=["split"])
    edit(project, "tags=dim", 400, split="val")
    assert not Scene.objects.filter(split="val").exists()


def test_scenes_are_set_aside_and_brought_back_in_bulk(db):
    project = with_scenes(ROWS)
    edit(project, "dataset=DUT", is_set_aside=True)
    assert listed(project, search="1") == ["DES/1", "DES/2"]
    assert "Set aside (2)" in project.api.page(f"/{project.at}/scenes/")
    page = project.api.page(f"/{project.at}/scenes/", is_set_aside="true")
    assert ("DUT/1" in page, "DES/1" in page) == (True, False)
    assert edit(project, "is_set_aside=true", is_set_aside=False) == {"count": 2}
    assert len(listed(project)) == 6


def test_scenes_move_to_another_dataset_unless_names_or_groups_would_merge(db):
    project = with_scenes(ROWS)
    assert (
        "names twice: 1" in edit(project, "search=DES/1", 400, dataset="DUT", group="A")["detail"]
    )
    refused = edit(project, "search=DES/2", 400, dataset="dut", split="val")
    assert "merge groups of different datasets: room1" in refused["detail"]
    project.api.patch(f"{project.at}/datasets", 400, dataset="DES", name="DUT")
    assert listed(project, dataset="DES", split=["test", "train"]) == ["DES/1", "DES/2", "DES/3"]
    edit(project, "search=DES/2", dataset="dut", group="room1")
    edit(project, "search=DES/3", clear=["dataset"])
    assert listed(project) == ["3", "DES/1", "DUT/1", "DUT/2", "DUT/50%", "loose"]
