"""Other distributions use our packages' plain names, and pip lets one overwrite another."""

import base64
import hashlib
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ("annotation", "evaluation", "pipeline")
REMEDY = "install Saliency Web again, in an environment of its own"


def foreign_package() -> str:
    """What is wrong if importing one of them would give somebody else's code; otherwise ""."""
    for package in PACKAGES:
        spec = find_spec(package)
        if not (spec and spec.origin):
            return f"the package {package} is missing: {REMEDY}"
        if (origin := Path(spec.origin).resolve()) != ROOT / package / "__init__.py":
            return f"{origin} hides Saliency Web's package {package}: move it, or {REMEDY}"
    first_files = {f"{package}/__init__.py" for package in PACKAGES}
    for installed in distributions(name="saliency-web", path=[str(ROOT)]):
        for file in installed.files or ():
            if str(file) in first_files and file.hash:
                digest = hashlib.new(file.hash.mode, file.read_binary()).digest()
                if base64.urlsafe_b64encode(digest).decode().rstrip("=") != file.hash.value:
                    return f"another distribution has overwritten {file.locate()}: {REMEDY}"
    return ""
