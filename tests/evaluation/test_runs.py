from dataclasses import replace

from annotation.models import Project
from evaluation.models import SaliencyMap
from evaluation.upkeep import catch_up
from pipeline.methods.registry import METHODS
from tests.support.client import finish_jobs
from tests.support.rooms import HEIGHT, NAMES, WIDTH, read_picture, write_rooms


def test_asking_twice_gives_one_run_and_computes_nothing_twice(lab):
    assert lab.run("ft") == lab.run("ft")
    assert SaliencyMap.objects.count() == 3


def test_other_parameters_make_another_run_that_names_them(lab):
    lab.run("rc")
    lab.run("rc", parameters={"rc": {"form": "2015"}})
    figures = lab.board()["by_name"]
    assert figures["rc"]["auc"] != figures["rc (form=2015)"]["auc"]


def test_one_bad_request_starts_none_of_the_runs(lab):
    for bad, cause in [
        ({"methods": ["ft", "magic"]}, "no method 'magic'"),
        ({"methods": ["ft", "rc"], "parameters": {"rc": {"form": "1999"}}}, "one of 2011, 2015"),
        ({"methods": ["ft"], "training": {}}, "nothing to train"),
    ]:
        assert cause in lab.api.post(f"{lab.at}/runs", 400, **bad)["detail"]
    assert lab.api.get(f"{lab.at}/runs") == []


def test_scenes_added_later_are_run_and_scored(lab, tmp_path):
    lab.run("ft")
    lab.import_folder(write_rooms(tmp_path / "more", NAMES[3:5]))
    assert lab.board()["by_name"]["ft"]["auc"]["n"] == 5


def test_new_depth_settings_make_new_maps(lab):
    (run,) = lab.run("depth3d")
    before = lab.api.get(f"runs/{run}/maps")
    lab.import_folder(lab.folder, depth_scale=2000)
    after = lab.api.get(f"runs/{run}/maps")
    assert all(
        new["picture"] not in (None, old["picture"]) for old, new in zip(before, after, strict=True)
    )


def test_a_new_version_of_a_method_shows_no_old_figure(lab, monkeypatch):
    lab.run("ft")
    monkeypatch.setitem(METHODS, "ft", replace(METHODS["lc"], name="ft", version=99))
    assert lab.board()["set_aside"] == {"ft": "has no map yet"}
    catch_up(Project.objects.get())
    lab.run("lc")
    figures = lab.board()["by_name"]
    assert figures["ft"] == figures["lc"]


def test_editing_a_plugin_outdates_the_maps_of_a_method_built_on_it(lab, monkeypatch):
    monkeypatch.setitem(METHODS, "lc", replace(METHODS["lc"], package="1.0 aaaa"))
    monkeypatch.setitem(METHODS, "ft", replace(METHODS["ft"], upstream=("lc",)))
    lab.run("ft")
    monkeypatch.setitem(METHODS, "lc", replace(METHODS["lc"], package="1.0 bbbb"))
    assert lab.board()["set_aside"] == {"ft": "has no map yet"}


def test_a_method_that_is_gone_leaves_the_pages_working(lab, monkeypatch):
    run, _ = lab.run("ft", "lc")
    monkeypatch.delitem(METHODS, "ft")
    assert list(lab.board()["by_name"]) == ["lc"]
    assert "No longer installed" in lab.api.page(f"/runs/{run}/")


def test_deleting_a_waiting_run_stops_it(lab):
    (run,) = lab.api.post(f"{lab.at}/runs", methods=["ft"])
    lab.api.delete(f"runs/{run['id']}")
    finish_jobs()
    assert not SaliencyMap.objects.exists()


def test_stages_are_made_on_request_and_shown_on_the_scene_page(lab):
    depth3d, ft = lab.run("depth3d", "ft")
    scene = lab.scenes[NAMES[0]]
    path = f"runs/{depth3d}/scenes/{scene}/stages"
    assert lab.api.get(path) == []
    lab.api.post(path)
    finish_jobs()
    stages = lab.api.get(path)
    assert len(stages) >= 2
    for stage in stages:
        assert read_picture(lab.api.get(stage["picture"])).shape == (HEIGHT, WIDTH, 3)
        assert stage["picture"] in lab.api.page(f"/scenes/{scene}/")
    lab.api.post(f"runs/{ft}/scenes/{scene}/stages", 400)
