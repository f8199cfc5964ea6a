"""The list of all reports, and the jobs that compute their slow parts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from rest_framework.serializers import Serializer

from annotation.jobs.kinds import job_handler
from annotation.jobs.progress import Progress
from annotation.models import Project
from evaluation.attention import report as attention
from evaluation.papers import report as papers
from evaluation.reports import (
    comparison_figure,
    curves,
    mos,
    protocol,
    ranking,
    scene_scores,
    sensitivity,
)
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.queries import BoardChoice, FigureChoice, PaperChoice, RunChoice
from evaluation.results.statistics_cache import Cost, NotReady, StatisticsCache, retry_stale_reads
from pipeline.errors import InputError
from pipeline.reporting import ReportItem

# The validated query parameters of a page or an API request.
Choice = dict[str, Any]
Builder = Callable[[StatisticsCache, Choice], Iterable[ReportItem]]


@dataclass(frozen=True)
class Report:
    """A named list of tables, charts and paragraphs, with the function that builds it."""

    # Its name in addresses and in the arguments of queued jobs.
    key: str
    # Validates its query parameters. The values must be JSON, because jobs store them.
    query: type[Serializer]
    builder: Builder
    # What it computes from the maps' pixels, for the title of that job.
    heavy_part: str = "scores"

    def build(self, cache: StatisticsCache, choice: Choice) -> list[ReportItem]:
        """Returns its items, computing only as much as `cache.max_cost` allows."""
        return list(self.builder(cache, choice))

    def ask_worker(self, cache: StatisticsCache, choice: Choice) -> None:
        """Queues jobs for the statistics that `cache` skipped. Failed jobs are not queued again."""
        for cost in sorted(cache.deferred):
            job, part = (prepare, "statistics")
            if cost == Cost.HEAVY:
                job, part = (prepare_from_pictures, self.heavy_part)
            arguments: dict[str, Any] = {
                "report": self.key,
                "choice": choice,
                "effort": int(cost),
            }
            job.ask_for(cache.project, f"Compute {part}", **arguments)

    def ready_items(self, cache: StatisticsCache, choice: Choice) -> list[ReportItem]:
        """Returns the items that are ready, and queues jobs for the rest.

        Afterwards, `cache.deferred` is empty if the report is complete.
        """
        try:
            return retry_stale_reads(lambda: self.build(cache, choice))
        except NotReady:
            cache.deferred.add(Cost.SLOW)
            return []
        finally:
            self.ask_worker(cache, choice)


@dataclass(frozen=True)
class Section:
    """A report that answers one question about the leaderboard, and is part of every snapshot."""

    key: str
    question: str
    items: Callable[[Leaderboard], Iterable[ReportItem]]
    heavy_part: str = "scores"

    @property
    def report(self) -> Report:
        return Report(self.key, BoardChoice, _on_leaderboard(self.items), self.heavy_part)


def _on_leaderboard(items: Callable[[Leaderboard], Iterable[ReportItem]]) -> Builder:
    return lambda cache, choice: items(Leaderboard.of(cache, choice))


def _all_sections(leaderboard: Leaderboard) -> list[ReportItem]:
    return [item for section in SECTIONS.values() for item in section.items(leaderboard)]


# Add a question about the leaderboard here...
SECTIONS = {
    section.key: section
    for section in (
        Section(
            "ranking",
            "Which method is best, and is that significant?",
            ranking.items,
            "human agreement",
        ),
        Section("curves", "How do they behave?", curves.items),
        Section(
            "choices",
            "Does the ranking depend on the consensus rule?",
            sensitivity.items,
            "sensitivity",
        ),
        Section("viewers", "Do the metrics agree with viewers?", mos.items),
        Section("papers", "Do the papers' results reproduce here?", papers.leaderboard_items),
        Section("attention", "Where do people look?", attention.leaderboard_items),
        Section("protocol", "How were the scores computed?", protocol.items),
    )
}
# ...and any other report here. Papers and Attention take other parameters on their own pages, so
# these reports replace their sections'.
REPORTS = {
    report.key: report
    for report in (
        *(section.report for section in SECTIONS.values()),
        Report(
            "everything",
            BoardChoice,
            _on_leaderboard(_all_sections),
            "human agreement, sensitivity and attention results",
        ),
        Report("scene-scores", BoardChoice, _on_leaderboard(scene_scores.items)),
        Report("comparison", FigureChoice, comparison_figure.items),
        Report("papers", PaperChoice, papers.items),
        Report("scene-types", RunChoice, papers.confusion_matrices),
        Report("attention", attention.AttentionChoice, attention.items, "attention results"),
    )
}
RANKING, EVERYTHING = REPORTS["ranking"], REPORTS["everything"]


# Urgent, because someone is looking at the page.
@job_handler("statistics", "urgent", is_automatic=True)
def prepare(progress: Progress, project: Project, report: str, choice: Choice, effort: int) -> None:
    """Builds a report, so that its statistics are in the cache when the page asks again."""
    try:
        REPORTS[report].build(StatisticsCache(project, Cost(effort), progress), choice)
    except (InputError, NotReady):  # it changed meanwhile, and an open page will ask again
        return


@job_handler("rescore", "heavy-bulk", is_automatic=True)
def prepare_from_pictures(progress: Progress, project: Project, **arguments: Any) -> None:
    """Does the same for statistics that read the maps' pixels, which are too slow to be urgent."""
    prepare(progress, project, **arguments)
