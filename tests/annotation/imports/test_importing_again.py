"""Sending a folder again, and the spelling that the editor and the importer share."""

import io

import pytest
from django.core.management import call_command

from annotation.models import Project, Scene
from tests.annotation.imports.test_previews import accepted, previewed
from tests.pipeline.scene_files import scene, write
from tests.support.answers import download
from tests.support.rooms import NAMES

TABLE = "name,group,scene_type,split,tags\na,room 1,office,train,dim;glass\nb,room 2,{},test,"


@pytest.fixture
def site(make_project, tmp_path):
    project = make_project(names=())
    files = scene("a") | scene("b") | {"scenes.csv": TABLE.format("bedroom")}
    project.folder = write(tmp_path / "set", files)
    project.import_folder(project.folder)
    return project


def details(name):
    return Scene.objects.values_list("group", "scene_type", "split", "tags").get(name=name)


def edit(site, name, **fields):
    return site.api.patch(f"scenes/{site.scenes[name]}", **fields)


@pytest.mark.slow
def test_edits_are_shown_and_kept_while_the_tables_own_corrections_arrive(site):
    edit(site, "a", group="hall", split="", tags="glass, mine")
    upload = site.upload(write(site.folder, {"scenes.csv": TABLE.format("kitchen")}))
    changes = previewed(site, upload)["changes"]
    assert [(c["scene"], c["part"], c["old"], c["new"], c["is_kept"]) for c in changes] == [
        ("a", "group", "“hall”", "“room 1”", True),
        ("a", "split", "none", "“train”", True),
        ("a", "tag", "removed", "“dim”", True),
        ("b", "scene type", "“bedroom”", "“kitchen”", False),
    ]
    page = site.api.page(f"/{upload}/")
    assert all(text in page for text in ("“hall”", "Your edit is kept", 'name="overwrite_edits"'))
    edit(site, "a", scene_type="study")  # after the preview was made
    assert accepted(site, upload).startswith("Scenes: 1 already there, 1 updated.")
    for _ in range(2):
        assert details("a") == ("hall", "study", "", ["glass", "mine"])
        assert details("b") == ("room 2", "kitchen", "test", [])
        assert "group stays “hall”" in site.import_folder(site.folder)["message"]
    site.finished(site.api.post(f"{site.upload(site.folder)}/import", overwrite_edits=True))
    assert details("a") == ("room 1", "office", "train", ["glass", "mine", "dim"])


@pytest.mark.slow
def test_a_scene_without_a_record_of_its_import_keeps_its_details(site):
    Scene.objects.update(imported_details={}, depth_unit_assumed=None)
    Scene.objects.filter(name="a").update(group="hall", split="")
    assert "1 updated, 1 already there" in site.import_folder(site.folder)["message"]
    assert details("a") == ("hall", "office", "train", ["dim", "glass"])
    assert {*Scene.objects.values_list("depth_unit_assumed", flat=True)} == {True}


@pytest.mark.slow
def test_the_command_shows_old_and_new_and_overwrites_only_when_told(site):
    def run(*options):
        out, project = io.StringIO(), Project.objects.get()
        user = project.memberships.get().user.username
        arguments = site.folder, "--project", project.name, "--user", user, *options
        call_command("import_scenes", *map(str, arguments), stdout=out)
        return out.getvalue()

    edit(site, "a", group="hall")
    for options in (["--dry-run"], []):
        assert "a: group stays “hall”, where the files give “room 1”" in run(*options)
    assert "goes from “hall” to “room 1”" in run("--dry-run", "--overwrite-edits")
    assert details("a")[0] == "hall"
    run("--overwrite-edits")
    assert details("a")[0] == "room 1"


@pytest.mark.slow
def test_a_stated_unit_keeps_the_content_key_and_never_gives_way_to_an_assumed_one(site):
    def imported(**options):
        site.finished(site.api.post(f"{site.upload(site.folder)}/import", **options))
        names = "median_depth_m", "depth_unit_assumed", "content_key"
        return Scene.objects.values_list(*names).get(name="a")

    median, is_assumed, key = imported()
    assert (median, is_assumed) == (3, True)
    assert imported(depth_scale=1000) == imported() == (3, False, key)
    stated = imported(depth_scale=4000)
    assert stated[:2] == (0.75, False)
    assert imported() == stated
    assert imported(overwrite_edits=True) == (3, True, key)


def test_the_editor_and_a_later_import_take_the_projects_spelling(site, tmp_path):
    typed = {"group": "Room\u00a0 1", "scene_type": "OFFICE", "split": "tra\u200bin", "tags": "Dim"}
    edit(site, "b", **typed)
    table = "name,group,scene_type,split,tags\nc,ROOM 1,\uff4fffice,Train,DIM"
    message = site.import_folder(write(tmp_path / "more", scene("c") | {"scenes.csv": table}))
    assert "'ROOM 1' as 'room 1'" in message["message"]
    assert details("b") == details("c") == ("room 1", "office", "train", ["dim"])
    assert edit(site, "a", tags="dim, Glass")["tags"] == ["dim", "Glass"]  # no other scene has it


@pytest.mark.slow
def test_a_project_that_already_holds_two_spellings_can_import_its_download(
    project, make_project, tmp_path
):
    for name, text in zip(NAMES, ["Bedroom", "bedroom", "bedroom"], strict=False):
        Scene.objects.filter(name=name).update(group=text, scene_type=text, split=text, tags=[text])
    write(tmp_path / "download", download(project, f"{project.at}/truth-files"))
    assert project.import_folder(tmp_path / "download")["message"].startswith(
        "Scenes: 3 already there"
    )
    assert details(NAMES[0]) == ("Bedroom", "Bedroom", "Bedroom", ["Bedroom"])
    other = make_project(None, "other")
    assert "'Bedroom' as 'bedroom'" in other.import_folder(tmp_path / "download")["message"]
    assert {*Scene.objects.filter(project=other.id).values_list("scene_type")} == {("bedroom",)}
