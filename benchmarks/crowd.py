"""Clients that save outlines without pause, and keep count of what the site acknowledged."""

import json
import math
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from http.client import HTTPConnection, HTTPException
from threading import Barrier
from typing import Any
from urllib.parse import urlsplit

POINTS = 30
JSON = {"Content-Type": "application/json"}


@dataclass
class Outcomes:
    """What the clients saw: waits, errors, and each acknowledged answer as `answer_of` gives it."""

    acknowledged: list[tuple[int, int, str]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    waits: list[float] = field(default_factory=list)
    starts: list[float] = field(default_factory=list)
    seconds: float = 0


def answer_of(marking: dict[str, Any]) -> tuple[int, int, str]:
    outlines = [region["points"] for region in marking["regions"]]
    return marking["participant"], marking["scene"], json.dumps(outlines)


def save_outlines(
    people: Sequence[dict[str, Any]], goes_on: Callable[[], bool] = lambda: False
) -> Outcomes:
    """Each person marks each scene of their task, and then again for as long as `goes_on`."""
    outcomes = Outcomes()
    together = Barrier(
        len(people), lambda: outcomes.starts.append(time.perf_counter()), timeout=120
    )
    with ThreadPoolExecutor(len(people)) as pool:
        list(pool.map(partial(_mark, outcomes, together, goes_on), people))
    outcomes.seconds = time.perf_counter() - outcomes.starts[0]
    return outcomes


def _mark(
    outcomes: Outcomes, together: Barrier, goes_on: Callable[[], bool], person: dict[str, Any]
) -> None:
    link = urlsplit(person["link"])
    task = f"/api/v1/tasks/{link.path.split('/')[-2]}/"
    connection = HTTPConnection(link.netloc, timeout=60)
    connection.request("POST", task, "{}", JSON)
    items = json.load(connection.getresponse())["items"]
    together.wait()
    for number, item in enumerate(_rounds(items, goes_on)):
        regions = [_ring(item, across, number) for across in (0.3, 0.7)]
        scene = int(item["id"])
        body = json.dumps({"key": str(uuid.uuid4()), "item": scene, "regions": regions})
        started = time.perf_counter()
        try:
            connection.request("POST", f"{task}markings/", body.encode(), JSON)
            response = connection.getresponse()
            outcome = f"{response.status} {response.read()[:200]!r}"
        except (OSError, HTTPException) as error:
            outcome = repr(error)
            connection.close()
        outcomes.waits.append(time.perf_counter() - started)
        if outcome.startswith("201"):
            answer = {"participant": person["id"], "scene": scene, "regions": regions}
            outcomes.acknowledged.append(answer_of(answer))
        else:
            outcomes.errors.append(outcome)
    connection.close()


def _rounds(items: list[Any], goes_on: Callable[[], bool]) -> Iterator[Any]:
    yield from items
    while goes_on():
        for item in items:
            yield item
            if not goes_on():
                return


def _ring(item: dict[str, Any], across: float, number: int) -> dict[str, Any]:
    """Returns an outline whose size differs for each answer, so that no two rows are alike."""
    x, y = across * item["width"], item["height"] / 2
    radius = item["height"] * (0.1 + number % 1000 / 10_000)
    turns = (2 * math.pi * step / POINTS for step in range(POINTS))
    points = [
        [round(x + radius * math.cos(t), 2), round(y + radius * math.sin(t), 2)] for t in turns
    ]
    return {"tool": "polygon", "points": points}
