"""The wheel, and installs that know nothing of the checkout."""

import html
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
from tests.support import server as servers

ROOT = Path(__file__).parents[1]
PACKAGES = ("saliency_web", "annotation", "evaluation", "pipeline")
ASSETS = ("templates", "static")
SHIPPED_HEADS = """
from pipeline.methods.registry import METHODS
for method in METHODS.values():
    if method.is_trainable and method.shipped_model.arrays:
        print(method.default_model)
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
def from_wheel(wheel, tmp_path_factory):
    """With the dependencies that pip picks for the wheel, and no others. It is the slow part."""
    folder = tmp_path_factory.mktemp("installed")
    installed = Environment(folder)
    installed.pip("install", "--no-compile", wheel)
    yield installed
    shutil.rmtree(folder)


@pytest.mark.long
def test_the_wheel_serves_the_demo(from_wheel, monkeypatch, tmp_path):
    serves_the_demo(from_wheel, monkeypatch, tmp_path / "data")


@pytest.mark.long
def test_an_install_from_git_serves_the_demo(from_wheel, monkeypatch, tmp_path):
    """Of the last commit. pip finds its dependencies in the wheel's environment."""
    from_wheel.pip("uninstall", "--yes", "saliency-web")
    installed = Environment(tmp_path / "environment", [from_wheel.packages])
    installed.pip("install", f"git+{ROOT.as_uri()}")
    serves_the_demo(installed, monkeypatch, tmp_path / "data")


def serves_the_demo(installed, monkeypatch, data):
    heads = run(installed.python, "-c", SHIPPED_HEADS).split()
    assert {Path(head).relative_to(installed.packages).as_posix() for head in heads} == {
        name for name in source_files("pipeline/methods") if name.endswith(".npz")
    }
    monkeypatch.setattr(sys, "executable", str(installed.python))
    monkeypatch.setattr(servers, "MANAGE", installed.command)
    data.mkdir()  # so that the installed code migrates it
    with servers.Server(data) as server:
        at = f"projects/{server.api('demo/', {})['id']}"

        def is_scored():
            assert [job for job in server.api(f"{at}/jobs/") if job["state"] == "failed"] == []
            figures = {r["name"]: r["figures"] for r in server.api(f"{at}/leaderboard/")["rows"]}
            return all("auc" in figures.get(name, ()) for name in ("fusion-rc", "volume-only"))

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
