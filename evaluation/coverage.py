"""A comparison is on the same scenes for every run, and says what it left out and why."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from annotation.models import Scene
from evaluation.models import Run
from evaluation.recipes import Outputs


@dataclass(frozen=True)
class Coverage:
    scenes: list[Scene]
    left_out: dict[str, list[Scene]]

    @property
    def left_out_count(self) -> int:
        return sum(map(len, self.left_out.values()))

    @property
    def reasons(self) -> list[tuple[str, list[Scene]]]:
        return list(self.left_out.items())

    @property
    def groups(self) -> list[str]:
        return [scene.group_key for scene in self.scenes]

    @property
    def group_count(self) -> int:
        return len(set(self.groups))


def cover(scenes: Iterable[Scene], obstacle: Callable[[Scene], str]) -> Coverage:
    """`obstacle` gives the reason to leave a scene out, or an empty string."""
    by_reason = defaultdict(list)
    for scene in scenes:
        by_reason[obstacle(scene)].append(scene)
    return Coverage(by_reason.pop("", []), dict(by_reason))


def missing_map(outputs: Outputs, runs: Iterable[Run], scene: Scene) -> str:
    absent = ((run, outputs.of(run)[scene].absence) for run in runs)
    return next((f"{run.label} {absence}" for run, absence in absent if absence), "")


def comparable_runs(outputs: Outputs) -> tuple[list[Run], dict[Run, str]]:
    """The runs to compare, and why each other one is set aside.

    A run that has only just begun, or failed throughout, would leave no scene for the rest.
    """
    set_aside, unfinished = {}, []
    for run in outputs.runs:
        found = outputs.of(run).values()
        if not found:
            set_aside[run] = (
                "has no trained model yet"
                if run.training and run.entry
                else "is no longer installed with these parameters"
            )
        elif not any(output.picture for output in found):
            is_all_seen = all(output.state == "seen" for output in found)
            first = next(output for output in found if is_all_seen or output.state != "seen")
            set_aside[run] = "was trained on all of these groups" if is_all_seen else first.absence
        elif any(output.is_waiting for output in found):
            unfinished.append(run)
    if len(set_aside) + len(unfinished) < len(outputs.runs):
        set_aside |= dict.fromkeys(unfinished, "is still making maps")
    return [run for run in outputs.runs if run not in set_aside], set_aside
