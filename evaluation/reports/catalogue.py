"""Every report of the dashboards."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from evaluation.leaderboard import Leaderboard
from evaluation.memos import Memos
from evaluation.papers.catalogue import REPRODUCTIONS
from evaluation.papers.tables import paper_choice
from evaluation.reports import (
    behaviour,
    comparison_figure,
    papers,
    protocol,
    ranking,
    scene_scores,
    sensitivity,
    viewers,
)
from evaluation.reports.report import REPORTS, Choice, Report
from pipeline.exhibits import Exhibit

CHOICES = "evaluation.api.choices"
OfBoard = Callable[[Leaderboard], Iterable[Exhibit]]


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
        Section("curves", "How do they behave?", behaviour.exhibits),
        Section("choices", "Does the ranking depend on my choices?", sensitivity.exhibits),
        Section("viewers", "Do the metrics agree with viewers?", viewers.exhibits),
        Section("protocol", "How were the figures made?", protocol.exhibits),
    )
}


def _of_board(exhibits: OfBoard, memos: Memos, choice: Choice) -> list[Exhibit]:
    return list(exhibits(Leaderboard.of(memos, choice)))


def _everything(board: Leaderboard) -> list[Exhibit]:
    return [exhibit for section in SECTIONS.values() for exhibit in section.exhibits(board)]


def _comparison(memos: Memos, choice: Choice) -> list[Exhibit]:
    board = Leaderboard.of(memos, choice)
    return list(comparison_figure.exhibits(board, choice["scenes"], choice["show"]))


def _papers(memos: Memos, choice: Choice) -> list[Exhibit]:
    chosen = paper_choice(memos, choice)
    tables = ((about, about.read(chosen)) for about in REPRODUCTIONS.values())
    return [exhibit for pair in tables for exhibit in papers.reproduced(*pair)]


def _confusions(memos: Memos, choice: Choice) -> list[Exhibit]:
    return list(papers.confusions(Leaderboard(memos), choice["run"]))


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
