"""What each release stored opens whole. tools/stored_formats.py made the samples."""

import io
import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from statistics import fmean, median_high

import pytest
from scipy.spatial.distance import dice

from annotation.jobs.progress import Progress
from pipeline.outlines import rasterise
from saliency_web.archive import contents, exporting
from saliency_web.archive.importing import import_project
from saliency_web.storage import databases
from saliency_web.storage.zip_files import ARCHIVE, pack
from tests.support.archives import STORED, differences, imported
from tests.support.client import Api
from tests.support.description import describe
from tests.support.sample_site import described
from tests.support.server import manage

# Its intervals came from fewer draws.
FIRST, FIRST_LEEWAY = "0.1.0", 0.05
WITH_OTHER_AGREEMENT = (FIRST, "0.2.0")


def releases(file):
    return sorted(path.parent.name for path in STORED.glob(f"*/{file}"))


def agreement_of(person, study, scenes):
    """Early releases defined it otherwise, so it is computed here from the answers they stored."""
    numbered = {f"answer {number}": said for number, said in enumerate(study["markings"])}
    scores = []
    for scene in scenes:
        counted = [numbered[name] for truth in scene["truths"] for name in truth["marking_ids"]]
        masks = {
            said["participant"]: rasterise(said["regions"], scene["width"], scene["height"]).ravel()
            for said in counted
        }
        own = masks.pop(person, None)
        if own is not None and masks:
            each = [1 - dice(own, mask) if (own | mask).any() else 1 for mask in masks.values()]
            scores.append(median_high(each))
    return fmean(scores) if scores else None


def changes(found, release):
    expected = json.loads((STORED / release / "expected.json").read_text())
    for study in expected["studies"]:
        if "markings" in study and release in WITH_OTHER_AGREEMENT:
            for record in study["monitor"]["records"]:
                record["agreement"] = agreement_of(record["participant"], study, expected["scenes"])
    return differences(found, expected, FIRST_LEEWAY * (release == FIRST))


def data_folder(release, tmp_path):
    shutil.unpack_archive(STORED / release / "data-folder.zip", tmp_path / "data")
    return tmp_path / "data"


def query(database, sql):
    with closing(sqlite3.connect(database, isolation_level=None)) as opened:
        return opened.execute(sql).fetchall()


@pytest.mark.slow
@pytest.mark.parametrize("release", releases("data-folder.zip"))
def test_a_data_folder_opens_whole_and_its_links_stay(release, tmp_path):
    data = data_folder(release, tmp_path)
    links = "SELECT token FROM annotation_participant ORDER BY id"
    before = query(data / "site.sqlite3", links)
    (found,) = described(data)
    assert changes(found, release) == []
    assert query(data / "site.sqlite3", links) == before


@pytest.mark.slow
@pytest.mark.parametrize("release", releases("project.zip"))
def test_an_archive_opens_whole_on_an_empty_site(release, db, settings, tmp_path):
    store = {"BACKEND": "annotation.core.storage.DurableStorage", "OPTIONS": {"location": tmp_path}}
    settings.STORAGES = settings.STORAGES | {"default": store}
    api = Api("owner")
    project = imported(api, (STORED / release / "project.zip").read_bytes())
    assert changes(describe(api, project), release) == []


@pytest.mark.slow
def test_an_archive_of_older_tables_is_migrated(db, tmp_path):
    """The first release wrote no archives, so this is one as it would have written it."""
    data = data_folder(FIRST, tmp_path)
    with databases.opened(data / "site.sqlite3") as alias:
        migrations = databases.applied_migrations(alias) & contents.current_migrations()
        assert migrations < contents.current_migrations()
        tables = {
            model._meta.label: list(
                databases.rows_of(model.objects.using(alias), contents.carried_fields(model))
            )
            for model in databases.models_at(migrations).get_models()
            if model._meta.label in contents.CARRIED
        }
    entries = [ARCHIVE.manifest(migrations, project="", rows={k: len(tables[k]) for k in tables})]
    entries += [(contents.table_name(label), exporting.as_lines(tables[label])) for label in tables]
    entries += [(str(f.relative_to(data)), [f.read_bytes()]) for f in data.glob("files/*/*")]
    api = Api("owner")
    project = import_project(Progress(), api.user, io.BytesIO(b"".join(pack(entries))))
    assert changes(describe(api, project.pk), FIRST) == []


@pytest.mark.long
def test_of_two_that_start_at_once_one_backs_up_and_migrates(tmp_path):
    data = data_folder(FIRST, tmp_path)
    history = "SELECT app, name FROM django_migrations"
    before = query(data / "site.sqlite3", history)
    with ThreadPoolExecutor() as pool:
        ended = list(pool.map(lambda name: manage(data, "token", name), ["one", "two"]))
    assert [one.returncode for one in ended] == [0, 0], [one.stderr for one in ended]
    (backup,) = (data / "backups").iterdir()
    assert sum(str(backup) in one.stderr for one in ended) == 1
    assert len(query(data / "site.sqlite3", history)) == len(databases.known_migrations())

    assert "lacks" in manage(tmp_path / "elsewhere", "restore", backup).stderr
    assert manage(data, "restore", backup, "--replace").returncode == 0
    assert query(data / "site.sqlite3", history) == before
    assert manage(data, "token").returncode == manage(data, "collect").returncode == 0


@pytest.mark.slow
def test_a_newer_database_is_left_alone(tmp_path):
    data = data_folder(FIRST, tmp_path)
    later = "INSERT INTO django_migrations VALUES (999, 'annotation', '0999_x', '2099-01-01')"
    query(data / "site.sqlite3", later)
    assert "belongs to a newer Saliency Web" in manage(data, "token").stderr
    assert not (data / "backups").exists()
