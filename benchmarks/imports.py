"""Scenes sent from a real browser, previewed and imported, while someone else keeps saving.

Targets: ten times the scenes take at most a quarter more of the site's memory, and no save waits
for more than a fifteenth of the import's time. Memory is read from Linux's /proc.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.serving import MANAGE, ROOMS, serving
from benchmarks.signing_in import sign_in

MOST_GROWTH = 1.25
LONGEST_WAIT_SHARE = 1 / 15
ROW = "{:>7} {:>9} {:>9} {:>9} {:>9} {:>11} {:>13}"


@dataclass
class Peaks:
    site_mb: float = 0
    browser_mb: float = 0
    wait_seconds: float = 0
    import_seconds: float = 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=1500)
    parser.add_argument("--shrink", type=int, default=1, help="divides each side of 640x480")
    options = parser.parse_args()
    print(ROW.format("scenes", "upload", "preview", "import", "site", "browser", "longest save"))
    few, many = (_measure(n, options.shrink) for n in (options.scenes // 10, options.scenes))
    growth = many.site_mb / few.site_mb
    waited = many.wait_seconds / many.import_seconds
    is_met = growth <= MOST_GROWTH and waited <= LONGEST_WAIT_SHARE
    verdict = "met" if is_met else "MISSED"
    print(
        f"{growth:.2f} times the memory (target {MOST_GROWTH}); longest save "
        f"{waited:.3f} of the import's time (target {LONGEST_WAIT_SHARE:.3f}): {verdict}"
    )
    return int(not is_met)


def _measure(count: int, shrink: int) -> Peaks:
    with tempfile.TemporaryDirectory() as name:
        folder, peaks, ended = Path(name), Peaks(), threading.Event()
        _write_scenes(folder / "first", 1, shrink)
        _write_scenes(folder / "scenes", count, shrink)
        with serving(folder, folder / "first") as (url, token):
            watcher = threading.Thread(target=_watch, args=(url, token, peaks, ended))
            watcher.start()
            try:
                seconds = _send(url, folder / "scenes", count)
            finally:
                ended.set()
                watcher.join()
    peaks.import_seconds = seconds[-1]
    memory = f"{peaks.site_mb:.0f} MB", f"{peaks.browser_mb:.0f} MB"
    times = [f"{each:.0f} s" for each in seconds]
    print(ROW.format(count, *times, *memory, f"{peaks.wait_seconds:.2f} s"), flush=True)
    return peaks


def _write_scenes(folder: Path, count: int, shrink: int) -> None:
    """The demo's rooms, each time shifted a little, so that no two files are alike."""
    rooms = [
        {
            "rgb": np.array(Image.open(path))[::shrink, ::shrink],
            "depth": np.array(Image.open(ROOMS / "depth" / f"{path.stem}.png"))[::shrink, ::shrink],
        }
        for path in sorted((ROOMS / "rgb").iterdir())
    ]
    for number in range(count):
        room = rooms[number % len(rooms)]
        shift = divmod(number // len(rooms), room["depth"].shape[1])
        for part, pixels in (room | {"gt": room["depth"] < room["depth"].mean()}).items():
            (folder / part).mkdir(parents=True, exist_ok=True)
            file = folder / part / f"{number:05d}.{'jpg' if part == 'rgb' else 'png'}"
            Image.fromarray(np.roll(pixels, shift, (0, 1))).save(file, compress_level=1)


def _send(url: str, folder: Path, count: int) -> list[float]:
    """The seconds that the upload, the preview and the import take."""
    link = subprocess.check_output([*MANAGE, "link", "--port", url.split(":")[-1]], text=True)
    program = os.environ.get("SALIENCY_CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.set_default_timeout(3_600_000)
        sign_in(page, link.strip())
        page.goto(f"{url}/projects/1/scenes/")
        page.get_by_role("button", name="Add scenes").click()
        page.get_by_label("Or a folder").set_input_files(folder)
        times = [time.monotonic()]
        page.get_by_role("button", name="Upload and preview").click()
        page.wait_for_url("**/uploads/*/")
        times.append(time.monotonic())
        page.get_by_role("button", name=f"Import {count} scenes").click()
        times.append(time.monotonic())
        page.get_by_text(f"{count - 1} added.").wait_for()
    return np.diff([*times, time.monotonic()]).tolist()


def _watch(url: str, token: str, peaks: Peaks, ended: threading.Event) -> None:
    """Any write waits for the database as a participant's answer does."""
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    while not ended.wait(0.25):
        body, started = json.dumps({"description": time.ctime()}).encode(), time.monotonic()
        try:
            urlopen(Request(f"{url}/api/v1/projects/1/", body, headers, method="PATCH")).close()
            peaks.wait_seconds = max(peaks.wait_seconds, time.monotonic() - started)
        except OSError:
            peaks.wait_seconds = float("inf")
        sizes = _megabytes_below(os.getpid())
        peaks.site_mb = max(peaks.site_mb, sum(mb for line, mb in sizes if " serve" in line))
        peaks.browser_mb = max(peaks.browser_mb, sum(mb for line, mb in sizes if "chrom" in line))


def _megabytes_below(pid: int, above: str = "") -> list[tuple[str, float]]:
    """The private memory of each descendant, with its own and its parents' command lines."""
    found = []
    with suppress(OSError, IndexError):  # a process has just ended
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                line = above + Path(f"/proc/{child}/cmdline").read_text().replace("\0", " ")
                status = Path(f"/proc/{child}/status").read_text()
                found.append((line, int(status.split("RssAnon:")[1].split()[0]) / 1024))
                found += _megabytes_below(int(child), line)
    return found


if __name__ == "__main__":
    sys.exit(main())
