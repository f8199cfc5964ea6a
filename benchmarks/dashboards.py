"""Times the dashboards at 10,000 scenes x 20 methods: python -m benchmarks.dashboards

Pages are fetched over HTTP from the real site, beside its workers. No peer has such pages.
"""

import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import django

from benchmarks.serving import site, use_data_folder
from benchmarks.signing_in import signed_in_opener

SCENES, FEW_SCENES, ANSWERS, REPEATS = 10_000, 200, 5, 7
MOST_SECONDS = 0.5
PAGES = {"leaderboard": "", "curves": "curves/", "explorer": "gallery/?order=worst&page=3"}
ROW = "{:<12} {:>14} {:>20} {:>22}"


def main() -> int:
    with tempfile.TemporaryDirectory() as data:
        use_data_folder(Path(data))
        django.setup()
        from benchmarks.large_project import make_pool, make_project
        from saliency_web.server.startup import prepare_site

        prepare_site()
        print(f"Writing {SCENES:,} scenes x 20 methods, about 2.5 GB", file=sys.stderr)
        pool = make_pool()
        projects = [
            make_project(pool, count, ANSWERS * len(PAGES)) for count in (FEW_SCENES, SCENES)
        ]
        with site() as link:
            return measure(link, *projects)


def measure(link: str, small: Any, large: Any) -> int:
    browser = signed_in_opener(link)

    def fetch(page: str, project: Any = large) -> str:
        address = f"{link.split('/sign-in/')[0]}/projects/{project.pk}/{PAGES[page]}"
        return browser.open(address).read().decode()

    def wait_until_idle(project: Any) -> None:
        for page in PAGES:
            fetch(page, project)
        _wait(lambda: _is_idle(project))

    started = time.perf_counter()
    _wait(lambda: _is_idle(large) and "on its way" not in fetch("leaderboard"))
    print(f"From the site's start until intervals and tests: {time.perf_counter() - started:.0f} s")
    for project in (small, large, small, large):
        wait_until_idle(project)
    print(ROW.format("page", "median", "after a new answer", f"queries, {FEW_SCENES} / {SCENES:,}"))
    missed, rescored = [], set()
    for page in PAGES:
        queries = [_queries(project, page) for project in (small, large)]
        steady = median(_timed(fetch, page) for _ in range(REPEATS))
        fresh = []
        for _ in range(ANSWERS):
            rescored.add(_answer(large))
            fresh.append(_timed(fetch, page))
            wait_until_idle(large)
        times = (f"{1000 * seconds:.0f} ms" for seconds in (steady, median(fresh)))
        print(ROW.format(page, *times, "{} / {}".format(*queries)), flush=True)
        if max(steady, median(fresh)) >= MOST_SECONDS or queries[1] > queries[0]:
            missed.append(page)
    print(f"Scenes scored again after an answer: {', '.join(map(str, sorted(rescored)))}")
    if rescored != {1}:
        missed.append("re-scoring")
    goal = f"each page under {MOST_SECONDS} s, no more queries than at {FEW_SCENES} scenes"
    print(f"MISSED by {', '.join(missed)}: {goal}" if missed else f"Met: {goal}")
    return int(bool(missed))


def _timed(fetch: Callable[[str], str], page: str) -> float:
    started = time.perf_counter()
    shown = fetch(page)
    seconds = time.perf_counter() - started
    # A page that is quick because it has no scores does not count.
    return seconds if "Computing statistics" not in shown else float("inf")


def _answer(project: Any) -> int:
    """Completes a scene with outlines that change its mask. Gives how many scenes were scored."""
    from annotation.studies.marking.answers import submit_marking
    from evaluation.models import Score

    truth = project.studies.get(kind="marking").specific.truths.filter(state="provisional").first()
    person = truth.study.participants.first()
    last = Score.objects.latest("id").pk
    regions = [{"tool": "box", "points": [[0, 0], [40, 40]]}]
    submit_marking(person, key=uuid.uuid4(), item=truth.scene_id, regions=regions)
    _wait(lambda: _is_idle(project))
    return Score.objects.filter(pk__gt=last).values("scene").distinct().count()


def _queries(project: Any, page: str) -> int:
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from saliency_web.accounts.credentials import account

    client = Client(SERVER_NAME="localhost")
    client.force_login(account())
    with CaptureQueriesContext(connection) as captured:
        assert client.get(f"/projects/{project.pk}/{PAGES[page]}").status_code == 200
    return len(captured)


def _is_idle(project: Any) -> bool:
    """Whether no job is active but background scoring, which is slow on such a project."""
    assert not project.jobs.filter(state="failed"), project.jobs.filter(state="failed")[0].message
    return not project.jobs.filter(state__in=["queued", "running"]).exclude(kind="rescore").exists()


def _wait(condition: Callable[[], bool]) -> None:
    while not condition():
        time.sleep(0.2)


if __name__ == "__main__":
    sys.exit(main())
