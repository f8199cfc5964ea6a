"""Which scenes a study has, and what a duplicate of it keeps."""

import pytest

from annotation.models import Scene, Stimulus
from tests.support.client import finish_jobs
from tests.support.rooms import NAMES, box
from tests.support.viewers import gaze_study

# What a duplicate does not share with its source.
OWN = {"id", "name", "state", "page", "open_link", "job"}


def scenes_of(project, study):
    return [scene["name"] for scene in project.api.get(f"studies/{study}/scenes")]


def tag(project, name, *tags):
    project.api.patch(f"scenes/{project.scenes[name]}", tags=tags)


def test_a_marking_study_takes_later_matches_unless_its_list_is_fixed(project):
    first, second, third = NAMES[:3]
    tag(project, first, "dim")
    growing, (person,) = project.study("marking", annotators=1, min_votes=1, tag="dim")
    fixed, _ = project.study("marking", tag="dim", takes_later_scenes=False)
    person.mark(project.scenes[second], box(1, 1, 9, 9), status=400)
    tag(project, second, "dim")
    tag(project, first)
    assert scenes_of(project, growing) == [first, second]
    assert scenes_of(project, fixed) == [first]
    person.mark(project.scenes[second], box(1, 1, 9, 9))
    assert "later scenes that match its filter (tag dim)" in project.api.page(
        f"/marking-studies/{growing}/"
    )
    # The number can change while the page is open, so it stands in the part that refreshes.
    _, live = project.api.page(f"/marking-studies/{fixed}/").split('id="study" class="live"')
    assert "a fixed list of 1 scene (tag dim)" in live

    project.api.patch(f"marking-studies/{growing}", takes_later_scenes=False)
    tag(project, third, "dim")
    assert scenes_of(project, growing) == [first, second]
    project.api.patch(f"marking-studies/{fixed}", takes_later_scenes=True)
    assert scenes_of(project, fixed) == [first, second, third]


def test_a_study_of_all_scenes_can_stop_taking_later_ones(project):
    study, (person,) = project.study("marking", annotators=1, min_votes=1)
    person.mark(project.scenes[NAMES[0]], box(1, 1, 9, 9))
    project.api.patch(f"marking-studies/{study}", takes_later_scenes=False)
    later = Scene.objects.get(pk=project.scenes[NAMES[0]])
    later.pk, later.name = None, "later"
    later.save()
    assert scenes_of(project, study) == list(NAMES[:3])
    person.mark(later.pk, box(1, 1, 9, 9), status=400)
    person.mark(project.scenes[NAMES[1]], box(1, 1, 9, 9))


def test_ticked_and_sampled_scenes_are_a_fixed_list(project):
    studies = f"{project.at}/marking-studies"
    for chosen in ({"sample": 2}, {"scene_ids": list(project.scenes.values())[:2]}):
        study = project.api.post(studies, name="Pilot", **chosen)
        assert not study["takes_later_scenes"]
        listed = project.api.get(f"{project.at}/scenes", **chosen)
        assert scenes_of(project, study["id"]) == [scene["name"] for scene in listed]
        project.api.patch(f"marking-studies/{study['id']}", 400, takes_later_scenes=True)
        project.api.post(studies, 400, name="Pilot", takes_later_scenes=True, **chosen)
    refused = project.api.post(studies, 400, name="None", search="no such words")
    assert "No scene matches the filter" in refused["detail"]


@pytest.mark.parametrize("kind", ["marking", "pointer", "rating"])
def test_a_duplicate_has_the_settings_but_no_people_and_may_have_other_scenes(project, kind):
    settings = {
        "marking": lambda: {"annotators": 3, "question": "defines"},
        "pointer": lambda: {"viewers": 3, "viewing_seconds": 2.5},
        "rating": lambda: {
            "viewers": 3, "run_ids": project.run("ft"), "rule": "equal-area", "share": 0.125,
        },
    }[kind]()  # fmt: skip
    pilot, people = project.study(kind, sample=1, consent="May we?", **settings)
    source = project.api.get(f"{kind}-studies/{pilot}")
    same = project.api.post(f"studies/{pilot}/duplicate", name="Again")
    real = project.api.post(f"studies/{pilot}/duplicate", name="Real", scenes="filter")
    finish_jobs()
    assert {name for name in source if same[name] != source[name]} <= OWN
    changed = {name for name in source if real[name] != source[name]}
    assert changed <= OWN | {"scene_filter", "takes_later_scenes"}
    assert (same["state"], real["state"]) == ("draft", "draft")
    assert len(scenes_of(project, pilot)) == 1
    assert scenes_of(project, same["id"]) == scenes_of(project, pilot)
    assert scenes_of(project, real["id"]) == list(NAMES[:3])
    theirs = project.api.get(f"studies/{same['id']}/participants")
    assert len(theirs) == 3
    assert not {person.id for person in people} & {person["id"] for person in theirs}
    assert "Duplicate Real" in project.api.page(real["page"])
    project.api.post(f"studies/{pilot}/duplicate", 400, name="A", scenes="same", sample=1)
    if kind == "rating":
        summaries = Stimulus.objects.filter(role="summary")
        assert {each.rule for each in summaries} == {"equal areas of 12.5%"}
        project.api.delete(f"runs/{settings['run_ids'][0]}")
        refused = project.api.post(f"studies/{pilot}/duplicate", 400, name="A", sample=2)
        assert "The run ft is gone" in refused["detail"]


def test_a_draft_that_needs_more_people_gets_their_links(project):
    pilot, _ = project.study("marking", annotators=2)
    real = project.api.post(f"studies/{pilot}/duplicate", name="Real")["id"]

    def links_after(study, **changes):
        project.api.patch(f"marking-studies/{study}", **changes)
        return len(project.api.get(f"studies/{study}/participants"))

    assert links_after(real, annotators=4) == 4
    assert links_after(real, annotators=3) == 4  # a link may have been sent already
    assert links_after(real, annotators=5, open_places=9) == 4
    assert links_after(real, open_places=0) == 5
    # Three scenes times five answers, at two scenes a person.
    assert links_after(real, scenes_per_person=2, state="open") == 8
    assert links_after(pilot, annotators=4) == 2


def test_a_duplicate_of_a_gaze_study_waits_for_its_own_fixations(project):
    gaze_study(project)
    (source,) = project.api.get(f"{project.at}/gaze-studies")
    project.api.patch(f"gaze-studies/{source['id']}", depth_levels=3)
    copy = project.api.post(f"studies/{source['id']}/duplicate", name="Second group")
    assert (copy["depth_levels"], scenes_of(project, copy["id"])) == (3, [])
    project.api.page(copy["page"])
    project.api.post(f"studies/{source['id']}/duplicate", 400, name="A", sample=1)
