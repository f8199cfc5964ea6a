"""What the API and the commands on files need of the system, each tried in a new process."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.pipeline.scene_files import object_mask, scene, write

ROOT = Path(__file__).parents[3]
AS_ON_WINDOWS = """
import os, signal, socket, sys
for name in ("fcntl", "resource", "pwd", "grp", "termios"):
    sys.modules[name] = None
for name in ("fork", "killpg", "setsid", "sched_getaffinity", "O_DIRECTORY"):
    vars(os).pop(name, None)
for name in ("SIGKILL", "SIGHUP", "SIGALRM", "SIGQUIT", "SIGUSR1", "alarm"):
    delattr(signal, name)
del socket.AF_UNIX
"""
USES_THE_API = """
import numpy as np
import saliency_web as sw
for name in sw.__all__:
    getattr(sw, name)
rgb = np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype=np.uint8)
depth = np.add.outer(np.arange(48.0), np.arange(64)) + 1000
print(sw.score(sw.predict("nearness", rgb, depth, depth_scale=1000), depth < 1040)["auc"])
"""
RUNS_COMMANDS = """
from importlib import import_module
from saliency_web.cli import main
from saliency_web.management.overview import FILE_COMMANDS, MODULES
for name in FILE_COMMANDS:
    import_module(f"saliency_web.management.commands.{MODULES.get(name, name)}")
for line in sys.argv[1:]:
    sys.argv = ["saliency-web", *line.split()]
    main()
"""


def python(folder, script, *arguments):
    (folder / "script.py").write_text(script)
    environment = os.environ | {"PYTHONPATH": str(ROOT), "SALIENCY_DATA_DIR": str(folder / "data")}
    environment.pop("DJANGO_SETTINGS_MODULE", None)
    command = [sys.executable, "script.py", *arguments]
    ended = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert not (folder / "data").exists()
    return ended


@pytest.mark.slow
def test_the_api_needs_no_django_torch_open3d_data_folder_or_unix(tmp_path):
    (tmp_path / "evaluation.py").write_text("raise SystemExit('a script of the user')")
    loaded = "print(*{'django', 'torch', 'open3d', 'pandas'} & set(sys.modules))"
    ended = python(tmp_path, AS_ON_WINDOWS + USES_THE_API + loaded)
    assert (ended.stderr, ended.stdout.split()) == ("", ["1.0"])


def test_a_users_own_pipeline_is_named(tmp_path):
    (tmp_path / "pipeline.py").write_text("raise SystemExit('a script of the user')")
    last = python(tmp_path, "from saliency_web import score").stderr.splitlines()[-1]
    assert last.startswith(f"ImportError: {tmp_path / 'pipeline.py'} hides Saliency Web's package")
    assert "rename it" in last


@pytest.mark.slow
def test_the_commands_on_files_need_no_unix_and_the_site_says_that_it_does(tmp_path):
    write(tmp_path / "scenes", scene("a"))
    votes = "stimulus,subject,score\nb,1,2\n"
    write(tmp_path, {"p/a.png": object_mask(), "q/a.png": object_mask(), "votes.csv": votes})
    ended = python(
        tmp_path,
        AS_ON_WINDOWS + RUNS_COMMANDS,
        "predict nearness scenes --out pred/near/rooms",
        "consensus p q --min-votes 2 --out gt/rooms",
        "mos votes.csv --json",
        "score --truth gt --maps pred --out paper --json",
        "token",
    )
    assert ended.stderr.splitlines()[-1].startswith("Error: the site needs Linux or macOS")
    assert json.loads(ended.stdout.splitlines()[-1])["near"]["rooms"]["auc"] == 1
    assert (tmp_path / "paper/f-curve-rooms.pdf").read_bytes().startswith(b"%PDF")
