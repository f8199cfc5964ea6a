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
    "three": ("three", []),
    "vega": ("vega", ["build/vega.min.js"]),
    "vega-embed": ("vega-embed", ["build/vega-embed.min.js"]),
    "vega-lite": ("vega-lite", ["build/vega-lite.min.js"]),
}
# three.js comes unminified and in many modules, so the parts in use are bundled.
BUNDLES = {"three": ROOT / "tools" / "three.js"}
# The maps are not shipped.
SOURCE_MAP = re.compile(rb"\n//# sourceMappingURL=\S+")


def main() -> None:
    subprocess.run(["npm", "ci"], cwd=ROOT, check=True)
    shutil.rmtree(VENDOR, ignore_errors=True)
    record = {}
    for folder, (package, files) in LIBRARIES.items():
        source, digests = ROOT / "node_modules" / package, {}
        (VENDOR / folder).mkdir(parents=True)
        contents = {Path(file).name: (source / file).read_bytes() for file in ["LICENSE", *files]}
        if folder in BUNDLES:
            contents[f"{folder}.min.js"] = _bundle(BUNDLES[folder])
        for name, whole in contents.items():
            content = SOURCE_MAP.sub(b"", whole)
            (VENDOR / folder / name).write_bytes(content)
            digests[name] = hashlib.sha256(content).hexdigest()
        version = json.loads((source / "package.json").read_text())["version"]
        record[folder] = {"package": package, "version": version, "sha256": digests}
    (VENDOR / "checksums.json").write_text(json.dumps(record, indent=2) + "\n")


def _bundle(entry: Path) -> bytes:
    esbuild = ROOT / "node_modules" / ".bin" / "esbuild"
    options = ["--bundle", "--minify", "--format=esm", "--target=es2022"]
    return subprocess.run([esbuild, entry, *options], check=True, stdout=subprocess.PIPE).stdout


if __name__ == "__main__":
    main()
