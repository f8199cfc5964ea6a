"""Meena et al.: the bulky objects that say what kind of room a scene is."""

from pathlib import Path

from pipeline.methods.method import DEFINES, Method, Parameter

_CITATION = (
    "P. Meena, H. Kumar and S. Yadav. A volumetric saliency guided image summarization for RGB-D "
    "indoor scene classification. IEEE TCSVT 2024."
)

SUPERPIXELS = 200
ALLOWANCE = 0.025
STRUCTURE, NON_FURNITURE = "structure", "non-furniture"
INCEPTION = "timm/inception_v3.tv_in1k"
MODELS = Path(__file__).parent / "models"

_PARAMETERS = (
    Parameter(
        "superpixels",
        SUPERPIXELS,
        "How many superpixels the picture is cut into before they are merged.",
        limits=(1, 2000),
    ),
    Parameter(
        "allowance",
        ALLOWANCE,
        "How thick a flat surface 1 m away may look, in metres. It grows with distance squared, "
        "and is taken off each box's thickness.",
        limits=(0, 0.2),
    ),
    Parameter(
        "tau",
        0.0,
        "A segment is kept from this share of the scene's volume; 0 takes the model's.",
        limits=(0, 1),
    ),
)

METHODS = (
    Method(
        name="volume-only",
        title="Volume alone",
        summary="The segments that take up much room, walls and floors included.",
        citation=_CITATION,
        module=f"{__name__}.volume_only",
        parameters=_PARAMETERS,
        needs_depth=True,
        is_binary=True,
        has_stages=True,
        has_boxes=True,
        default_model=MODELS / "volume-only.npz",
        is_tuned_on_shipped_scenes=True,  # the segmentation's constants
        question=DEFINES,
    ),
    Method(
        name="volumetric",
        title="Volumetric saliency",
        summary="The segments left once a classifier has removed walls, floors and ceilings.",
        citation=_CITATION,
        module=f"{__name__}.volumetric",
        parameters=(
            *_PARAMETERS,
            Parameter(
                "context",
                True,
                "The classifier also sees each segment in the whole picture. "
                "In the paper it sees the masked segment alone.",
            ),
            Parameter(
                "removes",
                STRUCTURE,
                "Structure is walls, floors and ceilings with what is fixed to them, as in the "
                "paper. Non-furniture also takes in loose things such as books and lamps.",
                choices=(STRUCTURE, NON_FURNITURE),
            ),
        ),
        needs_depth=True,
        is_binary=True,
        has_stages=True,
        has_boxes=True,
        weights=(INCEPTION,),
        default_model=MODELS / "volumetric.npz",
        question=DEFINES,
    ),
)
