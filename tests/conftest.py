"""Chooses which tests run, and in which order. The shared fixtures are in tests/support/."""

import gc
import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("SALIENCY_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()
# Named even if it is missing, so that no test fetches the table.
os.environ.setdefault("SALIENCY_COLOUR_NAMES", str(DATA / "w2c.mat"))
# As in the product: test processes share the cores.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
# The tests start hundreds of processes, each of which would compile our code again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

pytest_plugins = ["tests.support.fixtures", "tests.support.services", "tests.support.second_pass"]

# A test that uses one of these is slow, without being marked so.
SLOW_FIXTURES = {"browser", "server", "postgres", "redis", "store", "real_data"}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the slow tests")
    parser.addoption("--all", action="store_true", help="also run the long tests")


def is_slow(item):
    return bool(SLOW_FIXTURES & set(item.fixturenames) or item.get_closest_marker("slow"))


def pytest_collection_modifyitems(config, items):
    def is_chosen(item):
        if item.get_closest_marker("long"):
            return config.getoption("--all")
        return not (config.getoption("--quick") and is_slow(item))

    config.hook.pytest_deselected(items=[item for item in items if not is_chosen(item)])
    items[:] = filter(is_chosen, items)
    # The longest files start first, so that short ones are left to keep both processes busy.
    slow_files = {item.path for item in items if is_slow(item)}
    items.sort(key=lambda i: (i.path.parent.name != "browser", i.path not in slow_files, i.path))


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What the tests import stays to the end, so the garbage collector need never scan it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()
