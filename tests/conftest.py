import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("SALIENCY_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()
# Named even if it is missing, so that no test fetches the table.
os.environ.setdefault("SALIENCY_COLOUR_NAMES", str(DATA / "w2c.mat"))
# As in the product: test processes share the cores.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

pytest_plugins = ["tests.support.fixtures", "tests.support.services", "tests.support.second_pass"]


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the long tests")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--all"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("long")])
        items[:] = [item for item in items if not item.get_closest_marker("long")]


@pytest.fixture(scope="session")
def real_data():
    """The folder of real scenes and reference outputs, which are not ours to ship."""
    if not DATA.is_dir():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"no real data at {DATA}: set SALIENCY_TEST_DATA")
    return DATA
