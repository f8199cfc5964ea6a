"""Notices when other code has taken the name of one of our packages."""

import base64
import hashlib
from collections.abc import Collection
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ("annotation", "evaluation", "pipeline")
REMEDY = "install Saliency Web again, in an environment of its own"


def foreign_package(packages: Collection[str] = PACKAGES) -> str:
    """Returns an error message if one of our package names imports other code, or else "".

    Other distributions use the same plain names, and pip lets one overwrite another.
    """
    for package in packages:
        spec = find_spec(package)
        if not (spec and spec.origin):
            return f"the package {package} is missing: {REMEDY}"
        if (origin := Path(spec.origin).resolve()) != ROOT / package / "__init__.py":
            cause = f"{origin} hides Saliency Web's package {package}"
            return f"{cause}: rename it if it is yours, or else {REMEDY}"
    first_files = {f"{package}/__init__.py" for package in packages}
    for installed in distributions(name="saliency-web", path=[str(ROOT)]):
        for file in installed.files or ():
            if str(file) in first_files and file.hash:
                digest = hashlib.new(file.hash.mode, file.read_binary()).digest()
                if base64.urlsafe_b64encode(digest).decode().rstrip("=") != file.hash.value:
                    return f"another distribution has overwritten {file.locate()}: {REMEDY}"
    return ""
