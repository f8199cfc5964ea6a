"""What a preview asks. An answered question stays, so that its answer can be changed."""

from typing import Any

from annotation.imports.scenes.thumbnails import Thumbnails
from pipeline.formats.depth import DepthSettings, unit_name
from pipeline.formats.options import ImportOptions
from pipeline.formats.scenes import Listing, LoadedScene, Problem, SceneFiles

EXAMPLES = 2
MOST_SETS_WITH_EXAMPLES = 24
DROP = ("drop", "Leave those scenes without depth")
CHOICES = {
    "colour_mapped": ("Colour-mapped depth", [("recover", "Read it back as relative depth"), DROP]),
    "other_size": ("Depth of another size", [("stretch", "Stretch it over the picture"), DROP]),
    "unknown_camera": ("Depth that needs its camera", [("assume", "Assume the usual 60° camera")]),
    "masks": (
        "Values of the masks",
        [
            ("classes", "Classes: all are salient but 0 and 255"),
            ("grey", "Grey levels: cut at 128"),
        ],
    ),
    "prefer": ("Two files with one name", []),
    "depth_kind": ("Kind of depth", [("raw", "Raw, with holes"), ("filled", "Filled in")]),
}


class DepthSets:
    """The units and the direction of depth, for each set of the upload."""

    def __init__(self, options: ImportOptions, thumbnails: Thumbnails) -> None:
        self.options, self.thumbnails = options, thumbnails
        self.sets: dict[str, dict[str, Any]] = {}

    def add(self, files: SceneFiles, found: LoadedScene | Problem) -> None:
        if isinstance(found, Problem):
            options = {"near", "scale"} & {*found.question.options} if found.question else set()
        elif settings := found.depth_settings:
            option = "near" if settings.near else "scale"
            options = set() if getattr(files, option) else {option}  # unless the files state it
        else:
            return
        if not options:
            return
        entry = self.sets.setdefault(files.set_name, self._entry(files.set_name))
        entry["scenes"] += 1
        entry |= {f"has_{option}": True for option in options}
        if isinstance(found, LoadedScene) and found.depth_settings:
            _add_reading(entry, found, found.depth_settings)
        if isinstance(found, Problem) and found.question:
            entry["open"] += 1
            entry["cause"] = entry["cause"] or f"{found.file}: {found.question.cause}"
        is_shown = "near" in options and len(self.sets) <= MOST_SETS_WITH_EXAMPLES
        if is_shown and len(entry["examples"]) < EXAMPLES:
            entry["examples"] += filter(None, [self.thumbnails.as_saved(files)])

    def in_question(self) -> list[dict[str, Any]]:
        """Sets that all passed as metric need only one field between them."""
        sets = sorted(self.sets.values(), key=lambda each: not each["open"])
        for each in sets:
            if not each["has_near"]:  # sent back as its own, it would turn metric depth relative
                each["near"] = None
        if not sets or self.options.sets or any(each["open"] or each["has_near"] for each in sets):
            return sets
        joined = self._entry("")
        joined.update(has_scale=True, near=None)
        joined["scenes"] = sum(each["scenes"] for each in sets)
        for each in sets:
            for unit, medians in each["assumed"].items():
                _widen(joined["assumed"], unit, *medians.values())
        return [joined]

    def _entry(self, name: str) -> dict[str, Any]:
        own = self.options.sets.get(name, self.options)
        said = {"near": own.near or self.options.near, "scale": own.scale or self.options.scale}
        counts = {"scenes": 0, "open": 0, "has_near": False, "has_scale": False}
        return {"name": name, "cause": "", "examples": [], "assumed": {}} | said | counts


def _add_reading(entry: dict[str, Any], scene: LoadedScene, settings: DepthSettings) -> None:
    if scene.unit_assumed and settings.scale and scene.median_depth_m is not None:
        _widen(entry["assumed"], unit_name(settings.scale), scene.median_depth_m)
    elif scene.raw_depth is not None and scene.raw_depth.itemsize > 1:
        entry["has_scale"] = True  # so that depth that was called relative can be made metric


def _widen(assumed: dict[str, dict[str, float]], unit: str, *medians: float) -> None:
    """Makes the range of medians that is shown for an assumed unit include these."""
    known = [*assumed.get(unit, {}).values(), *medians]
    assumed[unit] = {"lowest_median_m": min(known), "highest_median_m": max(known)}


def other_questions(
    problems: list[Problem], options: ImportOptions, listing: Listing
) -> list[dict[str, Any]]:
    questions = []
    asked = [(problem.file, problem.question) for problem in problems if problem.question]
    for option, (title, choices) in CHOICES.items():
        asking = [(file, question) for file, question in asked if option in question.options]
        answer, cause = getattr(options, option), ""
        if asking:
            cause = f"{asking[0][0]}: {asking[0][1].cause}"
        if option == "prefer":  # what was preferred before stays first
            kinds = sorted({kind for _, question in asking for kind in question.choices})
            orders = [[*answer, kind] for kind in kinds] or [answer]
            choices = [(",".join(order), f"Prefer .{', then .'.join(order)}") for order in orders]
            answer = ",".join(answer)
        if asking or answer or (option == "depth_kind" and listing.has_depth_kinds):
            state = {"answer": answer, "open": len(asking), "cause": cause}
            questions.append({"option": option, "title": title, "choices": choices} | state)
    return questions
