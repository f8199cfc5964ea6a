"""Every method by name. Importing this loads none of their code."""

from pipeline.errors import InputError
from pipeline.methods import baselines, classic, desingh, handcrafted, meena, networks, plus
from pipeline.methods.method import Method
from pipeline.methods.plugins import load_plugins

METHODS: dict[str, Method] = {
    method.name: method
    for family in (classic, desingh, meena, plus, handcrafted, networks, baselines)
    for method in family.METHODS
}
_plugins, PLUGIN_PROBLEMS = load_plugins(METHODS)
METHODS |= _plugins


def method_named(name: str) -> Method:
    """Returns the method, or raises an InputError that lists the names to choose from."""
    if name in PLUGIN_PROBLEMS and name not in METHODS:
        raise InputError(f"the method {name} could not be loaded ({PLUGIN_PROBLEMS[name]})")
    if name not in METHODS:
        raise InputError(f"there is no method {name!r}; choose from {', '.join(METHODS)}")
    return METHODS[name]
