"""The real site, as it comes, for a benchmark to measure."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]
ROOMS = ROOT / "saliency_web" / "demo" / "rooms"
MANAGE = [sys.executable, str(ROOT / "manage.py")]


@contextmanager
def serving(folder: Path, scenes: Path) -> Iterator[tuple[str, str]]:
    """Its address and an API token. Its data is in `folder`, and project 1, Rooms, has `scenes`."""
    # No other database, store or queue that the shell may name is touched.
    for name in ("DATABASE_URL", "SALIENCY_REDIS_URL", "SALIENCY_STORE_URL", "SALIENCY_PUBLIC_URL"):
        os.environ.pop(name, None)
    os.environ["SALIENCY_DATA_DIR"] = str(folder / "data")
    subprocess.run([*MANAGE, "import", scenes, "--project", "Rooms"], check=True, stdout=sys.stderr)
    token = subprocess.check_output([*MANAGE, "token"], text=True).strip()
    serve = [*MANAGE, "serve", "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as site:
        try:
            link = next(line for line in site.stdout or () if "http://" in line).split()[-1]
            yield link.split("/sign-in/")[0], token
        finally:
            site.terminate()
