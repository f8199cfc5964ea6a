"""Installs the package that docs/your-method.md shows, word for word."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pipeline.methods.plugins import load_plugins
from tests.support.rooms import NAMES, read_picture, write_rooms
from tests.support.server import manage

GUIDE = Path(__file__).parents[3] / "docs" / "your-method.md"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("installed")
    for name, text in re.findall(r"```\w+\n# (\S+)\n(.*?)```", GUIDE.read_text(), re.DOTALL):
        (source / name).write_text(text)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--target", target, source], check=True)
    return target


@pytest.fixture
def on_path(installed, tmp_path, monkeypatch):
    """A copy that a test may change."""
    shutil.copytree(installed, tmp_path / "copy")
    monkeypatch.syspath_prepend(tmp_path / "copy")
    yield tmp_path / "copy" / "near_things.py"
    sys.modules.pop("near_things", None)


@pytest.mark.slow
def test_the_installed_method_runs_from_the_command_line(installed, tmp_path):
    folder = write_rooms(tmp_path / "rooms", NAMES[:1])
    arguments = ["predict", "near-things", folder, "--out", tmp_path / "maps", "--set", "reach=3"]
    ended = manage(tmp_path, *arguments, PYTHONPATH=str(installed))
    assert ended.returncode == 0, ended.stderr
    metres = read_picture(folder / "depth" / f"{NAMES[0]}.png") / 1000
    expected = np.where(metres > 0, 255 * np.exp(-metres / 3), 0)
    np.testing.assert_allclose(
        read_picture(tmp_path / "maps" / f"{NAMES[0]}.png"), expected, atol=0.51
    )


def test_an_edit_changes_what_its_maps_are_keyed_by(on_path):
    before = load_plugins(())[0]["near-things"].package
    on_path.write_text(on_path.read_text() + "\n# Changed.\n")
    assert before.startswith("near-things 1.0")
    assert load_plugins(())[0]["near-things"].package != before


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("import a_library_that_is_missing", "a_library_that_is_missing"),
        ("raise SystemExit(2)", "SystemExit: 2"),
        ("METHOD = replace(METHOD, default_model=Path('left-out.npz'))", "left-out.npz"),
        ("METHOD = replace(METHOD, upstream=('rc', 'gone'))", "builds on gone,"),
    ],
)
def test_a_broken_package_is_reported_and_stops_nothing(on_path, ending, cause):
    imports = "from dataclasses import replace; from pathlib import Path"
    on_path.write_text("\n".join([on_path.read_text(), imports, ending]))
    methods, problems = load_plugins(["rc"])
    assert methods == {}
    assert cause in problems["near-things"]


def test_a_package_cannot_replace_a_method(on_path):
    assert "already a method" in load_plugins(["near-things"])[1]["near-things"]
