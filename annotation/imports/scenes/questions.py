"""The questions of a preview. An answered question stays, so that its answer can be changed."""

from dataclasses import dataclass, field

from annotation.imports.scenes.thumbnails import DepthExample, Thumbnails
from pipeline.formats.depth import DepthOptions, DepthSettings, unit_name
from pipeline.formats.options import ImportOptions
from pipeline.formats.scenes import Listing, LoadedScene, Problem, SceneFiles

EXAMPLES = 2
MOST_SETS_WITH_EXAMPLES = 24
DROP = ("drop", "Leave those scenes without depth")
# By field of ImportOptions: the question's title, and the value and label of each answer.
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


@dataclass
class DepthSet:
    """The question about the units and direction of depth in one set of scenes.

    `has_near` and `has_scale` say which of the two can be answered, and `near` and `scale` are the
    answers so far. `open` counts the scenes that cannot be read without an answer, and `cause`
    explains the first. An empty `name` stands for the whole upload.
    """

    name: str
    near: str | None
    scale: float | None
    has_near: bool = False
    has_scale: bool = False
    scenes: int = 0
    open: int = 0
    cause: str = ""
    examples: list[DepthExample] = field(default_factory=list)
    # For each unit that was assumed, the lowest and highest median depth that it gives.
    assumed: dict[str, dict[str, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class OptionQuestion:
    """The question about one import option. `open` counts the files that need an answer."""

    option: str
    title: str
    choices: list[tuple[str, str]]
    answer: str | None
    open: int
    cause: str


class DepthSets:
    """Collects a DepthSet for each set of scenes in the upload."""

    def __init__(self, options: ImportOptions, thumbnails: Thumbnails) -> None:
        self.options, self.thumbnails = options, thumbnails
        self.sets: dict[str, DepthSet] = {}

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
        entry = self.sets.setdefault(
            files.set_name, self._entry(files.set_name, files.options_of_set(self.options))
        )
        entry.scenes += 1
        entry.has_near |= "near" in options
        entry.has_scale |= "scale" in options
        if isinstance(found, LoadedScene) and found.depth_settings:
            _add_loaded(entry, found, found.depth_settings)
        if isinstance(found, Problem) and found.question:
            entry.open += 1
            entry.cause = entry.cause or f"{found.file}: {found.question.cause}"
        is_shown = "near" in options and len(self.sets) <= MOST_SETS_WITH_EXAMPLES
        if is_shown and len(entry.examples) < EXAMPLES:
            entry.examples += filter(None, [self.thumbnails.depth_example(files)])

    def to_show(self) -> list[DepthSet]:
        """Returns the sets, unanswered ones first. If all are metric, they are joined."""
        sets = sorted(self.sets.values(), key=lambda each: not each.open)
        for each in sets:
            if not each.has_near:  # if the form sent it back, metric depth would turn relative
                each.near = None
        if not sets or self.options.sets or any(each.open or each.has_near for each in sets):
            return sets
        joined = self._entry("", DepthOptions())
        joined.has_scale, joined.near = True, None
        joined.scenes = sum(each.scenes for each in sets)
        for each in sets:
            for unit, medians in each.assumed.items():
                _widen(joined.assumed, unit, *medians.values())
        return [joined]

    def _entry(self, name: str, own: DepthOptions) -> DepthSet:
        return DepthSet(name, own.near or self.options.near, own.scale or self.options.scale)


def _add_loaded(entry: DepthSet, scene: LoadedScene, settings: DepthSettings) -> None:
    if scene.unit_assumed and settings.scale and scene.median_depth_m is not None:
        _widen(entry.assumed, unit_name(settings.scale), scene.median_depth_m)
    elif scene.raw_depth is not None and scene.raw_depth.itemsize > 1:
        entry.has_scale = True  # so that depth that was called relative can be made metric


def _widen(assumed: dict[str, dict[str, float]], unit: str, *medians: float) -> None:
    """Widens the range of median depths of an assumed unit to include these medians."""
    known = [*assumed.get(unit, {}).values(), *medians]
    assumed[unit] = {"lowest_median_m": min(known), "highest_median_m": max(known)}


def other_questions(
    problems: list[Problem], options: ImportOptions, listing: Listing
) -> list[OptionQuestion]:
    """Returns the questions in CHOICES that a file raises or that the user has answered."""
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
            questions.append(OptionQuestion(option, title, choices, answer, len(asking), cause))
    return questions
