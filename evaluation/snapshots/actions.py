"""Takes a snapshot of the reports, reads it back, and makes it public or private."""

import gzip
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from annotation.models import Project
from annotation.models.studies import new_token
from evaluation.models import Snapshot
from evaluation.reports import ranking, scene_scores
from evaluation.reports.catalogue import EVERYTHING, SECTIONS
from evaluation.results.leaderboard import NOTHING, Leaderboard
from evaluation.results.statistics_cache import StatisticsCache, retry_stale_reads
from pipeline.errors import InputError
from pipeline.reporting import Paragraph, ReportItem, Table, from_json, to_json
from pipeline.reporting.spreadsheets import table_csv

SLOW_PARTS = "Human agreement, the sensitivity analysis and the attention results"
WAIT_OR_LACK = "Try again when that has ended, or freeze without them."


def take_snapshot(project: Project, name: str, may_lack: bool, **choice: Any) -> Snapshot:
    """Stores every section of the reports as it is now, with all columns and each scene's scores.

    Raises InputError while a worker is still computing some, unless `may_lack` is true.
    """
    cache = StatisticsCache(project)

    def freeze() -> Snapshot:
        leaderboard = Leaderboard.of(cache, choice | {"all": True})
        if not may_lack and (pending := leaderboard.pending):
            raise InputError(f"{pending} {WAIT_OR_LACK}")
        found = {
            section.question: list(section.items(leaderboard)) for section in SECTIONS.values()
        }
        has_others = any(found[SECTIONS[key].question] for key in ("papers", "attention"))
        if not (leaderboard.scored_parts or leaderboard.rated or has_others):
            if not cache.deferred:
                raise InputError("There are no scores to freeze yet.")
            EVERYTHING.ask_worker(cache, choice)
            raise InputError("There are no scores to freeze yet: some are still being computed.")
        if leaderboard.runs and (leaderboard.picked or leaderboard.hidden):
            whole = Leaderboard.of(cache, choice | {"all": True, "columns": [], "hide": [NOTHING]})
            table = ranking.ranking_table(whole)
            found[SECTIONS["ranking"].question].append(
                replace(table, key="all-scores", title="All columns", part_of="ranking")
            )
        if cache.deferred:
            text = f"{SLOW_PARTS} were not all ready when this snapshot was taken."
            lacking = Paragraph(key="left-out", title="Left out", text=text)
            found[SECTIONS["protocol"].question].append(lacking)
        sections = [
            [question, [to_json(_unlinked(item)) for item in items]]
            for question, items in found.items()
            if items
        ]
        scores = b"".join(table_csv(table) for table in scene_scores.items(leaderboard))
        packed = gzip.compress(scores, mtime=0) if scores else b""
        return Snapshot(project=project, name=name, sections=sections, scene_scores=packed)

    snapshot = retry_stale_reads(freeze)
    if cache.deferred and not may_lack:
        EVERYTHING.ask_worker(cache, choice)
        raise InputError(f"{SLOW_PARTS} are still being computed. {WAIT_OR_LACK}")
    snapshot.save()
    return snapshot


def _unlinked(item: ReportItem) -> ReportItem:
    """Removes the rows' links to runs, which may be deleted while the snapshot stays."""
    if isinstance(item, Table):
        return replace(item, rows=[replace(row, link="") for row in item.rows])
    return item


def sections_of(snapshot: Snapshot) -> Iterator[tuple[str, list[ReportItem]]]:
    """Yields each stored section as its heading and its report items."""
    for question, items in snapshot.sections:
        yield question, list(map(from_json, items))


def set_public(snapshot: Snapshot, is_public: bool) -> None:
    """Makes a snapshot public or private. It gets a new link each time it is made public."""
    if is_public != snapshot.is_public:
        snapshot.public_token = new_token() if is_public else ""
        snapshot.save(update_fields=["public_token"])
