import pytest

from tests.support.rooms import NAMES, write_rooms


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
