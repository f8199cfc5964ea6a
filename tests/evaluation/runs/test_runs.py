from dataclasses import replace

from annotation.models import Project
from evaluation.models import SaliencyMap
from evaluation.receivers import catch_up
from pipeline.methods.registry import METHODS
from tests.support.client import finish_jobs
from tests.support.rooms import HEIGHT, NAMES, WIDTH, read_picture, write_rooms


def test_asking_twice_gives_one_run_and_computes_nothing_twice(project):
    assert project.run("ft") == project.run("ft")
    assert SaliencyMap.objects.count() == 3


def test_other_parameters_make_another_run_that_names_them(project):
    project.run("rc")
    project.run("rc", parameters={"rc": {"form": "2015"}})
    scores = project.board()["by_name"]
    assert scores["rc"]["auc"] != scores["rc (form=2015)"]["auc"]


def test_one_bad_request_starts_none_of_the_runs(project):
    for bad, cause in [
        ({"methods": ["ft", "magic"]}, "no method 'magic'"),
        ({"methods": ["ft", "rc"], "parameters": {"rc": {"form": "1999"}}}, "one of 2011, 2015"),
        ({"methods": ["ft"], "training": {}}, "nothing to train"),
    ]:
        assert cause in project.api.post(f"{project.at}/runs", 400, **bad)["detail"]
    assert project.api.get(f"{project.at}/runs") == []


def test_scenes_added_later_are_run_and_scored(project, tmp_path):
    project.run("ft")
    project.import_folder(write_rooms(tmp_path / "more", NAMES[3:5]))
    assert project.board()["by_name"]["ft"]["auc"]["n"] == 5


def test_new_depth_settings_make_new_maps(project):
    (run,) = project.run("depth3d")
    before = project.api.get(f"runs/{run}/maps")
    project.import_folder(project.folder, depth_scale=2000)
    after = project.api.get(f"runs/{run}/maps")
    assert all(
        new["picture"] not in (None, old["picture"]) for old, new in zip(before, after, strict=True)
    )


def test_a_new_version_of_a_method_shows_no_old_score(project, monkeypatch):
    project.run("ft")
    monkeypatch.setitem(METHODS, "ft", replace(METHODS["lc"], name="ft", version=99))
    assert project.board()["set_aside"] == {"ft": "has no map yet"}
    catch_up(Project.objects.get())
    project.run("lc")
    scores = project.board()["by_name"]
    assert scores["ft"] == scores["lc"]


def test_editing_a_plugin_outdates_the_maps_of_a_method_built_on_it(project, monkeypatch):
    monkeypatch.setitem(METHODS, "lc", replace(METHODS["lc"], package="1.0 aaaa"))
    monkeypatch.setitem(METHODS, "ft", replace(METHODS["ft"], upstream=("lc",)))
    project.run("ft")
    monkeypatch.setitem(METHODS, "lc", replace(METHODS["lc"], package="1.0 bbbb"))
    assert project.board()["set_aside"] == {"ft": "has no map yet"}


def test_a_method_that_is_gone_leaves_the_pages_working(project, monkeypatch):
    run, _ = project.run("ft", "lc")
    monkeypatch.delitem(METHODS, "ft")
    assert list(project.board()["by_name"]) == ["lc"]
    assert "No longer installed" in project.api.page(f"/runs/{run}/")


def test_deleting_a_waiting_run_stops_it(project):
    (run,) = project.api.post(f"{project.at}/runs", methods=["ft"])
    project.api.delete(f"runs/{run['id']}")
    finish_jobs()
    assert not SaliencyMap.objects.exists()


def test_stages_are_made_on_request_and_shown_on_the_scene_page(project):
    depth3d, ft = project.run("depth3d", "ft")
    scene = project.scenes[NAMES[0]]
    path = f"runs/{depth3d}/scenes/{scene}/stages"
    assert project.api.get(path) == []
    project.api.post(path)
    finish_jobs()
    stages = project.api.get(path)
    assert len(stages) >= 2
    for stage in stages:
        assert read_picture(project.api.get(stage["picture"])).shape == (HEIGHT, WIDTH, 3)
        assert stage["picture"] in project.api.page(f"/scenes/{scene}/")
    project.api.post(f"runs/{ft}/scenes/{scene}/stages", 400)
