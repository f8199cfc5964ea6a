"""The rule for which answers count, as the ground truth and the scene's page apply it."""

from annotation.models import Marking, MarkingStudy
from annotation.studies import counting
from annotation.studies.actions import add_participants
from annotation.studies.marking.ground_truth import refresh_truth
from tests.support.client import ParticipantClient, finish_jobs


def test_each_status_is_the_same_in_the_rule_the_ground_truth_and_the_badges(project):
    pk, (excluded,) = project.study("marking", annotators=1, min_votes=1)
    study, scene = MarkingStudy.objects.get(pk=pk), excluded.scenes[0]
    first, second = (
        ParticipantClient({"link": person.get_absolute_url()})
        for person in add_participants(study, 2)
    )
    project.api.patch(f"participants/{excluded.id}", exclusion_reason="Careless")
    excluded.mark(scene)
    first.mark(scene)
    Marking.objects.filter(participant__token=first.token).update(is_outdated=True)
    for person in (first, first, second):
        person.mark(scene)
    project.api.patch(f"marking-studies/{pk}", state="closed")
    second.mark(scene)

    ids = list(Marking.objects.values_list("id", flat=True))
    expected = ["excluded", "outdated", "counted", "repeat", "surplus", "late"]
    assert counting.statuses(study, Marking) == dict(zip(ids, expected, strict=True))
    after_saving = list(study.truths.values_list("marking_ids", "key"))
    refresh_truth(pk)
    assert list(study.truths.values_list("marking_ids", "key")) == after_saving
    assert after_saving[0][0] == [ids[2]]
    finish_jobs()
    page = project.api.page(f"/scenes/{scene}/", truth=pk)
    for badge in ("Excluded", "From before a change", "Repeat: kept", "Surplus: kept", "Late"):
        assert page.count(f">{badge}") == 1
