"""The wheel, and installs that know nothing of the checkout."""

import html
import json
import os
import re
import shutil
import site
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import urljoin

import pytest

from benchmarks.signing_in import signed_in_opener
from pipeline import __version__
from pipeline.methods.registry import METHODS
from tests.support import server as servers
from tests.support.rooms import NAMES, ROOMS, write_rooms

ROOT = Path(__file__).parents[1]
PACKAGES = ("saliency_web", "annotation", "evaluation", "pipeline")
ASSETS = ("templates", "static")
SHIPPED_HEADS = """
from pipeline.methods.registry import METHODS
for method in METHODS.values():
    if method.shipped_model and method.shipped_model.arrays:
        print(method.default_model, *dict(method.other_models).values())
"""
# Prints each method's AUC on one room, or why it did not run.
EVERY_METHOD = """
import json, sys
from PIL import Image
import saliency_web as sw
from pipeline.methods.registry import METHODS

folder, room = sys.argv[1:]
rgb, depth, mask = (Image.open(f"{folder}/{part}/{room}.png") for part in ("rgb", "depth", "gt"))
outcomes = {}
for name in METHODS:
    try:
        outcomes[name] = sw.score(sw.predict(name, rgb, depth, depth_scale=1000), mask)["auc"]
    except ImportError as error:
        outcomes[name] = str(error)
print(json.dumps(outcomes))
"""
EVERY_MODULE = """
import importlib, os, pkgutil, sys
import django

os.environ |= {"DJANGO_SETTINGS_MODULE": "saliency_web.settings", "SALIENCY_DATA_DIR": "data"}
django.setup()
for package in sys.argv[1:]:
    for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
        if not module.name.endswith(("__main__", "wsgi")):  # these start the site
            importlib.import_module(module.name)
"""


def run(*command, **options):
    ended = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def source_files(*folders):
    paths = (path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file())
    return {path.relative_to(ROOT).as_posix() for path in paths if "__pycache__" not in path.parts}


class Environment:
    """A new one. `borrowed` are folders of dependencies that it need not install."""

    def __init__(self, folder, borrowed=()):
        run(sys.executable, "-m", "venv", "--without-pip", folder)
        self.python, self.command = folder / "bin" / "python", folder / "bin" / "saliency-web"
        (self.packages,) = folder.glob("lib/*/site-packages")
        (self.packages / "borrowed.pth").write_text("\n".join(map(str, borrowed)))

    def pip(self, *arguments):
        run(sys.executable, "-m", "pip", "--python", self.python, *arguments)


@pytest.fixture(autouse=True)
def outside_the_checkout(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in ("PYTHONPATH", "DJANGO_SETTINGS_MODULE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


@pytest.mark.slow
def test_the_wheel_holds_all_code_pages_assets_and_heads_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as packed:
        held = {name for name in packed.namelist() if ".dist-info/" not in name}
    assets = {f"saliency_web/{name}" for name in source_files(*ASSETS)}
    assert held == source_files(*PACKAGES) | assets


def test_the_citation_is_of_this_version():
    assert f"\nversion: {__version__}\n" in (ROOT / "CITATION.cff").read_text()


@pytest.mark.slow
def test_a_package_of_the_same_name_is_noticed_at_the_start(wheel, tmp_path):
    installed = Environment(tmp_path / "environment", site.getsitepackages())
    installed.pip("install", "--no-deps", "--no-index", "--no-compile", wheel)

    def complaint(**environment):
        command = [installed.command, "mos", "--help"]
        ended = subprocess.run(
            command, env=os.environ | environment, capture_output=True, text=True
        )
        return ended.returncode and ended.stderr

    assert not complaint()
    (tmp_path / "evaluation.py").touch()
    assert "evaluation.py hides Saliency Web's package" in complaint(PYTHONPATH=str(tmp_path))
    (installed.packages / "pipeline" / "__init__.py").write_text("VERSION = 4\n")
    assert "another distribution has overwritten" in complaint()


@pytest.fixture(scope="module")
def base(wheel, tmp_path_factory):
    """With the dependencies that pip picks for the wheel, and no others. It is the slow part."""
    folder = tmp_path_factory.mktemp("installed")
    installed = Environment(folder)
    installed.pip("install", wheel)
    yield installed
    shutil.rmtree(folder)


@pytest.mark.long
def test_the_base_install_takes_at_most_1200_megabytes(base):
    assert sum(path.lstat().st_blocks * 512 for path in base.packages.rglob("*")) <= 1.2e9


@pytest.mark.long
def test_the_base_install_runs_every_method_without_a_network(base, real_data, tmp_path):
    """`real_data` has the table of colour names."""
    rooms = write_rooms(tmp_path / "rooms", NAMES[:1])
    outcomes = json.loads(run(base.python, "-c", EVERY_METHOD, rooms, NAMES[0]))
    networks = {name for name, outcome in outcomes.items() if isinstance(outcome, str)}
    assert not networks & {"volume-only", "fusion-rc", "depth3d", "dtm", "cns"}
    assert outcomes.keys() == METHODS.keys()
    for name, outcome in outcomes.items():
        if name in networks:
            assert METHODS[name].weights or METHODS[name].checkpoint
            assert outcome.startswith(f"{name} needs the networks extra")
        else:
            assert 0 <= outcome <= 1, name
    run(base.command, "predict", "volume-only", rooms, "--out", "maps")
    run(base.command, "score", "--truth", rooms / "gt", "--maps", "maps")


@pytest.mark.long
def test_the_base_install_names_the_extra_in_one_line(base, tmp_path):
    def complaint(*arguments, **environment):
        environment |= {"SALIENCY_DATA_DIR": str(tmp_path / "data")}
        ended = subprocess.run(
            [base.command, *arguments], env=os.environ | environment, capture_output=True, text=True
        )
        assert (ended.returncode, ended.stderr.count("\n")) == (1, 1), ended.stderr
        return ended.stderr

    assert "saliency-web[networks]" in complaint("summarise", ROOMS, "--out", "summaries")
    assert "saliency-web[services]" in complaint("link", DATABASE_URL="postgresql://db.test/site")


@pytest.mark.long
def test_the_command_in_that_line_completes_the_install(base, tmp_path):
    """The extras go into an environment of their own, so that the base stays as it is."""
    full = Environment(tmp_path / "environment", [base.packages])
    try:
        full.pip("install", "--no-compile", "saliency-web[networks,services]")
        run(full.python, "-c", EVERY_MODULE, *PACKAGES)
        command = [full.python, "-m", "saliency_web", "summarise", ROOMS / "rgb" / "bedroom-1.jpg"]
        ended = subprocess.run([*command, "--out", "out", "--json"], capture_output=True, text=True)
    finally:
        shutil.rmtree(full.packages)
    if "could not be downloaded" in ended.stderr:
        pytest.skip(ended.stderr)
    assert ended.returncode == 0, ended.stderr
    assert json.loads(ended.stdout)["scenes"][0]["scene_type"] == "bedroom"


@pytest.mark.long
def test_an_install_from_git_has_all_that_the_wheel_has(wheel, base, tmp_path):
    """Of the last commit."""
    installed = Environment(tmp_path / "environment", [base.packages])
    installed.pip("install", "--no-compile", "--no-deps", "-I", f"git+{ROOT.as_uri()}")
    with zipfile.ZipFile(wheel) as packed:
        assert [
            name for name in packed.namelist() if not (installed.packages / name).exists()
        ] == []
    assert run(installed.command, "--version").strip() == __version__


@pytest.mark.long
def test_the_base_install_serves_the_demo(base, monkeypatch, tmp_path):
    data = tmp_path / "data"
    heads = run(base.python, "-c", SHIPPED_HEADS).split()
    assert {Path(head).relative_to(base.packages).as_posix() for head in heads} == {
        name for name in source_files("pipeline/methods") if name.endswith(".npz")
    }
    monkeypatch.setattr(sys, "executable", str(base.python))
    monkeypatch.setattr(servers, "MANAGE", base.command)
    data.mkdir()  # so that the installed code migrates it
    with servers.Server(data) as server:
        at = f"projects/{server.api('demo/', {})['id']}"

        def is_scored():
            assert [job for job in server.api(f"{at}/jobs/") if job["state"] == "failed"] == []
            figures = {r["name"]: r["figures"] for r in server.api(f"{at}/leaderboard/")["rows"]}
            trained = "fusion-rc (question=defines)", "volume-only"
            return all("auc" in figures.get(name, ()) for name in trained)

        servers.wait_for(is_scored, 1200)
        browser = signed_in_opener(server.link)
        seen = visit_all(browser, server.url)
        for name in source_files("static"):
            assert browser.open(f"{server.url}/{name}").read() == (ROOT / name).read_bytes()
    assert {"/projects/N/gallery/", "/scenes/N/", "/runs/N/", "/methods/", "/task/N/"} <= seen
    assert "Traceback" not in server.log.read_text()


def visit_all(browser, url):
    """One address of each shape that any page links to or loads. An error status raises."""
    waiting, seen = [f"{url}/"], set()
    for address in waiting:
        shape = re.sub(r"/(\d+|[\da-f-]{32,})(?=/)", "/N", address.removeprefix(url).split("?")[0])
        if shape in seen:
            continue
        seen.add(shape)
        with browser.open(address) as response:
            content = response.read()
        if response.headers.get_content_type() == "text/html":
            found = re.findall(r'(?:href|src)="([^"#]+)', content.decode())
            links = (urljoin(address, html.unescape(link)) for link in found)
            waiting += [link for link in links if link.startswith(f"{url}/")]
    return seen
