import shutil

import pytest

from annotation.models import Scene
from saliency_web.demo import project as demo
from tests.support.client import Api, finish_jobs
from tests.support.rooms import NAMES, ROOMS


@pytest.mark.long
def test_the_demo_runs_the_papers_method_and_rates_every_run(db, tmp_path, monkeypatch):
    for path in (f"rgb/{NAMES[0]}.jpg", f"depth/{NAMES[0]}.png", "objects.json"):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        shutil.copy(ROOMS / path, tmp_path / path)
    monkeypatch.setattr(demo, "ROOMS", tmp_path)
    api = Api("visitor")
    at = f"projects/{api.post('demo')['id']}"
    finish_jobs()
    assert {job["state"] for job in api.get(f"{at}/jobs")} == {"done"}
    assert not Scene.objects.get().depth_unit_assumed
    rows = api.get(f"{at}/leaderboard")["rows"]
    rated = {row["name"] for row in rows if "mos" in row["figures"]}
    assert rated == {row["name"] for row in rows}
    assert len(rated) == 11
    assert {"volumetric", "fusion-rc (question=defines)"} <= rated
