import re

import pytest
from django.core.management import get_commands

from pipeline import __version__


def test_the_help_lists_our_commands_as_they_are_typed_and_no_others(run):
    ours = {name for name, app in get_commands().items() if app == "saliency_web"}
    listed = re.findall(r"^  (\w+)", run("--help").out, re.MULTILINE)
    assert set(listed) == ours - {"migrate", "import_scenes"} | {"import"}


@pytest.mark.parametrize("line", ["import --help", "help import"])
def test_a_commands_help_has_its_own_name_and_options(run, line):
    said = run(line).out
    assert said.startswith("usage: import [-h]")
    assert "--dry-run" in said
    assert "--pythonpath" not in said


def test_a_wrong_call_points_to_the_help_as_it_is_typed(run):
    assert run("import").failure().endswith("(see import --help)")


def test_the_version_is_ours(run):
    assert run("--version").out == f"{__version__}\n"


@pytest.mark.parametrize("command", ["backup", "export_project 1"])
def test_a_missing_folder_is_not_taken_for_the_name_of_a_file(run, command, tmp_path):
    assert "there is no folder" in run(command, f"{tmp_path}/nightly/").failure()
    assert not (tmp_path / "nightly").exists()
