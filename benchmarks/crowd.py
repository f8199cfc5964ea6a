"""Clients that save outlines without pause, and keep count of what the site acknowledged."""

import json
import math
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from http.client import HTTPConnection, HTTPException
from threading import Barrier
from typing import Any
from urllib.parse import urlsplit

POINTS = 30
PATIENCE_SECONDS = 600
JSON = {"Content-Type": "application/json"}


@dataclass
class Outcomes:
    """What the clients saw: waits, errors, and each acknowledged answer as `answer_of` gives it."""

    acknowledged: list[tuple[Any, int, str]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    waits: list[float] = field(default_factory=list)
    seconds: float = 0


def answer_of(marking: dict[str, Any]) -> tuple[Any, int, str]:
    outlines = [region["points"] for region in marking["regions"]]
    return marking["participant"], marking["scene"], json.dumps(outlines)


def save_outlines(
    people: Sequence[dict[str, Any]], goes_on: Callable[[], bool] = lambda: False, instead: str = ""
) -> Outcomes:
    """Each person marks each scene of their task, and then again for as long as `goes_on`.

    With `instead`, the answers are posted to that path.
    """

    def mark(person: dict[str, Any], client: _Client) -> None:
        items = client.take_task(person["link"])
        client.together.wait()
        client.save(person["id"], _rounds(items, goes_on), instead)

    return _run(urlsplit(people[0]["link"]).netloc, [partial(mark, person) for person in people])


def join_and_save(open_link: str, count: int) -> Outcomes:
    """That many people come through the open link at the same moment, and mark their scenes.

    Among the acknowledged answers, a person's token stands in for their id.
    """

    def take_part(client: _Client) -> None:
        client.together.wait()
        if joined := client.post(f"/api/v1/join/{token_in(open_link)}/", {}, 200):
            page = json.loads(joined)["page"]
            client.save(token_in(page), client.take_task(page))

    return _run(urlsplit(open_link).netloc, [take_part] * count)


def token_in(link: str) -> str:
    return link.split("/")[-2]


class _Client:
    def __init__(self, host: str, outcomes: Outcomes, together: Barrier) -> None:
        self.connection = HTTPConnection(host, timeout=PATIENCE_SECONDS)
        self.outcomes, self.together, self.task = outcomes, together, ""

    def post(self, path: str, body: object, status: int) -> bytes | None:
        """Returns the response's body. Anything but `status` is noted as an error."""
        try:
            self.connection.request("POST", path, json.dumps(body).encode(), JSON)
            response = self.connection.getresponse()
            content = response.read()
        except (OSError, HTTPException) as error:
            self.outcomes.errors.append(repr(error))
            self.connection.close()
            return None
        if response.status != status:
            self.outcomes.errors.append(f"{response.status} {content[:200]!r}")
            return None
        return content

    def take_task(self, link: str) -> list[Any]:
        self.task = f"/api/v1/tasks/{token_in(link)}/"
        task = self.post(self.task, {}, 200)
        return json.loads(task)["items"] if task else []

    def save(self, person: object, items: Iterable[Any], instead: str = "") -> None:
        for number, item in enumerate(items):
            regions = [_ring(item, across, number) for across in (0.3, 0.7)]
            scene, started = int(item["id"]), time.perf_counter()
            body = {"key": str(uuid.uuid4()), "item": scene, "regions": regions}
            receipt = self.post(instead or f"{self.task}markings/", body, 201)
            self.outcomes.waits.append(time.perf_counter() - started)
            if receipt is not None:
                answer = {"participant": person, "scene": scene, "regions": regions}
                self.outcomes.acknowledged.append(answer_of(answer))


def _run(host: str, people: Sequence[Callable[[_Client], None]]) -> Outcomes:
    """Gives each person a thread and a connection. The clock starts when all are ready."""
    outcomes, starts = Outcomes(), []
    together = Barrier(len(people), lambda: starts.append(time.perf_counter()), PATIENCE_SECONDS)

    def act(person: Callable[[_Client], None]) -> None:
        client = _Client(host, outcomes, together)
        with closing(client.connection):
            person(client)

    with ThreadPoolExecutor(len(people)) as pool:
        list(pool.map(act, people))
    outcomes.seconds = time.perf_counter() - starts[0]
    return outcomes


def _rounds(items: list[Any], goes_on: Callable[[], bool]) -> Iterator[Any]:
    yield from items
    while items and goes_on():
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
