import sys
from importlib import import_module

import pytest

from pipeline.stats.resampling import Estimate
from tools.printing import with_interval

REPORTS = ("report_fusion", "report_meena", "report_plus", "report_scene_types")
TRAINERS = ("train_fusion", "train_plus", "train_segment_classifier")


@pytest.mark.parametrize("tool", REPORTS + TRAINERS)
def test_a_tool_without_its_data_says_so_in_one_line(tool, tmp_path, monkeypatch):
    monkeypatch.setenv("SALIENCY_TEST_DATA", str(tmp_path))
    monkeypatch.setattr(sys, "argv", [tool])
    with pytest.raises(SystemExit, match=r"^there .*: set SALIENCY_TEST_DATA.*$"):
        import_module(f"tools.{tool}").main()


def test_a_figure_has_its_interval_where_there_is_one():
    assert with_interval(Estimate(0.5, 0.25, 0.7, 9), digits=2) == "0.50 (0.25 to 0.70)"
    assert with_interval(Estimate(0.5, None, None, 9)) == "0.500"
