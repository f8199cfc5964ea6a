"""Imported at the start, so that workers know these kinds of work."""

from annotation.gaze import READ, STORE
from evaluation.attention.report import ATTENTION

__all__ = ["ATTENTION", "READ", "STORE"]
