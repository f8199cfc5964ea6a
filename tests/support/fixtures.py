"""The fixtures that tests of all folders share."""

import os

import pytest

from tests.conftest import DATA
from tests.support.rooms import NAMES, write_rooms


def missing(what):
    """Skips a test that lacks a program or data. Under CI, where nothing may lack, it fails."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(what)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real scenes and reference outputs, which are not ours to ship."""
    if not DATA.is_dir():
        missing(f"no real data at {DATA}: set SALIENCY_TEST_DATA")
    return DATA


@pytest.fixture
def make_project(db, tmp_path):
    """A project with rooms in it; the arguments are those of `write_rooms`."""
    from tests.support.client import (
        ProjectClient,  # needs Django, which is set up after plugins load
    )

    def make(names=NAMES[:3], username="owner", **contents):
        folder = write_rooms(tmp_path / username, names, **contents) if names else None
        return ProjectClient(username, folder)

    return make


@pytest.fixture
def project(make_project):
    return make_project()
