"""Makes or describes the sample project on a real data folder, in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def described(data, action="describe", root=ROOT, **environment):
    """Starts the site as `serve` does, does its jobs, and describes each project."""
    return printed_by("sample_site", data, action, root, **environment)


def printed_by(module, data, action, root=ROOT, **environment):
    """Runs a module of this package on a data folder, and returns the JSON that it prints."""
    ended = subprocess.run(
        [sys.executable, "-m", f"tests.support.{module}", action],
        cwd=root,
        env=os.environ | {"SALIENCY_DATA_DIR": str(data)} | environment,
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)


def main(action):
    os.environ["DJANGO_SETTINGS_MODULE"] = "saliency_web.settings"
    from django.test.utils import setup_test_environment

    from saliency_web.cli import set_up_django

    set_up_django()
    setup_test_environment()
    from annotation import models
    from evaluation.receivers import catch_up
    from saliency_web.server.startup import prepare_site
    from tests.support import sample_project
    from tests.support.client import Api
    from tests.support.description import describe

    prepare_site()
    if action == "make":
        with tempfile.TemporaryDirectory() as folder:
            made = sample_project.sample_project("admin", Path(folder))
            if hasattr(models, "GoldScene"):  # since release 0.3.0
                sample_project.add_corrections(made, Path(folder))
    projects = list(models.Project.objects.order_by("id"))
    for project in projects:
        catch_up(project)
    print(json.dumps([describe(Api("admin"), project.pk) for project in projects]))


if __name__ == "__main__":
    main(sys.argv[1])
