import secrets
from functools import cache
from pathlib import Path


@cache
def stored_secret_key(data_dir: Path) -> str:
    """The site's secret, made on first use and readable only by its owner."""
    path = data_dir / "secret-key"
    if not path.exists() or not path.read_text():
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        path.write_text(secrets.token_urlsafe(50))
    return path.read_text()
