"""50 clients save two 30-point outlines without pause: python -m benchmarks.load

The site is `serve` as it comes, on SQLite, and shares the machine with the clients. All 50 answers
to a scene count, so each save withdraws a mask and has it rasterised again.

"Idle" means that no job is waiting or running when the clients start, and that there is no run or
import. Both workers are up, and the quick one makes the masks that the saves call for: one every
few seconds while they pour in, and the rest afterwards.
"Busy" adds a run in the heavy worker and an import from the command line, and the clients keep
saving until both have ended.

Label Studio's timings are those of version 1.23.2 on 2 cores. It is not run here.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles
from typing import Any
from urllib.request import Request, urlopen

from PIL import Image, ImageChops

from benchmarks.crowd import JSON, Outcomes, answer_of, save_outlines
from benchmarks.serving import MANAGE, ROOMS, serving

CLIENTS, SCENES, MORE_SCENES = 50, 48, 12
ACTIVE = ("queued", "running")
METHOD = "hc"
LEAST_PER_SECOND, MOST_P95_SECONDS = 150, 0.5
PEER = "Label Studio: 5 saves/s, 3% errors, duplicates"


@dataclass(frozen=True)
class Site:
    address: str
    token: str

    def api(self, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        headers = JSON | {"Authorization": f"Bearer {self.token}"}
        with urlopen(Request(f"{self.address}/api/v1/{path}", data, headers)) as response:
            return json.load(response)

    def jobs(self, state: str) -> list[str]:
        return [job["kind"] for job in self.api("projects/1/jobs/") if job["state"] == state]

    def is_at(self, *kinds: str) -> bool:
        """Whether a job of these kinds, or else of any, is waiting or running."""
        active = {j["kind"] for j in self.api("projects/1/jobs/") if j["state"] in ACTIVE}
        return bool(active & set(kinds) if kinds else active)

    def study(self) -> tuple[int, list[dict[str, Any]]]:
        settings = {"name": "Load", "state": "open", "has_practice": False, "annotators": CLIENTS}
        study = self.api("projects/1/marking-studies/", settings)["id"]
        return study, self.api(f"studies/{study}/participants/")


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        first = write_scenes(Path(name) / "first", range(SCENES))
        more = write_scenes(Path(name) / "more", range(SCENES, SCENES + MORE_SCENES))
        with serving(Path(name), first) as (address, token):
            site = Site(address, token)
            is_fast, is_exact = idle(site)
            is_met = busy(site, more) and is_fast and is_exact
    print(
        f"{'Met' if is_met else 'MISSED'}: no errors, rows equal to acknowledgements, and when "
        f"idle at least {LEAST_PER_SECOND} saves/s with p95 under {MOST_P95_SECONDS} s ({PEER})"
    )
    return int(not is_met)


def idle(site: Site) -> tuple[bool, bool]:
    study, people = site.study()
    while site.is_at():
        time.sleep(0.5)
    outcomes = save_outlines(people)
    is_fast = _rate(outcomes) >= LEAST_PER_SECOND and _p95(outcomes) < MOST_P95_SECONDS
    return is_fast, report("Idle", site, study, outcomes)


def busy(site: Site, more: Path) -> bool:
    study, people = site.study()
    site.api("projects/1/runs/", {"methods": [METHOD]})
    importing = subprocess.Popen([*MANAGE, "import", more, "--project", "Rooms"], stdout=sys.stderr)

    def watch() -> None:
        importing.wait()
        while site.is_at("run", "cover"):
            time.sleep(1)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    is_exact = report("Busy", site, study, save_outlines(people, watcher.is_alive))
    made = sum(bool(found["picture"]) for found in site.api("runs/1/maps/"))
    failed = site.jobs("failed")
    print(f"      Meanwhile {made} of {SCENES + MORE_SCENES} maps made; {len(failed)} jobs failed")
    return is_exact and made == SCENES + MORE_SCENES and not failed


def report(case: str, site: Site, study: int, outcomes: Outcomes) -> bool:
    """Whether the rows are exactly the answers that were acknowledged, with no error."""
    rows = Counter(map(answer_of, site.api(f"marking-studies/{study}/markings/")))
    is_same = rows == Counter(outcomes.acknowledged)
    print(
        f"{case}: {_rate(outcomes):.0f} saves/s, median {median(outcomes.waits):.3f} s, "
        f"p95 {_p95(outcomes):.3f} s; {len(outcomes.errors)} errors, {len(outcomes.acknowledged)} "
        f"acknowledged, {rows.total()} rows, {'the same' if is_same else 'DIFFERENT'}",
        flush=True,
    )
    for error, count in Counter(outcomes.errors).most_common(3):
        print(f"      {count} times: {error}")
    return is_same and not outcomes.errors


def _rate(outcomes: Outcomes) -> float:
    return len(outcomes.acknowledged) / outcomes.seconds


def _p95(outcomes: Outcomes) -> float:
    return quantiles(outcomes.waits, n=20)[-1]


def write_scenes(folder: Path, numbers: range) -> Path:
    """The demo's rooms at 640x480, each shifted sideways so that no two scenes are the same."""
    rooms = sorted((ROOMS / "rgb").iterdir())
    for part in ("rgb", "depth"):
        (folder / part).mkdir(parents=True)
    for number in numbers:
        room = rooms[number % len(rooms)]
        with Image.open(room) as picture:
            ImageChops.offset(picture, number, 0).save(folder / "rgb" / f"{number}.jpg")
        shutil.copy(ROOMS / "depth" / f"{room.stem}.png", folder / "depth" / f"{number}.png")
    return folder


if __name__ == "__main__":
    sys.exit(main())
