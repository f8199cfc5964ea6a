import hashlib
import json

from tools.vendor import ROOT, VENDOR


def test_vendored_files_are_the_locked_releases_with_their_licences():
    record = json.loads((VENDOR / "checksums.json").read_text())
    locked = json.loads((ROOT / "package-lock.json").read_text())["packages"]
    assert {path.name for path in VENDOR.iterdir() if path.is_dir()} == set(record)
    for folder, library in record.items():
        files = (VENDOR / folder).iterdir()
        assert library["sha256"] == {
            f.name: hashlib.sha256(f.read_bytes()).hexdigest() for f in files
        }
        assert library["version"] == locked[f"node_modules/{library['package']}"]["version"]
        assert "LICENSE" in library["sha256"]
