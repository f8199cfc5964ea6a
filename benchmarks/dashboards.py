"""Times the pages of a large project beside a small one's: python -m benchmarks.dashboards

Pages are fetched in this process, so that no time for the network flatters a ratio. This process
also does the jobs, between the timed views, except for the one that computes human agreement.
"""

import argparse
import gc
import math
import sys
import tempfile
import uuid
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import django
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks.serving import use_data_folder
from benchmarks.timing import Case, report

FEW_SCENES, REPEATS = 200, 5
PAGES = {"ranking": "", "curves": "curves/", "explorer": "gallery/?order=worst&page=3"}


def main() -> int:
    parser = argparse.ArgumentParser(description="Times the dashboard and a rating study's page.")
    parser.add_argument("--scenes", type=int, default=10_000, help="of the large project")
    parser.add_argument("--keep", type=Path, help="a folder to keep the projects in for next time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        use_data_folder(options.keep or Path(temporary))
        django.setup()
        from evaluation.results import statistics_cache
        from saliency_web.accounts.credentials import account
        from saliency_web.server.startup import prepare_site

        # On a busy machine a page would leave some of its work to a worker, where it is not timed.
        statistics_cache.PATIENCE_SECONDS = math.inf
        prepare_site()
        small, large = _projects(FEW_SCENES, options.scenes)
        client = Client(SERVER_NAME="localhost")
        client.force_login(account())
        client.get("/")
        gc.freeze()  # as the site does
        return report(cases(client, small, large))


def cases(client: Client, small: Any, large: Any) -> Iterator[Case]:
    def view(address: str) -> int:
        """Fetches a page, and returns its number of queries."""
        with CaptureQueriesContext(connection) as queries:
            page = client.get(address)
        assert page.status_code == 200, address
        # A page that is quick because it has no scores does not count.
        assert b"Computing statistics" not in page.content, address
        return len(queries)

    views = {
        name: [partial(view, project.get_absolute_url() + page) for project in (large, small)]
        for name, page in PAGES.items()
    }
    for first_view in chain(*views.values()):
        first_view()
    _do_jobs(but=["rescore"])
    peer = f"itself at {FEW_SCENES} scenes"
    for name, (ours, theirs) in views.items():
        yield Case(f"{name}, {large.name}", ours, peer, theirs, at_most=2, repeats=REPEATS)
        assert ours() <= theirs(), f"{name} makes more queries in the large project"
    answers = partial(_new_answer, large), partial(_new_answer, small)
    for name, (ours, theirs) in views.items():
        yield Case(f"{name} after a new answer", ours, peer, theirs, 2, REPEATS, set_up=answers)
    study = small.studies.get(kind="rating").specific
    page, set_up = partial(view, study.get_absolute_url()), (None, partial(_new_vote, study))
    yield Case("a rating study's page", page, "itself after a new vote", page, 0.1, REPEATS, set_up)


def _projects(*sizes: int) -> list[Any]:
    from annotation.models import Project
    from benchmarks.large_project import make_pool, make_project

    kept = [Project.objects.filter(name=f"{size} scenes").first() for size in sizes]
    if all(kept):
        return kept
    print(f"Writing {sizes[-1]:,} scenes x 20 methods, about 250 kB a scene", file=sys.stderr)
    pool = make_pool()
    return [found or make_project(pool, size) for found, size in zip(kept, sizes, strict=True)]


def _new_answer(project: Any) -> None:
    """Corrects an answer so that its mask changes, and has that scene scored again."""
    from annotation.models import Marking
    from annotation.studies.marking.answers import submit_marking
    from evaluation.models import Score

    old = Marking.objects.filter(participant__study__project=project).latest("id")
    side = 46 if old.regions[0]["points"][1] != [46, 46] else 47
    regions = [{"tool": "box", "points": [[0, 0], [side, side]]}]
    last = Score.objects.latest("id").pk
    person, key = old.participant, uuid.uuid4()
    submit_marking(person, key=key, item=old.scene_id, regions=regions, replaces=old.key)
    _do_jobs(but=["rescore", "statistics"])
    scored = Score.objects.filter(pk__gt=last).values_list("scene", flat=True)
    assert set(scored) == {old.scene_id}, "an answer must have its own scene scored, and no other"


def _new_vote(study: Any) -> None:
    from annotation.models import Vote
    from annotation.studies.rating.answers import submit_vote

    old = study.answers(Vote).latest("id")
    answer = {"item": old.stimulus_id, "score": old.score % 5 + 1, "replaces": old.key}
    submit_vote(old.participant, key=uuid.uuid4(), **answer)


def _do_jobs(but: list[str]) -> None:
    from annotation.jobs.worker import perform
    from annotation.models import Job

    waiting = Job.objects.filter(state=Job.State.QUEUED).exclude(kind__in=but).order_by("id")
    while job := waiting.first():
        perform(job.pk)
    assert not (failed := Job.objects.filter(state=Job.State.FAILED).first()), failed.message


if __name__ == "__main__":
    sys.exit(main())
