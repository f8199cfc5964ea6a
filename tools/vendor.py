"""Refreshes static/vendor from package-lock.json: python -m tools.vendor"""

import hashlib
import json
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]
VENDOR = ROOT / "static" / "vendor"
# Our folder: the package, and its files beside the licence.
LIBRARIES = {
    "htmx": ("htmx.org", ["dist/htmx.min.js"]),
    "inter": ("@fontsource-variable/inter", ["files/inter-latin-wght-normal.woff2"]),
    "konva": ("konva", ["konva.min.js"]),
    "vega": ("vega", ["build/vega.min.js"]),
    "vega-embed": ("vega-embed", ["build/vega-embed.min.js"]),
    "vega-lite": ("vega-lite", ["build/vega-lite.min.js"]),
}
# The maps are not shipped.
SOURCE_MAP = re.compile(rb"\n//# sourceMappingURL=\S+")


def main() -> None:
    subprocess.run(["npm", "ci"], cwd=ROOT, check=True)
    shutil.rmtree(VENDOR, ignore_errors=True)
    record = {}
    for folder, (package, files) in LIBRARIES.items():
        source, digests = ROOT / "node_modules" / package, {}
        (VENDOR / folder).mkdir(parents=True)
        for file in map(Path, ["LICENSE", *files]):
            content = SOURCE_MAP.sub(b"", (source / file).read_bytes())
            (VENDOR / folder / file.name).write_bytes(content)
            digests[file.name] = hashlib.sha256(content).hexdigest()
        version = json.loads((source / "package.json").read_text())["version"]
        record[folder] = {"package": package, "version": version, "sha256": digests}
    (VENDOR / "checksums.json").write_text(json.dumps(record, indent=2) + "\n")


if __name__ == "__main__":
    main()
