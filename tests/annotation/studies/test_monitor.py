"""Scripted participants with known faults."""

import numpy as np
import pytest

from tests.support.client import finish_jobs
from tests.support.rooms import HEIGHT, NAMES, box


@pytest.mark.slow
def test_annotators_pace_agreement_and_faults(make_project):
    project = make_project(NAMES[:6])
    study, people = project.study("marking", annotators=6)
    habits = [((0, 40), 20), ((0, 40), 30), ((20, 60), 1.5), ((100, 140), 20), (None, 20)]
    for person, (stripe, seconds) in zip(people, habits, strict=False):
        for scene in person.scenes:
            person.mark(
                scene, *[box(stripe[0], 0, stripe[1], HEIGHT)] if stripe else [], seconds=seconds
            )
    finish_jobs()
    found = project.api.get(f"studies/{study}/monitor")
    assert (found["coverage"], found["median_seconds"]) == ([0, 0, 0, 0, 0, 6, 0], 20)
    # Each of the first three overlaps with two of the four others by half or more.
    agreements = [0.5, 0.5, 0.5, 0, 0, None]
    assert [record["agreement"] for record in found["records"]] == pytest.approx(agreements)
    assert [record["flags"] for record in found["records"]] == [
        [],
        [],
        ["Answers very fast: typically in 1.5 s."],
        ["Marks other things than the others do."],
        ["Marks other things than the others do.", "Said that nothing stands out 6 times."],
        [],
    ]
    assert found["records"][-1]["status"] == "not started"
    assert "Answers very fast" in project.api.page(f"/marking-studies/{study}/")


@pytest.mark.slow
def test_viewers_who_guess_or_always_say_the_same_are_flagged_and_careful_ones_are_not(
    make_project,
):
    project = make_project(NAMES[:6])
    settings = {"run_ids": project.run("ft", "nearness"), "viewers": 6, "asks_pointing": False}
    study, viewers = project.study("rating", **settings)
    worth = {
        s["id"]: {"good": 5, "bad": 1}.get(s["role"]) or {"ft": 2, "nearness": 4}[s["condition"]]
        for s in project.api.get(f"rating-studies/{study}/stimuli")
    }
    habits = [lambda score: score] * 3 + [
        lambda score: min(5, score + 1),
        lambda score: 6 - score,
        lambda _: 3,
    ]
    for viewer, habit in zip(viewers, habits, strict=True):
        for item in viewer.items:
            viewer.vote(item["id"], habit(worth[item["id"]]))
    records = project.api.get(f"studies/{study}/monitor")["records"]
    assert [record["flags"] for record in records[:4]] == [[]] * 4
    assert np.allclose([record["agreement"] for record in records[:5]], [1, 1, 1, 1, -1])
    assert records[4]["flags"][:3] == [
        "Scored an obviously bad summary 3 or more (1 of 1).",
        "Scored an obviously good summary 2 or less (1 of 1).",
        "Their scores hardly follow the others'.",
    ]
    assert "Nearly always gives a 3." in records[5]["flags"]
