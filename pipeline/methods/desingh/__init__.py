"""Desingh et al.: saliency from the shape of surfaces, and its fusion with colour saliency."""

from pathlib import Path

from pipeline.methods import classic
from pipeline.methods.method import ATTRACTS, DEFINES, Method, Parameter

_CITATION = (
    "K. Desingh, K. M. Krishna, D. Rajan and C. V. Jawahar. Depth really matters: improving "
    "visual salient region detection with depth. BMVC 2013."
)

_MODELS = Path(__file__).parent / "models"

NORMAL_RADIUS = 0.03
GROWING_ANGLE = 30.0

ALL_INPUTS = "all"
NO_DEPTH = "no-depth"
# The paper's Figure 6b: values of `inputs`, each of which adds one group of region features.
FEATURE_STEPS = (
    ("saliency", "2D and 3D saliency"),
    ("colour", "+ colour histogram"),
    ("compactness", "+ contour compactness"),
    ("dimensionality", "+ dimensionality"),
    ("perspective", "+ perspective"),
    ("discontinuities", "+ discontinuities"),
    ("location", "+ size and location"),
    (ALL_INPUTS, "+ verticality"),
)


def _fusion(colour: Method) -> Method:
    name, initials = f"fusion-{colour.name}", colour.name.upper()
    return Method(
        name=name,
        title=f"RGB-D fusion ({initials})",
        summary=f"A trained blend of {initials}, 3D saliency and 80 features of each surface.",
        citation=_CITATION,
        module=f"{__name__}.fusion",
        parameters=(
            Parameter(
                "question",
                ATTRACTS,
                "Which shipped model runs: the one for the objects that attract the eye, or the "
                "one for the furniture that defines a room.",
                choices=(ATTRACTS, DEFINES),
            ),
            Parameter(
                "inputs",
                ALL_INPUTS,
                "What the regression sees: the two maps, then one more group of features at each "
                "step; no-depth sees only colour and position in the picture. The shipped models "
                "are for all; any other value needs training.",
                choices=(*dict(FEATURE_STEPS), NO_DEPTH),
            ),
        ),
        fixed=(("colour_method", colour.name),),
        upstream=(colour.name, "depth3d"),
        needs_depth=True,
        has_stages=True,
        default_model=_MODELS / ATTRACTS / f"{name}.npz",
        is_tuned_on_shipped_scenes=True,  # the features' weights and scales
        question=ATTRACTS,
        other_models=((DEFINES, _MODELS / DEFINES / f"{name}.npz"),),
    )


COLOUR_METHODS = {
    method.name: method
    for method in classic.METHODS
    if method.name in ("ft", "lc", "hc", "sr", "rc")
}
FUSIONS = tuple(map(_fusion, COLOUR_METHODS.values()))

METHODS = (
    Method(
        name="depth3d",
        title="3D saliency",
        summary="Small, near surfaces whose shape is unlike that of the others.",
        citation=_CITATION,
        module=f"{__name__}.depth3d",
        parameters=(
            Parameter(
                "radius",
                NORMAL_RADIUS,
                "Normals are fitted to the points within this many metres, or more where depth "
                "is too coarse for that.",
                limits=(0.005, 0.5),
            ),
            Parameter(
                "angle",
                GROWING_ANGLE,
                "A surface takes in normals within this many degrees of its first.",
                limits=(1, 89),
            ),
            Parameter(
                "max_depth",
                0.0,
                "Surfaces this many metres away or more get no saliency; 0 sets no limit. "
                "The authors' program uses 3.",
                limits=(0, 100),
            ),
        ),
        needs_depth=True,
        has_stages=True,
    ),
    *FUSIONS,
)
