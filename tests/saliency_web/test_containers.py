"""What can be known of the Dockerfile and the compose file without an engine to run them."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import yaml
from django.core.management import load_command_class

from saliency_web import environment
from tests.support.services import ROOT

DOCKERFILE = (ROOT / "Dockerfile").read_text()
SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]


def test_the_package_builds_from_what_the_image_is_given(tmp_path):
    for name in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, tmp_path / name, ignore=lambda *_: ["__pycache__"])
        else:
            shutil.copy(ROOT / name, tmp_path)
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
    subprocess.run(build, cwd=tmp_path, check=True)
    (wheel,) = tmp_path.glob("dist/*.whl")
    assert "saliency_web/templates/site.html" in zipfile.ZipFile(wheel).namelist()


def test_the_image_leaves_out_every_cuda_library_and_nothing_else():
    left_out = re.compile(re.search(r"grep -vE '(.*?)'", DOCKERFILE)[1])
    for pin in (ROOT / "requirements.txt").read_text().splitlines():
        assert bool(left_out.match(pin)) == bool(re.search("nvidia|cuda|triton", pin)), pin


def test_the_containers_commands_exist_and_log_no_link():
    def options(name, *arguments):
        parser = load_command_class("saliency_web", name).create_parser("saliency-web", name)
        return parser.parse_args(arguments)

    assert options(*json.loads(re.search(r"^CMD (.*)", DOCKERFILE, re.MULTILINE)[1])).no_link
    assert options(*SERVICES["worker"]["command"]).queue is None


def test_the_compose_files_variables_lead_to_its_own_services(monkeypatch):
    for name, value in SERVICES["worker"]["environment"].items():
        defaults = re.sub(r"\$\{\w+:-(.*?)\}", r"\1", value)
        monkeypatch.setenv(name, re.sub(r"\$\{.*?\}", "password", defaults))
    database = environment.database(Path())
    assert database["HOST"] in SERVICES
    assert (
        database["USER"] == database["NAME"] == SERVICES["postgres"]["environment"]["POSTGRES_USER"]
    )
    assert environment.redis_url().split("/")[2] in SERVICES
    assert environment.public_address().origin == "http://localhost:8000"
    assert environment.store_options() == {}
