"""Clients save two 30-point outlines without pause: python -m benchmarks.load

The site is `serve` on SQLite with both workers, and shares the machine with the clients. Every
answer counts, so each save withdraws a mask and has it rasterised again.

- Idle: 50 clients, with no job at the start. Before and after, the same clients post the same
  bodies to a bare Django view on the same server, which inserts one row.
- Crowd: 500 clients come through an open link at the same moment, and each saves a few scenes.
- Busy: 50 clients, beside a run and an import from the command line, until both have ended.
"""

import argparse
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
from statistics import fmean, median, quantiles
from typing import Any
from urllib.request import Request, urlopen

from PIL import Image, ImageChops

from benchmarks.crowd import JSON, Outcomes, answer_of, join_and_save, save_outlines, token_in
from benchmarks.serving import MANAGE, ROOMS, serving

CLIENTS, CROWD = 50, 500
ACTIVE = ("queued", "running")
METHOD = "hc"
# The least rate of saves, as a share of the bare view's.
LEAST_SHARE = 1 / 3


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

    def wait_until_idle(self) -> None:
        while self.is_at():
            time.sleep(0.5)

    def study(self, **settings: Any) -> dict[str, Any]:
        settings |= {"name": "Load", "state": "open", "has_practice": False, "annotators": CLIENTS}
        return self.api("projects/1/marking-studies/", settings)

    def people(self, study: int) -> list[dict[str, Any]]:
        return self.api(f"studies/{study}/participants/")


def main() -> int:
    parser = argparse.ArgumentParser(description="Times saves while many clients send them.")
    parser.add_argument("--scenes", type=int, default=48, help="at least 10")
    parser.add_argument("--only", choices=["idle", "crowd", "busy"])
    options = parser.parse_args()
    scenes, total = options.scenes, options.scenes * 5 // 4
    with tempfile.TemporaryDirectory() as name:
        first = write_scenes(Path(name) / "first", range(scenes))
        more = write_scenes(Path(name) / "more", range(scenes, total))
        with serving(Path(name), first, "benchmarks.bare_site.settings") as (address, token):
            site = Site(address, token)
            cases = {
                "idle": lambda: idle(site),
                "crowd": lambda: crowd(site, scenes),
                "busy": lambda: busy(site, more, total),
            }
            missed = [n for n, case in cases.items() if options.only in (None, n) and not case()]
    goal = "no errors, rows equal to acknowledgements, and a third of the bare view's rate"
    print(f"MISSED by {', '.join(missed)}: {goal}" if missed else f"Met: {goal}")
    return int(bool(missed))


def idle(site: Site) -> bool:
    study, unanswered, rounds = site.study()["id"], site.study()["id"], []
    for tasks, instead in ((unanswered, "/bare/"), (study, ""), (unanswered, "/bare/")):
        site.wait_until_idle()
        rounds.append(save_outlines(site.people(tasks), instead=instead))
    before, ours, after = rounds
    is_exact = report("Idle", site, study, ours)
    share = _rate(ours) / fmean([_rate(before), _rate(after)])
    print(
        f"      The bare view: {_rate(before):.0f} rows/s before and {_rate(after):.0f} after. "
        f"Saves have {share:.2f} of its rate."
    )
    is_same_work = len({len(each.acknowledged) for each in rounds}) == 1
    return is_exact and is_same_work and share >= LEAST_SHARE


def crowd(site: Site, scenes: int) -> bool:
    share = scenes * CLIENTS // CROWD
    study = site.study(open_places=CROWD, scenes_per_person=share)
    site.wait_until_idle()
    outcomes = join_and_save(study["open_link"], CROWD)
    id_of = {token_in(person["link"]): person["id"] for person in site.people(study["id"])}
    outcomes.acknowledged = [(id_of[who], at, what) for who, at, what in outcomes.acknowledged]
    is_exact = report("Crowd", site, study["id"], outcomes)
    joined = len({who for who, *_ in outcomes.acknowledged})
    print(f"      {joined} of {CROWD} joined and saved, in {outcomes.seconds:.0f} s")
    return is_exact and len(outcomes.acknowledged) == CROWD * share


def busy(site: Site, more: Path, total: int) -> bool:
    study = site.study()["id"]
    people = site.people(study)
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
    print(f"      Meanwhile {made} of {total} maps made; {len(failed)} jobs failed")
    return is_exact and made == total and not failed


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
