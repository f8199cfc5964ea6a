"""Every method by name. Importing this loads none of their code."""

from pipeline.errors import InputError
from pipeline.methods import baselines, classic, desingh, floors, meena
from pipeline.methods.method import Method

METHODS: dict[str, Method] = {
    method.name: method
    for family in (classic, desingh, meena, baselines, floors)
    for method in family.METHODS
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"there is no method {name!r}; choose from {', '.join(METHODS)}")
    return METHODS[name]
