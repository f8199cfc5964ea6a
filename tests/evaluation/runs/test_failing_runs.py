"""Methods that hang or crash, runs that are cancelled, and runs that workers share."""

from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.core.keys import key_of
from annotation.jobs import worker
from annotation.jobs.kinds import kinds_on
from annotation.jobs.progress import JobProgress, run_in_subprocess
from annotation.models import Job, Project, Scene
from annotation.models.jobs import Claim
from evaluation.models import Run, SaliencyMap
from evaluation.receivers import catch_up
from evaluation.runs import actions as runs
from evaluation.runs.configuration import configurations_of
from pipeline.methods.method import Method
from pipeline.methods.model import Model
from pipeline.methods.registry import METHODS
from tests.support import failing_methods
from tests.support.client import finish_jobs
from tests.support.rooms import NAMES, write_rooms


@pytest.fixture
def marked_project(make_project, monkeypatch, tmp_path):
    """A project whose scenes each bring the method `shaky` the given failure, or none."""
    model = tmp_path / "shipped.npz"
    Model({}, {}).save(model)
    shaky = Method(
        "shaky", "", "", "", failing_methods.__name__, has_stages=True, default_model=model
    )
    monkeypatch.setitem(METHODS, "shaky", shaky)

    def make(*marks):
        project, folder = (
            make_project(names=()),
            write_rooms(tmp_path / "rooms", NAMES[: len(marks)]),
        )
        for name, failure in zip(NAMES, marks, strict=False):
            if failure:
                failing_methods.mark(folder / "rgb" / f"{name}.png", failure)
        project.import_folder(folder)
        return project

    return make


@pytest.fixture
def meanwhile(monkeypatch):
    """By number: what happens as that call of a method begins. `calls` counts them."""

    class Plan(dict):
        calls = 0

    def observed(*arguments):
        plan.calls += 1
        plan.get(plan.calls, lambda: None)()
        return run_in_subprocess(*arguments)

    plan = Plan()
    monkeypatch.setattr(runs, "run_in_subprocess", observed)
    monkeypatch.setattr("annotation.jobs.progress.SECONDS_BETWEEN_REPORTS", 0)
    return plan


def absences(project, run):
    return [found["absence"] for found in project.api.get(f"runs/{run}/maps")]


def start(project, method):
    (run,) = project.api.post(f"{project.at}/runs", methods=[method])
    return run["id"], run["job"]["id"]


@pytest.mark.slow
def test_a_crash_or_hang_fails_its_scene_alone_and_the_page_says_why(
    marked_project, meanwhile, settings
):
    project = marked_project("crash", "raise", None, "spin", None)
    meanwhile[4] = lambda: setattr(settings, "METHOD_SECONDS", 0.5)
    meanwhile[5] = lambda: setattr(settings, "METHOD_SECONDS", 60)
    shaky, ft = project.run("shaky", "ft")
    causes = [
        "failed: its process crashed (Segmentation fault)",
        "failed: ZeroDivisionError: division by zero",
        "",
        "failed: it was stopped at the time limit of 0.5 seconds",
        "",
    ]
    assert absences(project, shaky) == causes
    assert absences(project, ft) == [""] * 5
    page = project.api.page(f"/runs/{shaky}/")
    assert all(cause.removeprefix("failed: ") in page for cause in causes)
    assert project.board()["by_name"]["shaky"]["auc"]["n"] == 2


def test_trying_again_takes_only_the_scenes_that_failed(marked_project, meanwhile):
    project = marked_project(None, "raise", None)
    (run,) = project.run("shaky")
    project.api.post(f"runs/{run}/retry")
    finish_jobs()
    assert meanwhile.calls == 4


@pytest.mark.slow
def test_a_method_that_keeps_crashing_stops_its_run_until_it_is_resumed(
    marked_project, monkeypatch
):
    monkeypatch.setattr(runs, "MOST_CRASHES_IN_A_ROW", 2)
    project = marked_project("exit", "exit", None)
    (run,) = project.run("shaky")
    assert "2 scenes in a row: its process ended with exit code 3" in project.api.page(
        f"/{project.at}/"
    )
    assert absences(project, run)[2] == "has no map yet"
    project.api.post(f"runs/{run}/resume")
    finish_jobs()
    assert absences(project, run)[2] == ""
    assert not Job.objects.filter(state="failed").exists()


def test_a_crash_in_training_fails_that_run_and_names_the_scene(marked_project):
    project = marked_project(None, None, "crash", None)
    (run,) = project.run("shaky", training={"folds": 2})
    job = project.api.get(f"runs/{run}")["job"]
    assert job["state"] == "failed"
    assert f"{NAMES[2]}: its process crashed" in job["message"]


@pytest.mark.slow
def test_stages_that_hang_hold_up_no_answer_and_end_at_the_limit(
    marked_project, settings, monkeypatch
):
    def work_on_the_quick_queue(_):
        """As that queue's thread does while the stages wait for their child process."""
        on_queue = Job.objects.filter(kind__in=kinds_on("quick"))
        assert not on_queue.filter(state="running").exists()
        for job in on_queue.filter(state="queued"):
            worker.perform(job.pk)

    monkeypatch.setattr(JobProgress, "wait", work_on_the_quick_queue)
    project = marked_project("sleep")
    scene, (_, people) = (
        project.scenes[NAMES[0]],
        project.study("marking", annotators=1, min_votes=1),
    )
    run, _ = start(project, "shaky")
    settings.METHOD_SECONDS = 1
    stages = project.api.post(f"runs/{run}/scenes/{scene}/stages")
    people[0].mark(scene)
    worker.perform(stages["id"])
    assert Scene.objects.get().truths.exclude(study=None).get().mask
    assert "time limit of 1 seconds" in Scene.objects.get().findings.get().error


@pytest.mark.slow
def test_a_cancelled_run_keeps_its_maps_and_stays_stopped_until_it_is_resumed(
    project, meanwhile, tmp_path
):
    run, _ = start(project, "ft")
    meanwhile[2] = lambda: project.api.post(f"runs/{run}/cancel")
    finish_jobs()
    made = SaliencyMap.objects.count()
    assert made in (1, 2)
    catch_up(Project.objects.get())
    project.import_folder(write_rooms(tmp_path / "more", NAMES[3:5]))
    assert SaliencyMap.objects.count() == made
    assert f"Cancelled, {5 - made} to make" in project.api.page(f"/{project.at}/runs/")
    calls = meanwhile.calls
    project.api.post(f"runs/{run}/resume", 202)
    assert project.board()["by_name"]["ft"]["auc"]["n"] == 5
    assert meanwhile.calls == calls + 5 - made
    assert "already ended" in project.api.post(f"runs/{run}/cancel", 400)["detail"]


def test_cancelling_ends_a_method_that_hangs(marked_project, meanwhile):
    project = marked_project("sleep")
    run, _ = start(project, "shaky")
    meanwhile[1] = lambda: project.api.post(f"runs/{run}/cancel")
    finish_jobs()
    assert absences(project, run) == ["has no map yet"]
    assert not Claim.objects.exists()


def claim_for_another(name):
    (configuration,) = configurations_of(Run.objects.get())
    key = key_of(Scene.objects.get(name=name).pk, configuration.key)
    Claim.objects.create(key=key, worker="another", heartbeat=timezone.now())


def test_a_scene_that_another_worker_holds_is_passed_by_until_its_claim_runs_out(
    project, meanwhile
):
    start(project, "ft")
    claim_for_another(NAMES[0])
    long_ago = timezone.now() - timedelta(minutes=1)
    meanwhile[2] = lambda: Claim.objects.filter(worker="another").update(heartbeat=long_ago)
    finish_jobs()
    order = SaliencyMap.objects.order_by("id").values_list("scene__name", flat=True)
    assert list(order) == [NAMES[1], NAMES[2], NAMES[0]]
    assert not Claim.objects.exists()


def test_an_idle_worker_helps_with_the_free_scenes_and_leaves_failures_alone(
    marked_project, monkeypatch
):
    project = marked_project(None, None, "raise", None)
    run, job = start(project, "shaky")
    Job.objects.filter(pk=job).update(state="running", worker="another", heartbeat=timezone.now())
    claim_for_another(NAMES[0])
    monkeypatch.setattr(worker, "_helped", set())
    assert worker.jobs_to_help_with(["run"]).get().pk == job
    worker.perform(job)
    assert absences(project, run) == ["has no map yet", "", "has no map yet", ""]
    assert not worker.jobs_to_help_with(["run"])


def test_a_runs_page_shows_its_maps_a_page_at_a_time(project, monkeypatch):
    monkeypatch.setattr("evaluation.runs.views.MAPS_PER_PAGE", 2)
    (run,) = project.run("ft")
    pages = [project.api.page(f"/runs/{run}/", page=number) for number in (1, 2)]
    assert [page.count("<figure>") for page in pages] == [2, 1]
    assert all("3 maps" in page for page in pages)
