"""Says when something needs one of the package's extras, and this install lacks it.

Nothing is imported to find that out, so the web process may ask.
"""

from importlib.util import find_spec
from typing import Literal

from pipeline.errors import MissingExtra

Extra = Literal["networks", "services", "open3d"]
# What each extra in pyproject.toml makes importable.
MODULES: dict[Extra, tuple[str, ...]] = {
    "networks": ("huggingface_hub", "torch", "torchvision", "transformers"),
    "services": ("boto3", "botocore", "psycopg", "redis", "storages"),
    "open3d": ("open3d",),
}


def lacking(extra: Extra, what: str) -> str:
    """Returns "" if the extra is installed, or else one line which says that `what` needs it."""
    if all(map(find_spec, MODULES[extra])):
        return ""
    return f'{what} needs the {extra} extra: run pip install "saliency-web[{extra}]" to add it'


def require(extra: Extra, what: str) -> None:
    """Raises MissingExtra, with that line, unless the extra is installed."""
    if line := lacking(extra, what):
        raise MissingExtra(line)
