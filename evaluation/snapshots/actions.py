"""Freezes a result with its provenance, and opens it to the public or closes it again."""

import gzip
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from annotation.models import Project
from annotation.models.studies import new_token
from evaluation.models import Snapshot
from evaluation.reports import scene_scores
from evaluation.reports.catalogue import EVERYTHING, SECTIONS
from evaluation.results.leaderboard import Leaderboard
from evaluation.results.statistics_cache import StatisticsCache, retry_stale_reads
from pipeline.errors import InputError
from pipeline.reporting import Paragraph, ReportItem, Table, from_json, to_json
from pipeline.reporting.spreadsheets import table_csv

SLOW_PARTS = "The ceiling and the figures for other votes"
WAIT_OR_LACK = "Try again when that has ended, or freeze without them."


def take_snapshot(project: Project, name: str, may_lack: bool, **choice: Any) -> Snapshot:
    """`may_lack` goes ahead without the figures that a worker has yet to compute."""
    cache = StatisticsCache(project)

    def freeze() -> Snapshot:
        board = Leaderboard.of(cache, choice | {"all": True})
        if not may_lack and (pending := board.pending):
            raise InputError(f"{pending} {WAIT_OR_LACK}")
        if not (board.scored or board.rated):
            raise InputError("There are no figures to freeze yet.")
        found = {section.question: list(section.items(board)) for section in SECTIONS.values()}
        if cache.deferred:
            text = f"{SLOW_PARTS} were not all ready when this snapshot was taken."
            lacking = Paragraph(key="left-out", title="Left out", text=text)
            found[SECTIONS["protocol"].question].append(lacking)
        sections = [
            [question, [to_json(_unlinked(item)) for item in items]]
            for question, items in found.items()
            if items
        ]
        scores = b"".join(table_csv(table) for table in scene_scores.items(board))
        packed = gzip.compress(scores, mtime=0) if scores else b""
        return Snapshot(project=project, name=name, sections=sections, scene_scores=packed)

    snapshot = retry_stale_reads(freeze)
    if cache.deferred and not may_lack:
        EVERYTHING.ask_worker(cache, choice)
        raise InputError(f"{SLOW_PARTS} are still being worked out. {WAIT_OR_LACK}")
    snapshot.save()
    return snapshot


def _unlinked(item: ReportItem) -> ReportItem:
    """A snapshot outlives the runs that its rows would link to."""
    if isinstance(item, Table):
        return replace(item, rows=[replace(row, link="") for row in item.rows])
    return item


def sections_of(snapshot: Snapshot) -> Iterator[tuple[str, list[ReportItem]]]:
    for question, items in snapshot.sections:
        yield question, list(map(from_json, items))


def set_public(snapshot: Snapshot, is_public: bool) -> None:
    """Closing it ends its link for good: opening it again gives another."""
    if is_public != snapshot.is_public:
        snapshot.public_token = new_token() if is_public else ""
        snapshot.save(update_fields=["public_token"])
