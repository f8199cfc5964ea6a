"""Every report of the dashboards."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from evaluation.papers.catalogue import REPRODUCTIONS
from evaluation.papers.tables import paper_choice
from evaluation.reports import (
    comparison_figure,
    curves,
    mos,
    papers,
    protocol,
    ranking,
    scene_scores,
    sensitivity,
)
from evaluation.reports.report import REPORTS, Choice, Report
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.statistics_cache import StatisticsCache
from pipeline.reporting import ReportItem

CHOICES = "evaluation.results.queries"
OfBoard = Callable[[Leaderboard], Iterable[ReportItem]]


@dataclass(frozen=True)
class Section:
    """A report on a leaderboard. A snapshot freezes them all."""

    key: str
    question: str
    exhibits: OfBoard

    @property
    def report(self) -> Report:
        return REPORTS[self.key]


SECTIONS = {
    section.key: section
    for section in (
        Section("ranking", "Which method is best, and is that real?", ranking.exhibits),
        Section("curves", "How do they behave?", curves.exhibits),
        Section("choices", "Does the ranking depend on my choices?", sensitivity.exhibits),
        Section("viewers", "Do the metrics agree with viewers?", mos.exhibits),
        Section("protocol", "How were the figures made?", protocol.exhibits),
    )
}


def _of_board(exhibits: OfBoard, cache: StatisticsCache, choice: Choice) -> list[ReportItem]:
    return list(exhibits(Leaderboard.of(cache, choice)))


def _everything(board: Leaderboard) -> list[ReportItem]:
    return [exhibit for section in SECTIONS.values() for exhibit in section.exhibits(board)]


def _comparison(cache: StatisticsCache, choice: Choice) -> list[ReportItem]:
    board = Leaderboard.of(cache, choice)
    return list(comparison_figure.exhibits(board, choice["scenes"], choice["show"]))


def _papers(cache: StatisticsCache, choice: Choice) -> list[ReportItem]:
    chosen = paper_choice(cache, choice)
    tables = ((about, about.read(chosen)) for about in REPRODUCTIONS.values())
    return [exhibit for pair in tables for exhibit in papers.reproduced(*pair)]


def _confusions(cache: StatisticsCache, choice: Choice) -> list[ReportItem]:
    return list(papers.confusions(Leaderboard(cache), choice["run"]))


def _board_report(key: str, exhibits: OfBoard) -> Report:
    return Report(key, f"{CHOICES}.BoardChoice", partial(_of_board, exhibits))


for _section in SECTIONS.values():
    _board_report(_section.key, _section.exhibits)
RANKING = SECTIONS["ranking"].report
EVERYTHING = _board_report("everything", _everything)
_board_report("scene-scores", scene_scores.exhibits)
Report("comparison", f"{CHOICES}.FigureChoice", _comparison)
PAPERS = Report("papers", f"{CHOICES}.PaperChoice", _papers)
CONFUSIONS = Report("scene-types", f"{CHOICES}.RunChoice", _confusions)
