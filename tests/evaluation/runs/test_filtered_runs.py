"""Runs and training on the scenes that a filter selects."""

from evaluation.models import Run, SaliencyMap
from tests.support.archives import exported, imported
from tests.support.client import finish_jobs
from tests.support.rooms import NAMES


def mapped():
    return sorted(SaliencyMap.objects.values_list("scene__name", flat=True))


def test_a_filtered_run_makes_only_its_own_maps_and_grows_when_started_again(project):
    first, second, third = NAMES[:3]
    project.api.patch(f"scenes/{project.scenes[first]}", split="test")
    (run,) = project.run("ft", split="test")
    project.api.patch(f"scenes/{project.scenes[third]}", split="test")
    finish_jobs()
    assert mapped() == [first]
    assert project.board()["masks"]["coverage"] == {
        "scenes": [first],
        "left_out": {"ft was run on other scenes only": [second, third]},
    }
    page = project.api.page(f"/runs/{run}/")
    assert second not in page
    assert f'href="/scenes/{project.scenes[first]}/?run={run}"' in page
    assert "Fixed list of scenes" in project.api.page(f"/{project.at}/runs/")
    assert project.run("ft", scene_ids=[project.scenes[second]]) == [run]
    assert mapped() == [first, second]
    assert project.run("ft") == project.run("ft", sample=1) == [run]
    assert mapped() == [first, second, third]
    assert project.api.get(f"runs/{run}")["scene_ids"] is None


def test_a_fixed_split_learns_from_the_filters_scenes(project):
    ids = list(project.scenes.values())
    for pk in ids[:2]:
        project.api.patch(f"scenes/{pk}", split="train")
    runs, training = f"{project.at}/runs", {"scheme": "split", "split": ["train"]}
    project.api.post(runs, methods=["fusion-rc"], training=training)
    assert sorted(map(int, Run.objects.get().training["masks"])) == sorted(ids[:2])
    project.api.post(runs, 400, methods=["fusion-rc"], training=training | {"share": 0.5})


def test_an_archive_keeps_the_scenes_of_runs_and_studies(project):
    second = {"scene_ids": [project.scenes[NAMES[1]]]}
    project.run("ft", **second)
    project.study("marking", **second)
    copy = imported(project.api, exported(project.api, project.id))
    (run,) = project.api.get(f"projects/{copy}/runs")
    (study,) = project.api.get(f"projects/{copy}/marking-studies")
    (scene,) = project.api.get(f"studies/{study['id']}/scenes")
    assert (scene["name"], [scene["id"]]) == (NAMES[1], run["scene_ids"])
    assert run["scene_ids"] != second["scene_ids"]
