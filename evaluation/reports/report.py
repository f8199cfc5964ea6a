"""A report is a list of exhibits. Its page, its files and the worker all build it the same way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from annotation.jobs.kinds import JobKind
from annotation.jobs.progress import Progress
from annotation.models import Project
from evaluation.memos import Effort, Memos, NotReady, afresh
from pipeline.errors import InputError
from pipeline.exhibits import Exhibit

Choice = dict[str, Any]
REPORTS: dict[str, "Report"] = {}
HANDLER = "evaluation.reports.report.prepare"
# Someone is looking at the page, so it goes between the scenes of a run.
SUM_UP = JobKind("statistics", HANDLER, "heavy", is_upkeep=True, is_urgent=True)
RESCORE = JobKind("rescore", HANDLER, "heavy", is_upkeep=True)
WORK = {
    Effort.SLOW: (SUM_UP, "Work out statistics"),
    Effort.HEAVY: (RESCORE, "Work out figures from pictures"),
}


@dataclass(frozen=True)
class Report:
    """`choice` is the dotted path of the serializer of its query, whose values must be JSON."""

    key: str
    choice: str
    build: Callable[[Memos, Choice], list[Exhibit]]

    def __post_init__(self) -> None:
        REPORTS[self.key] = self

    def ask_worker(self, memos: Memos, choice: Choice) -> None:
        """For what `memos` went without. Work that failed waits for someone to try it again."""
        for effort in sorted(memos.lacking):
            kind, title = WORK[effort]
            kind.ask_for(memos.project, title, report=self.key, choice=choice, effort=int(effort))

    def so_far(self, memos: Memos, choice: Choice) -> list[Exhibit]:
        """What is ready. `memos.lacking` then says whether more is on its way."""
        try:
            return afresh(lambda: self.build(memos, choice))
        except NotReady:
            memos.lacking.add(Effort.SLOW)
            return []
        finally:
            self.ask_worker(memos, choice)


def prepare(progress: Progress, project: Project, report: str, choice: Choice, effort: int) -> None:
    try:
        REPORTS[report].build(Memos(project, Effort(effort), progress), choice)
    except (InputError, NotReady):  # it changed meanwhile, and an open page will ask again
        return
