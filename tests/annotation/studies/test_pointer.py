import uuid

import pytest

from annotation.models import PointerStudy, Showing, Viewing
from annotation.studies.counting import counted_ids
from tests.support.client import ParticipantClient
from tests.support.rooms import NAMES, read_picture
from tests.support.viewers import look, pointer_study


def coverage(project, study):
    return project.api.get(f"studies/{study}/monitor")["coverage"]


def newcomer(project, study):
    return ParticipantClient(project.api.post(f"studies/{study}/participants")[0])


def test_the_defaults_are_the_papers(project):
    study, people = project.study("pointer")
    assert (len(people), project.api.get(f"pointer-studies/{study}")["viewing_seconds"]) == (8, 6)


def test_a_path_is_stored_once_with_its_dwell_points(project):
    study, (person,) = project.study("pointer", viewers=1)
    answer = {"key": uuid.uuid4(), "item": person.scenes[0], "seconds": 6.004}
    answer["path"] = [[0, 80, 60], [400, 10.5, 20], [900], [2000, 150, 100]]
    person.api.call("post", f"{person.at}/viewings", answer, 201)
    person.api.call("post", f"{person.at}/viewings", answer, 200)
    (stored,) = project.api.get(f"pointer-studies/{study}/viewings")
    assert stored["points"] == [[10.5, 20, 400, 500], [150, 100, 2000, 4000]]
    assert (stored["path"], coverage(project, study)) == (answer["path"], [2, 1])
    assert (
        "first answer"
        in project.api.patch(f"pointer-studies/{study}", 400, viewing_seconds=3)["detail"]
    )
    project.api.patch(f"pointer-studies/{study}", depth_levels=4)
    project.api.delete(f"pointer-studies/{study}", 400)


@pytest.mark.parametrize("ending", [None, {"is_interrupted": True}, {"seconds": 40}])
def test_a_broken_look_is_not_given_again_and_someone_else_gets_the_scene(project, ending):
    study, (person,) = project.study("pointer", viewers=1)
    broken, *rest = person.scenes
    if ending:
        look(person, broken, (5, 5), **ending)
    else:
        person.api.post(f"{person.at}/showings", key=uuid.uuid4(), item=broken)
    assert person.scenes == rest
    for scene in rest:
        look(person, scene, (5, 5))
    assert (person.task["status"], coverage(project, study)) == ("finished", [1, 2])
    assert newcomer(project, study).scenes == [broken]


def test_a_scene_seen_in_two_browsers_does_not_count_and_is_flagged(project):
    study, (person,) = project.study("pointer", viewers=1)
    scene = person.scenes[0]
    look(person, scene, (5, 5))
    look(person, scene, (9, 9))
    found = project.api.get(f"studies/{study}/monitor")
    assert found["coverage"] == [3, 0]
    assert found["records"][0]["flags"] == ["Saw a scene twice, which does not count (1 of 1)."]


def test_only_the_first_viewers_count_until_one_is_excluded_or_erased(project):
    study, (first,) = pointer_study(project, viewers=1)
    scene, second = project.scenes[NAMES[0]], newcomer(project, study)
    look(second, scene, (5, 5))

    def counted():
        viewings = counted_ids(PointerStudy.objects.get(pk=study))[scene]
        return [Viewing.objects.get(pk=pk).participant_id for pk in viewings]

    assert counted() == [first.id]
    project.api.patch(f"participants/{first.id}", exclusion_reason="asleep")
    assert counted() == [second.id]
    project.api.delete(f"participants/{first.id}")
    assert (Viewing.objects.count(), Showing.objects.count()) == (1, 1)


def test_it_shows_only_its_own_scenes_and_only_after_consent(project):
    chosen, other, _ = project.scenes.values()
    project.api.post(f"scenes/{chosen}/position", position="left")
    _, (person,) = project.study(
        "pointer", viewers=1, tag="left", consent="May we?", has_practice=True
    )
    look(person, chosen, (5, 5), status=400)
    practice, item = person.api.post(person.at, agrees=True)["items"]
    for shown in (practice, item):
        assert read_picture(person.api.get(shown["blurred"])).std(axis=(0, 1)).min() > 0
    person.api.get(f"{person.at}/scenes/{other}/blurred", 404)
    look(person, other, (5, 5), status=400)
    answer = {"key": uuid.uuid4(), "item": chosen, "path": [[1, 160, 5]]}
    assert (
        "leaves the 160x120"
        in person.api.call("post", f"{person.at}/viewings", answer, 400)["detail"]
    )
    project.api.post(f"{project.at}/pointer-studies", 400, name="none", tag="right")
