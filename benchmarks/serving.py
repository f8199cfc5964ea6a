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
SETTINGS = "saliency_web.settings"


def use_data_folder(folder: Path, settings: str = SETTINGS) -> None:
    """Points Django at this data folder, ignoring any database, store or queue in the
    environment.
    """
    for name in ("DATABASE_URL", "SALIENCY_REDIS_URL", "SALIENCY_STORE_URL", "SALIENCY_PUBLIC_URL"):
        os.environ.pop(name, None)
    os.environ["SALIENCY_DATA_DIR"] = str(folder / "data")
    os.environ["DJANGO_SETTINGS_MODULE"] = settings


@contextmanager
def site() -> Iterator[str]:
    """Starts the site, and yields its sign-in link."""
    serve = [*MANAGE, "serve", "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line for line in process.stdout or () if "http://" in line).split()[-1]
        finally:
            process.terminate()


@contextmanager
def serving(folder: Path, scenes: Path, settings: str = SETTINGS) -> Iterator[tuple[str, str]]:
    """Starts a site in `folder` whose project 1 has `scenes`. Yields its address and an API
    token.
    """
    use_data_folder(folder, settings)
    subprocess.run([*MANAGE, "import", scenes, "--project", "Rooms"], check=True, stdout=sys.stderr)
    token = subprocess.check_output([*MANAGE, "token"], text=True).strip()
    with site() as link:
        yield link.split("/sign-in/")[0], token
