import shutil
import sys

import numpy as np
import pytest
from PIL import Image

from pipeline.methods.checkpoints import PARTS, checkpoint_digest, missing_parts
from saliency_web.cli import main
from tests.pipeline.methods.networks.made_weights import flat_d3net, saved
from tests.pipeline.scene_files import scene, write


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Gives what was printed. pytest-django fails any of these tests that opens a database."""

    def run(line):
        monkeypatch.setattr(sys, "argv", ["manage.py", *line.split()])
        main()
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SALIENCY_DATA_DIR", "data")
    for part in PARTS["d3net"]:
        saved({"model": flat_d3net(part, 0.5)}, tmp_path / part)
    write(tmp_path, {"page.pth": "<html>Sign in</html>"})
    yield run
    shutil.rmtree("data", ignore_errors=True)


def test_list_says_what_to_download_and_writes_nothing(run, tmp_path):
    listing = run("weights list")
    assert "d3net    needs RgbNet.pth, RgbdNet.pth, DepthNet.pth from https://drive." in listing
    assert "code is qcra" in listing
    assert str(tmp_path / "data" / "weights") in listing
    assert not (tmp_path / "data").exists()


@pytest.mark.slow
def test_predict_works_once_the_weights_are_added(run, tmp_path):
    write(tmp_path / "scenes", scene("a"))
    with pytest.raises(SystemExit, match=r"\./run weights add d3net RgbNet\.pth"):
        run("predict d3net scenes --out maps")
    assert not (tmp_path / "maps" / "a.png").exists()

    said = run("weights add d3net DepthNet.pth RgbNet.pth RgbdNet.pth").splitlines()
    assert [line.endswith("ready to run.") for line in said] == [False, False, True]
    assert f"d3net    ready, digest {checkpoint_digest('d3net')[:16]}\n" in run("weights list")
    run("predict d3net scenes --out maps")
    assert np.unique(Image.open("maps/a.png")).tolist() == [127]


def test_a_refused_file_does_not_hold_back_the_others(run):
    with pytest.raises(SystemExit, match=r"page\.pth: the file is a web page.* \| absent\.pth: "):
        run("weights add d3net page.pth RgbNet.pth absent.pth")
    assert missing_parts("d3net") == ["RgbdNet.pth", "DepthNet.pth"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("weights", "required: action"),
        ("weights remove", "invalid choice"),
        ("weights add d3net", "weights add METHOD FILE"),
        ("weights list d3net", "or weights list"),
        ("weights add ft RgbNet.pth", "'ft' takes no checkpoint"),
        ("weights add mirv RgbNet.pth", "the weights of d3net, not of mirv"),
    ],
)
def test_a_failure_is_one_line(line, cause, run):
    with pytest.raises(SystemExit, match=cause) as stop:
        run(line)
    assert "\n" not in stop.value.code
