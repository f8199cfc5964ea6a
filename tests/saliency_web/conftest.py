import json
import sys
from dataclasses import dataclass

import numpy as np
import pytest

from pipeline.methods.method import Method
from pipeline.methods.model import Model
from pipeline.methods.registry import METHODS
from saliency_web.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    def failure(self):
        assert self.status != 0
        assert not self.out
        [line] = self.err.splitlines()
        return line


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs a command line in this process."""

    def run(line, *paths):
        monkeypatch.setattr(sys, "argv", ["manage.py", *line.split(), *map(str, paths)])
        try:
            main()
        except SystemExit as stop:
            print(stop.code, file=sys.stderr)
            return Outcome(1, *capsys.readouterr())
        return Outcome(0, *capsys.readouterr())

    return run


@pytest.fixture
def memo(monkeypatch, tmp_path):
    """A method that trains in no time."""
    Model({"seen": np.zeros(0)}).save(path := tmp_path / "shipped.npz")
    method = Method(
        "memo", "Memo", "", "", "tests.support.leak_detecting_method", default_model=path
    )
    monkeypatch.setitem(METHODS, "memo", method)
    return "memo"
