from evaluation.models.findings import Finding, TypeModels
from evaluation.models.memos import Memo
from evaluation.models.runs import Run, SaliencyMap, Score, TrainedModel
from evaluation.models.snapshots import Snapshot

__all__ = [
    "Finding",
    "Memo",
    "Run",
    "SaliencyMap",
    "Score",
    "Snapshot",
    "TrainedModel",
    "TypeModels",
]
