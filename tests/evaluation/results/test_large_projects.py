"""Past a size, pages leave slow statistics to the worker. No score may be stale meanwhile."""

import re

import numpy as np
import pytest

from annotation.core import revisions
from annotation.models import Project
from evaluation.models import Memo, Score
from evaluation.receivers import catch_up
from evaluation.results import mask_scores, stored_results
from evaluation.results import statistics_cache as cache
from tests.support.client import ParticipantClient, finish_jobs
from tests.support.definitions import mean_figures
from tests.support.rooms import NAMES, box


@pytest.fixture(autouse=True)
def every_project_is_large(db, monkeypatch):
    monkeypatch.setattr(cache, "FEW_MAPS", 0)
    monkeypatch.setattr(cache, "PATIENCE_SECONDS", 600)
    monkeypatch.setattr(revisions, "SCENES_PER_PAGE", 2)
    revisions.install_triggers()
    monkeypatch.setattr(mask_scores, "SCENES_PER_SUM", 3)


def forget_what_this_process_has_read():
    for memory in (stored_results._pages, stored_results._results, mask_scores._curve_sums):
        memory.slot.cache_clear()


def shown(project, metric="s"):
    row = project.api.page(f"/{project.at}/").split('data-run="ft"')[1]
    return re.search(
        f'data-metric="{metric}"[^>]*><span class="value">(.*?)<.*?"interval">(.*?)<', row
    ).groups()


def expected(marked, scenes):
    return f"{mean_figures([(marked.maps['ft'][n], marked.masks[n]) for n in scenes])['s']:.3f}"


@pytest.mark.slow
def test_values_come_at_once_and_intervals_when_the_worker_has_them(marked):
    project = marked.project
    finish_jobs()
    Memo.objects.all().delete()
    assert shown(project) == (expected(marked, range(8)), "on its way")
    finish_jobs()
    interval = project.board()["by_name"]["ft"]["s"]
    assert shown(project) == (
        expected(marked, range(8)),
        "{low:.3f} to {high:.3f}".format(**interval),
    )
    assert "on their way" not in project.api.page(f"/{project.at}/")


@pytest.mark.slow
def test_a_new_answer_costs_only_its_own_scene_and_leaves_nothing_stale(marked):
    project = marked.project
    (late,) = map(
        ParticipantClient, project.api.post(f"studies/{marked.study}/participants", count=1)
    )
    project.api.patch(f"marking-studies/{marked.study}", annotators=5)
    finish_jobs()
    project.board(provisional=True)
    scores, pages = (
        set(Score.objects.values_list("id")),
        dict(Memo.objects.values_list("slot", "key")),
    )
    late.mark(marked.scenes[NAMES[0]], box(0, 0, 160, 120))
    late.mark(marked.scenes[NAMES[0]], box(0, 0, 1, 1))
    assert (
        'class="value">0'
        not in project.api.page(f"/{project.at}/").split('data-metric="s"')[1][:40]
    )
    finish_jobs()
    marked.masks[0] = marked.drawn[0].any(axis=0)
    assert shown(project)[0] == expected(marked, [0])
    new = Score.objects.exclude(pk__in=[pk for (pk,) in scores])
    assert set(new.values_list("scene", flat=True)) == {marked.scenes[NAMES[0]]}
    changed = [m for m in Memo.objects.all() if " " in m.slot and pages.get(m.slot, m.key) != m.key]
    assert len(changed) == 1


@pytest.mark.slow
def test_curves_summed_in_parts_are_the_mean_of_the_scenes(marked):
    finish_jobs()
    project, rates = marked.project, []
    for grey, mask in zip(marked.maps["ft"], marked.masks, strict=True):
        rates.append(((grey - grey.min()) / np.ptp(grey) * 255 >= 99.999)[mask].mean())
    recall = project.api.get(f"{project.at}/curves")[0]["curves"]["recall"]
    assert recall[100] == pytest.approx(np.mean(rates), abs=1e-3)


@pytest.mark.slow
def test_a_page_that_has_too_much_to_read_says_so_and_fills_in(marked, monkeypatch):
    project = marked.project
    finish_jobs()
    monkeypatch.setattr(cache, "PATIENCE_SECONDS", -1)
    catch_up(Project.objects.get())
    forget_what_this_process_has_read()
    for page in ("", "curves/", "gallery/", "publish/"):
        assert "Computing statistics" in project.api.page(f"/{project.at}/{page}")
    finish_jobs()
    assert shown(project)[0] == expected(marked, range(8))
    assert "Computing statistics" not in project.api.page(f"/{project.at}/curves/")


@pytest.mark.slow
def test_a_score_that_goes_while_it_is_read_has_the_scores_read_again(marked, monkeypatch):
    finish_jobs()
    Memo.objects.all().delete()
    forget_what_this_process_has_read()
    read, scene = mask_scores._stored_curves, marked.scenes[NAMES[0]]

    def read_after_deleting(ids):
        Score.objects.filter(scene=scene).delete()
        return read(ids)

    monkeypatch.setattr(mask_scores, "_stored_curves", read_after_deleting)
    scores = marked.project.api.get(f"{marked.project.at}/leaderboard")["rows"][0]["figures"]
    assert {found["n"] for found in scores.values()} == {7}
