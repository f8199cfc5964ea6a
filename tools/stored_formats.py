"""Makes the samples in tests/stored/ that every later version must open whole.

    python -m tools.stored_formats 0.2.0
    python -m tools.stored_formats 0.1.0 --commit 1f1bf2d

Each is a data folder, a project archive if that release can write one, and what the release itself
said of the project. Never make a released version's again with later code.
"""

import argparse
import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from contextlib import closing
from importlib import import_module
from os import environ
from pathlib import Path

ROOT = Path(__file__).parents[1]
SCRIPTS = ("description.py", "sample_project.py", "sample_site.py")
# Ways in, and what is pickled.
EMPTIED = ("django_session", "saliency_web_apitoken", "evaluation_memo")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("release")
    parser.add_argument("--commit", help="whose code makes them (default: the working tree's)")
    options = parser.parse_args()
    target = ROOT / "tests" / "stored" / options.release
    with tempfile.TemporaryDirectory() as name:
        data, made = Path(name) / "data", Path(name) / "made"
        made.mkdir()
        code = _check_out(options.commit, Path(name) / "code") if options.commit else ROOT
        (expected,) = import_module("tests.support.sample_site").described(data, "make", code)
        (made / "expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")
        if (code / "saliency_web" / "archive").is_dir():
            _manage(code, data, "collect", "--now")
            has_option = (code / "saliency_web" / "archive" / "identities.py").exists()
            options_of_export = ["--identities"] if has_option else []
            project = expected["project"]["name"]
            _manage(code, data, "export_project", project, made / "project.zip", *options_of_export)
        _pack(data, made / "data-folder.zip")
        shutil.copytree(made, target, copy_function=shutil.copyfile, dirs_exist_ok=True)
    for path in sorted(target.iterdir()):
        print(f"{path.relative_to(ROOT)}: {path.stat().st_size / 1000:.0f} kB")


def _check_out(commit: str, folder: Path) -> Path:
    packed = folder.with_suffix(".zip")
    subprocess.run(["git", "archive", "--output", packed, commit], cwd=ROOT, check=True)
    shutil.unpack_archive(packed, folder)
    for script in SCRIPTS:
        shutil.copy(ROOT / "tests" / "support" / script, folder / "tests" / "support")
    return folder


def _manage(code: Path, data: Path, *arguments: str | Path) -> None:
    subprocess.run(
        [sys.executable, code / "manage.py", *arguments],
        env=environ | {"SALIENCY_DATA_DIR": str(data)},
        stdout=subprocess.DEVNULL,
        check=True,
    )


def _pack(data: Path, target: Path) -> None:
    with closing(sqlite3.connect(data / "site.sqlite3", isolation_level=None)) as database:
        for (table,) in database.execute("SELECT name FROM sqlite_master").fetchall():
            if table in EMPTIED:
                database.execute(f"DELETE FROM {table}")
        database.execute("VACUUM")
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as packed:
        for path in [data / "site.sqlite3", *sorted((data / "files").glob("*/*"))]:
            packed.write(path, path.relative_to(data))


if __name__ == "__main__":
    main()
