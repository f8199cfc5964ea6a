"""A whole study, again and again, with SIGKILL at a random moment in each of its four phases.

The expected figures are those of the same study left undisturbed.
"""

import hashlib
import os
import random
import shutil
import signal
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http.client import HTTPException
from threading import Event
from urllib.error import HTTPError

import pytest

from annotation.core import scratch
from tests.support.rooms import NAMES, box, write_rooms, zipped
from tests.support.server import Server, children_of, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")

SEED = 2026
PEOPLE, SCENES = 3, 4
# Each phase's take turns. "all" is the site with its workers, and "method" the heavy one's child.
VICTIMS = {
    "importing": ["heavy", "all", "heavy", "site"],
    "running": ["all", "heavy", "method", "quick", "site"],
    "marking": ["site", "quick", "all"],
    "rating": ["site", "all", "quick", "heavy"],
}


def persist(request):
    """As a browser does: again and again until the site answers, and then never again."""
    deadline = time.monotonic() + 120
    while True:
        try:
            return request()
        except HTTPError:
            raise
        except (OSError, HTTPException):
            assert time.monotonic() < deadline, "the site did not come back"
            time.sleep(0.05)


class Study:
    """Each phase prepares what cannot be asked for twice, and returns its work."""

    def __init__(self, server, archive):
        self.server, self.archive = server, archive
        self.at = f"projects/{self.api('projects/', {'name': 'Rooms'})['id']}"
        self.studies, self.acknowledged = {}, {"markings": [], "votes": []}
        self.stored = set()

    def api(self, *request):
        return persist(partial(self.server.api, *request))

    def importing(self):
        upload = self.api(f"{self.at}/uploads/", {"name": "rooms"})["id"]

        def work():
            persist(partial(self.server.send_zip, upload, self.archive))
            with suppress(HTTPError):  # the first request got through, though its answer did not
                self.api(f"uploads/{upload}/import/", {})

        return work

    def running(self):
        return partial(self.api, f"{self.at}/runs/", {"methods": ["ft", "nearness"]})

    def marking(self):
        people = self._open("marking", annotators=PEOPLE)
        answers = [
            (task, {"item": scene["id"], "regions": [box(10 * n, 5 * m, 90 + 9 * n, 70 + 7 * m)]})
            for n, task in enumerate(people)
            for m, scene in enumerate(self.api(f"{self.at}/scenes/"))
        ]
        return partial(self._send, "markings", answers)

    def rating(self):
        runs = [run["id"] for run in self.api(f"{self.at}/runs/")]
        people = self._open("rating", viewers=PEOPLE, run_ids=runs, has_checks=False)
        stimuli = self.api(f"rating-studies/{self.studies['rating']}/stimuli/")
        answers = [
            (task, {"item": stimulus["id"], "score": 1 + (n + m * m) % 5})
            for n, task in enumerate(people)
            for m, stimulus in enumerate(stimuli)
        ]
        return partial(self._send, "votes", answers)

    def _open(self, kind, **settings):
        settings |= {"name": kind, "state": "open", "has_practice": False}
        self.studies[kind] = self.api(f"{self.at}/{kind}-studies/", settings)["id"]
        self.settle()
        people = self.api(f"studies/{self.studies[kind]}/participants/")
        return [f"tasks/{person['link'].split('/')[-2]}" for person in people]

    def _send(self, step, answers):
        for task, answer in answers:
            self.api(f"{task}/{step}/", answer | {"key": str(uuid.uuid4())})
            self.acknowledged[step].append(answer)

    def settle(self):
        persist(partial(self.server.wait_for_jobs, self.at.split("/")[1]))

    def events(self):
        """How much has happened: answers acknowledged, and files stored."""
        # The count must not fall when the last study's erasure deletes an unused mask.
        self.stored.update(self.server.data.glob("files/??/*"))
        return sum(map(len, self.acknowledged.values())) + len(self.stored)

    def figures(self):
        rows = self.api(f"{self.at}/leaderboard/")["rows"]
        counts = [(row["figures"]["auc"]["n"], row["figures"]["mos"]["n"]) for row in rows]
        assert counts == [(SCENES, SCENES * PEOPLE)] * 2
        return {row["name"]: row["figures"] | {"seconds": None} for row in rows}

    def assert_every_answer_is_there_once(self):
        markings = self.api(f"marking-studies/{self.studies['marking']}/markings/")
        votes = self.api(f"rating-studies/{self.studies['rating']}/votes/")
        assert self.acknowledged == {
            "markings": [{"item": m["scene"], "regions": m["regions"]} for m in markings],
            "votes": [{"item": v["stimulus"], "score": v["score"]} for v in votes],
        }

    def erase(self):
        """With its files, so that the next study has to store them all again."""
        for study in self.studies.values():
            for person in self.api(f"studies/{study}/participants/"):
                self.api(f"participants/{person['id']}/", None, "DELETE")
        self.api(f"{self.at}/", None, "DELETE")
        for folder in self.server.data.glob("files/??"):
            shutil.rmtree(folder)


def strike(study, victim, at_event, delay, gave_up):
    server = study.server
    while study.events() < at_event and not gave_up.wait(0.002):
        pass
    time.sleep(delay)
    if victim in ("all", "site"):
        server.kill() if victim == "all" else server.process.kill()
        server.process.wait()
        server.start()
    elif victim == "method":
        os.kill(wait_for(lambda: children_of(server.worker("heavy")))[0], signal.SIGKILL)
    else:
        os.kill(server.worker(victim), signal.SIGKILL)


def whole_files(data):
    paths = list(data.glob("files/??/*"))
    for path in paths:
        assert hashlib.sha256(path.read_bytes()).hexdigest() == path.parent.name + path.stem
    return paths


def leftovers(data):
    unfinished = [*data.glob("files/partial/*"), *data.glob("scratch/*/*")]
    return unfinished + scratch.left_behind(data / "scratch")


@pytest.mark.slow
@pytest.mark.parametrize("rounds", [4, pytest.param(100, marks=pytest.mark.long)])
def test_kills_lose_no_answer_change_no_figure_and_leave_nothing_behind(tmp_path, rounds):
    archive = zipped(write_rooms(tmp_path / "rooms", NAMES[:SCENES], parts=("rgb", "depth")))
    chance, events = random.Random(SEED), {}
    with Server(tmp_path / "data") as server, ThreadPoolExecutor(1) as striker:
        study = Study(server, archive)
        for phase in VICTIMS:
            work, before = getattr(study, phase)(), study.events()
            work()
            study.settle()
            # A mask that the next answer replaces is not always drawn, so its files do not count.
            events[phase] = len(study.acknowledged["markings"]) * (phase == "marking") or (
                study.events() - before
            )
        expected = study.figures()
        for number in range(rounds // len(VICTIMS)):
            study.erase()
            study = Study(server, archive)
            for phase, victims in VICTIMS.items():
                work, gave_up = getattr(study, phase)(), Event()
                moment = study.events() + chance.randrange(events[phase]), chance.uniform(0, 0.01)
                victim = victims[number % len(victims)]
                print(f"Study {number}, {phase}: killing {victim}")
                blow = striker.submit(strike, study, victim, *moment, gave_up)
                try:
                    work()
                    blow.result(120)
                finally:
                    gave_up.set()
                study.settle()
            study.assert_every_answer_is_there_once()
            assert study.figures() == expected
            assert whole_files(server.data)
        wait_for(lambda: not leftovers(server.data), 30)
    assert "Traceback" not in server.log.read_text()
