import numpy as np
import pytest

from pipeline.methods.model import Model
from pipeline.overlap.fingerprint import fingerprint
from tests.tools.test_plus_tools import rows_of, write_rooms
from tools import train_networks, train_plus


@pytest.mark.long
def test_a_network_is_trained_and_scored_on_other_rooms(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(  # these beds are too small to count
        train_networks, "large_stationary", lambda classes, points, ids: classes == ids["bed"]
    )
    write_rooms(tmp_path / "nyu", range(4))
    write_rooms(tmp_path / "nyu-masks", (10, 11))
    out = tmp_path / "out"
    line = [str(tmp_path), "--out", str(out), "--only", "cns", "mirv", "--epochs", "1"]
    train_networks.main([*line, "--backbones", "frozen"])
    names = [row[0].strip() for row in rows_of(capsys.readouterr().out)[1:]]
    assert names == ["cns", "mirv, trained here"]

    learnt, _ = train_plus.split_rooms(tmp_path / "nyu")
    model = Model.load(out / "mirv.safetensors")
    assert model.scenes == tuple(fingerprint(scene.frame().rgb) for scene in learnt)
    assert np.mean(train_networks.furniture(learnt[0], out / "masks") != learnt[0].mask()) < 0.01

    (tmp_path / "nyu-masks").rename(tmp_path / "unused")
    (tmp_path / "nyu").rename(tmp_path / "nyu-masks")
    with pytest.raises(SystemExit, match="mirv was trained on some of the scenes"):
        train_networks.main(line)
