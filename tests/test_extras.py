"""An install without the extras, imitated by hiding them. test_package.py makes a real one."""

import json
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import numpy as np
import pytest
from django.core.management import call_command
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import saliency_web as sw
from annotation.models import MarkingStudy
from annotation.studies.marking import click_segmentation
from evaluation.scene_types import predictions
from pipeline import extras
from pipeline.errors import InputError
from saliency_web import environment
from tests.support.client import Api, finish_jobs
from tests.support.rooms import NAMES

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
NETWORKS = 'needs the networks extra: run pip install "saliency-web[networks]" to add it'
ON_A_PAGE = NETWORKS.replace('"', "&quot;")
# Prints the methods and classifiers that say they lack an extra, and those that cannot be loaded.
WITH_HIDDEN_MODULES = """
import importlib, json, pkgutil, sys
from importlib.machinery import PathFinder

class Hiding(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name in sys.argv[1:] else super().find_spec(name, path, target)

sys.meta_path[sys.meta_path.index(PathFinder)] = Hiding

import django
django.setup()
from pipeline.methods.registry import METHODS
from pipeline.scene_types import CLASSIFIERS
from saliency_web.management import commands

def fails(module):
    try:
        importlib.import_module(module)
    except ModuleNotFoundError:
        return True

import saliency_web.python, saliency_web.urls
for command in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."):
    importlib.import_module(command.name)
entries = [*METHODS.values(), *CLASSIFIERS.values()]
lacking = [entry.name for entry in entries if entry.lacking]
print(json.dumps([lacking, [entry.name for entry in entries if fails(entry.module)]]))
"""


@pytest.fixture
def base_install(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)


def names(requirements):
    needed = (r for r in map(Requirement, requirements) if not r.marker or r.marker.evaluate())
    return {canonicalize_name(requirement.name) for requirement in needed}


@pytest.mark.slow
def test_each_extra_is_recognised_by_all_of_its_packages_and_pinned():
    owners = packages_distributions()
    pinned = names((ROOT / "requirements.txt").read_text().splitlines())
    assert names(PROJECT["dependencies"]) <= pinned
    for extra, modules in extras.MODULES.items():
        declared = names(PROJECT["optional-dependencies"][extra])
        assert declared <= {canonicalize_name(o) for module in modules for o in owners[module]}
        assert not declared & names(PROJECT["dependencies"])
        assert declared <= pinned or extra == "open3d"
        assert not extras.lacking(extra, "it")


@pytest.mark.slow
def test_the_site_loads_without_extras_and_just_what_cannot_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "saliency_web.settings")
    monkeypatch.setenv("SALIENCY_DATA_DIR", str(tmp_path))
    hidden = [module for modules in extras.MODULES.values() for module in modules]
    command = [sys.executable, "-c", WITH_HIDDEN_MODULES, *hidden]
    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    lacking, failing = json.loads(ended.stdout)
    assert lacking == failing
    assert {"volumetric", "volumetric-plus", "d3net", "dinov2"} <= set(lacking)
    assert not {"volume-only", "fusion-rc", "dtm", "cns", "bag-of-words"} & set(lacking)


@pytest.mark.parametrize(
    ("arguments", "subject"),
    [
        (["predict", "volumetric", "scenes", "--out", "maps"], "volumetric"),
        (["summarise", "scenes", "--out", "maps", "--method", "rc"], "summarising"),
        (["train", "mirv", "scenes", "--out", "model"], "mirv"),
        (["weights", "add", "mirv", "Model_50_gen.pth"], "adding weights"),
    ],
)
def test_a_command_names_the_extra_before_it_reads_a_file(base_install, arguments, subject):
    with pytest.raises(InputError) as refusal:
        call_command(*arguments)
    assert str(refusal.value) == f"{subject} {NETWORKS}"


def test_the_list_of_weights_names_the_extra(base_install, capsys):
    call_command("weights", "list")
    assert f"mirv     {NETWORKS}\n" in capsys.readouterr().out


@pytest.mark.parametrize("kind", [sw.InputError, ImportError])
def test_python_names_the_extra(base_install, kind):
    pictures = np.zeros((2, 48, 64, 3), np.uint8)
    with pytest.raises(kind, match=r"^volumetric-plus needs the networks extra"):
        sw.predict("volumetric-plus", pictures)
    with pytest.raises(kind, match=r"^summarising needs the networks extra"):
        sw.summarise(pictures)
    assert sw.predict("centre-prior", pictures).shape == (2, 48, 64)


@pytest.mark.parametrize(
    ("variable", "value", "read"),
    [
        ("DATABASE_URL", "postgresql://u:secret@db.test/d", lambda: environment.database(ROOT)),
        ("SALIENCY_REDIS_URL", "redis://:secret@queue.test/0", environment.redis_url),
        ("SALIENCY_STORE_URL", "https://k:secret@s3.test/b", environment.store_options),
    ],
)
def test_a_setting_that_names_a_service_names_the_extra(
    base_install, monkeypatch, variable, value, read
):
    monkeypatch.delenv(variable, raising=False)
    read()
    monkeypatch.setenv(variable, value)
    with pytest.raises(InputError, match=f"{variable} needs the services extra") as refusal:
        read()
    assert "secret" not in str(refusal.value)


def test_a_network_is_not_offered_or_started(base_install, project):
    api = project.api
    methods = {method["name"]: method for method in api.get("methods")}
    assert (methods["rc"]["is_ready"], methods["rc"]["lacking"]) == (True, "")
    for name in ("volumetric", "d3net"):
        line = f"{name} {NETWORKS}"
        assert (methods[name]["is_ready"], methods[name]["lacking"]) == (False, line)
        assert api.post(f"{project.at}/runs", 400, methods=["rc", name])["detail"] == line
        assert f"{name} {ON_A_PAGE}" in api.page("/methods/")
        assert f'value="{name}" disabled' in api.page(f"/{project.at}/runs/")
    assert api.get(f"{project.at}/runs") == []
    assert f"Summarising {ON_A_PAGE}" in api.page("/try/")
    administrator = Api("admin")
    assert "Checkpoint file" not in administrator.page("/methods/")
    refused = administrator.call("post", "methods/mirv/weights", {}, 400, "multipart")
    assert refused["detail"] == f"mirv {NETWORKS}"


def in_this_process(progress, function, *arguments, **options):
    """A child process would find the extras."""
    return function(*arguments)


def test_selection_is_refused_and_a_study_that_has_it_says_why(base_install, project, monkeypatch):
    api, line = project.api, f"One-click selection {NETWORKS}"
    refused = api.post(f"{project.at}/marking-studies", 400, name="a", allows_selection=True)
    assert f"{line}." in str(refused)
    study, _ = project.study("marking")
    api.patch(f"marking-studies/{study}", 400, allows_selection=True)

    monkeypatch.setattr(click_segmentation, "run_in_subprocess", in_this_process)
    MarkingStudy.objects.filter(pk=study).update(allows_selection=True)  # as from an archive
    page = api.patch(f"marking-studies/{study}", name="b", allows_selection=True)["page"]
    finish_jobs()
    assert [j["message"] for j in api.get(f"{project.at}/jobs") if j["state"] == "failed"] == [line]
    assert f"{ON_A_PAGE}. Until then" in api.page(page)
    api.patch(f"marking-studies/{study}", allows_selection=False)


@pytest.mark.slow
def test_scenes_are_classified_by_what_needs_no_network(base_install, make_project, monkeypatch):
    monkeypatch.setattr(predictions, "run_in_subprocess", in_this_process)
    rooms = [*NAMES[:2], *NAMES[-2:]]
    project = make_project(rooms, manifest=[(name, name, name[:-2]) for name in rooms])
    project.api.post(f"{project.at}/papers/meena-table-6")
    finish_jobs()
    page = project.api.page(f"/{project.at}/scene-types/")
    assert 'id="matrix-bag-of-words"' in page
    assert page.count(f"This classifier {ON_A_PAGE}.") == 2
