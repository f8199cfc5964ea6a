"""What `./run` does with an environment that it finds. Each test has a copy of the script."""

import shutil
import subprocess
from pathlib import Path

import pytest

RUN = Path(__file__).parent.parent / "run"


@pytest.fixture
def checkout(tmp_path):
    """Its environment has all that it needs but Python. The system's Python only logs its use."""
    shutil.copy(RUN, tmp_path)
    (tmp_path / ".venv/bin").mkdir(parents=True)
    for name in ("requirements.txt", ".venv/requirements.txt", ".venv/bin/pip"):
        (tmp_path / name).touch()
    script(tmp_path / "python3", 'echo "$@" >> "$0.log"', 0o755)
    return tmp_path


def script(path, body, mode):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(mode)


def run(checkout, command="help"):
    environment = {"PATH": f"{checkout}:/usr/bin:/bin"}
    arguments = ["sh", checkout / "run", *command.split()]
    return subprocess.run(arguments, env=environment, capture_output=True, text=True)


def test_an_environment_whose_python_may_not_be_executed_is_left_alone(checkout):
    script(checkout / ".venv/bin/python", "", 0o644)
    ended = run(checkout)
    assert (ended.returncode, ended.stderr.count("\n")) == (1, 1)
    assert "Check its permissions" in ended.stderr
    assert not (checkout / "python3.log").exists()


def test_an_environment_whose_python_is_gone_is_made_again(checkout):
    (checkout / ".venv/bin/python").symlink_to(checkout / "uninstalled")
    run(checkout)
    assert "-m venv --clear" in (checkout / "python3.log").read_text()


def test_an_environment_without_pip_is_completed_and_not_emptied(checkout):
    script(checkout / ".venv/bin/python", "", 0o755)
    (checkout / ".venv/bin/pip").unlink()
    assert run(checkout).returncode == 0
    assert f"-m venv {checkout}" in (checkout / "python3.log").read_text()


@pytest.mark.parametrize("failing", ["nothing", "npm", "pip", "mypy", "tsc", "pytest"])
def test_a_step_that_fails_is_the_runs_failure_also_beside_another(checkout, failing):
    (checkout / "node_modules/.bin").mkdir(parents=True)
    for name in ("requirements-dev.txt", "package-lock.json"):
        (checkout / name).touch()
    body = f'echo "${{0##*/}} $2"; case "${{0##*/}} $2 " in *"{failing} "*) exit 1; esac'
    for name in (".venv/bin/python", ".venv/bin/lint-imports", "npm", "node_modules/.bin/tsc"):
        script(checkout / name, body, 0o755)
    ended = run(checkout, "test --quick")
    assert ended.returncode == (failing != "nothing")
    assert ended.stdout.count("python pytest") == (failing in ("nothing", "pytest"))
