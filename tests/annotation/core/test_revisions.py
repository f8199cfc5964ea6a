"""Every way of writing a row changes its revision, and nothing else does."""

import pytest
from django.db import connection, transaction

from annotation.core import revisions
from annotation.models import GroundTruth, Project, Scene
from saliency_web.server.startup import prepare_site
from saliency_web.services.checks import require_running_site


def scene_in(project, name="a", **fields):
    return Scene(project=project, name=name, width=1, height=1, **fields)


@pytest.fixture
def own(db):
    project = Project.objects.create(name="Own")
    scene_in(project).save()
    return project


def run_sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)


WRITES = {
    "save": lambda own: scene_in(own, "b").save(),
    "insert or ignore": lambda own: Scene.objects.bulk_create(
        [scene_in(own, "a"), scene_in(own, "b")], ignore_conflicts=True
    ),
    "update": lambda own: own.scenes.update(group="hall"),
    "move away": lambda own: own.scenes.update(project=Project.objects.create(name="Other")),
    "delete": lambda own: own.scenes.all().delete(),
    "plain SQL": lambda own: run_sql("UPDATE annotation_scene SET split = 'test'"),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_each_kind_of_write_changes_the_revision(own, write):
    before = revisions.scenes_revision(own)
    assert revisions.scenes_revision(own) == before
    write(own)
    assert revisions.scenes_revision(own) != before


def test_a_result_is_kept_until_the_projects_own_scenes_change(own):
    calls = []

    @revisions.until_scenes_change
    def names(project):
        calls.append(project)
        return [scene.name for scene in project.scenes.all()]

    assert names(own) == ["a"]
    scene_in(Project.objects.create(name="Other")).save()
    assert (names(own), len(calls)) == (["a"], 1)
    with transaction.atomic():
        scene_in(own, "undone").save()
        assert names(own) == ["a", "undone"]
        transaction.set_rollback(True)
    scene_in(own, "b").save()
    assert names(own) == ["a", "b"]


def test_a_mask_changes_only_its_own_page_of_scenes(own):
    first = own.scenes.get()
    later = scene_in(own, "b", pk=first.pk + revisions.SCENES_PER_PAGE)
    later.save()
    GroundTruth.objects.bulk_create([GroundTruth(scene=first), GroundTruth(scene=later)])
    before = revisions.page_revisions(own.pk, [GroundTruth])
    later.truths.update(mask="another")
    after = revisions.page_revisions(own.pk, [GroundTruth])
    assert [before[page] == after[page] for page in sorted(after)] == [True, False]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("start", [prepare_site, require_running_site])
def test_a_database_without_triggers_gets_them_before_it_is_used(own, start):
    revisions.drop_triggers_before_reversal("default", [("a migration", True)])
    before = revisions.scenes_revision(own)
    own.scenes.update(group="unnoticed")
    assert revisions.scenes_revision(own) == before
    start()
    own.scenes.update(group="noticed")
    assert revisions.scenes_revision(own) != before
