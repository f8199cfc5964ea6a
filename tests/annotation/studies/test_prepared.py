"""The expected values are those of the ORM's own queries."""

import re
from datetime import timedelta
from pathlib import Path

from django.utils import timezone

from annotation.models import Job, Marking, MarkingStudy, Participant, Scene
from annotation.studies import counting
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


def test_the_save_paths_annotated_rows_are_the_orms(project):
    pk, people = project.study("marking", annotators=2)
    study, scene = MarkingStudy.objects.get(pk=pk), people[0].scenes[0]
    for person in people:
        person.mark(scene)
    project.api.patch(f"participants/{people[0].id}", exclusion_reason="Careless")
    answers = counting.with_reasons(study.answers(Marking))
    found = prepared.rows(prepared.Subset(Marking, pk, answers.all), counting.COLUMNS, scene=scene)
    assert list(map(tuple, found)) == list(answers.values_list(*counting.COLUMNS))
    assert [row[counting.COLUMNS.index("reason")] for row in found] == ["excluded", ""]


def test_the_cache_is_bounded(project):
    for number in range(prepared.CACHED_STATEMENTS + 5):
        assert len(prepared.rows(prepared.Subset(Scene, number, Scene.objects.all), ["id"])) == 3
    assert prepared._cache.statement.cache_info().currsize == prepared.CACHED_STATEMENTS


def test_only_the_modules_that_save_answers_use_it():
    root = Path(prepared.__file__).parents[3]
    files = (
        f
        for app in ("annotation", "evaluation", "saliency_web")
        for f in (root / app).rglob("*.py")
    )
    importing = re.compile(r"^\s*(from|import) .*\bprepared\b", re.M)
    assert {f.name for f in files if importing.search(f.read_text("utf-8"))} == {"answers.py"}
