"""The expected values are those of the ORM's own queries."""

from datetime import timedelta

from django.utils import timezone

from annotation.models import Job, Participant, Scene
from annotation.studies.task import prepared


def test_rows_are_those_of_the_same_filter_whatever_the_values(make_project):
    columns = ["id", "name", "depth_settings", "intrinsics", "median_depth_m"]
    for project in (make_project(), make_project(username="other")):
        for least in (0, 1000):
            lookups = {"project": project.id, "project__is_demo": False, "width__gt": least}
            expected = Scene.objects.filter(**lookups).order_by("pk").values_list(*columns)
            assert len(expected) == (0 if least else 3)
            assert list(map(tuple, prepared.rows(Scene, columns, **lookups))) == list(expected)


def test_an_object_comes_whole_and_is_found_by_its_json(project):
    job = Job.objects.get()
    found = prepared.get(Job, arguments=job.arguments)
    for field in Job._meta.concrete_fields:
        assert getattr(found, field.attname) == getattr(job, field.attname)
    assert prepared.find(Job, arguments={}) is None


def test_an_update_changes_only_its_matches(project):
    _, people = project.study("marking", annotators=2)
    later = timezone.now() + timedelta(hours=1)
    assert prepared.update(Participant, {"pk": people[1].id}, held=[7], held_until=later) == 1
    assert list(Participant.objects.values_list("held", "held_until")) == [([], None), ([7], later)]
    assert prepared.find(Participant, without=["held"], held_until__gt=timezone.now()).held == [7]
