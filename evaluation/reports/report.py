"""A report is a list of exhibits. Its page, its files and the worker all build it the same way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress
from annotation.models import Project
from evaluation.results.statistics_cache import Cost, NotReady, StatisticsCache, retry_stale_reads
from pipeline.errors import InputError
from pipeline.reporting import ReportItem

Choice = dict[str, Any]
REPORTS: dict[str, "Report"] = {}


@dataclass(frozen=True)
class Report:
    """`choice` is the dotted path of the serializer of its query, whose values must be JSON."""

    key: str
    choice: str
    build: Callable[[StatisticsCache, Choice], list[ReportItem]]

    def __post_init__(self) -> None:
        REPORTS[self.key] = self

    def ask_worker(self, cache: StatisticsCache, choice: Choice) -> None:
        """For what `cache` went without. Work that failed waits for someone to try it again."""
        for effort in sorted(cache.deferred):
            kind, title = WORK[effort]
            kind.ask_for(cache.project, title, report=self.key, choice=choice, effort=int(effort))

    def so_far(self, cache: StatisticsCache, choice: Choice) -> list[ReportItem]:
        """What is ready. `cache.deferred` then says whether more is on its way."""
        try:
            return retry_stale_reads(lambda: self.build(cache, choice))
        except NotReady:
            cache.deferred.add(Cost.SLOW)
            return []
        finally:
            self.ask_worker(cache, choice)


# Urgent, because someone is looking at the page.
@job_handler("statistics", "heavy", is_upkeep=True, is_urgent=True)
def prepare(progress: Progress, project: Project, report: str, choice: Choice, effort: int) -> None:
    try:
        REPORTS[report].build(StatisticsCache(project, Cost(effort), progress), choice)
    except (InputError, NotReady):  # it changed meanwhile, and an open page will ask again
        return


@job_handler("rescore", "heavy", is_upkeep=True)
def prepare_from_pictures(progress: Progress, project: Project, **arguments: Any) -> None:
    """The same for results that need the maps' pictures, which take too long to go first."""
    prepare(progress, project, **arguments)


WORK = {
    Cost.SLOW: (prepare, "Work out statistics"),
    Cost.HEAVY: (prepare_from_pictures, "Work out figures from pictures"),
}
