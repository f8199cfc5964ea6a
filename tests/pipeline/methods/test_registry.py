import importlib.util
import subprocess
import sys

import pytest

from pipeline.errors import InputError
from pipeline.methods.registry import METHODS, method_named
from tests.conftest import ROOT

LISTING = """
import sys
from pipeline.methods.registry import METHODS
for method in METHODS.values():
    method.resolve_parameters()
print(*sys.modules)
"""


def test_listing_methods_imports_nothing_heavy():
    imported = subprocess.check_output([sys.executable, "-c", LISTING], cwd=ROOT, text=True).split()
    assert "pipeline.methods.desingh" in imported
    assert not {"numba", "torch", "open3d", "sklearn"}.intersection(imported)


@pytest.mark.parametrize("name", METHODS)
def test_an_entry_points_at_things_that_exist(name):
    method = method_named(name)
    assert importlib.util.find_spec(method.module)
    assert method.resolve_parameters() == {
        parameter.name: parameter.default for parameter in method.parameters
    }
    assert set(method.upstream) <= set(METHODS) - {name}
    assert method.needs_depth or not any(METHODS[other].needs_depth for other in method.upstream)


def test_an_unknown_name_is_answered_with_the_known_ones():
    with pytest.raises(InputError, match=r"no method 'RC'.*fusion-rc"):
        method_named("RC")
