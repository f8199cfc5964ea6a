"""Our own method: large stationary objects, found by DINOv2 features and 3D cues."""

from pathlib import Path

from pipeline.methods.method import DEFINES, Method, Parameter

VOLUMETRIC_PLUS = Method(
    name="volumetric-plus",
    title="Volumetric saliency plus",
    summary="Large stationary objects, found by a trained head on DINOv2 features and 3D cues.",
    citation=(
        "Saliency Web, after the volumetric saliency of Meena et al. Features from M. Oquab et "
        "al. DINOv2: learning robust visual features without supervision. TMLR 2024."
    ),
    module=f"{__name__}.saliency",
    parameters=(
        Parameter("mirror", True, "Also look at the mirror image, which takes twice as long."),
        Parameter("snap", True, "Move outlines to the nearest colour and depth edges."),
    ),
    needs_depth=True,
    has_stages=True,
    weights=("facebook/dinov2-small",),
    default_model=Path(__file__).parent / "volumetric-plus.npz",
    question=DEFINES,
)

METHODS = (VOLUMETRIC_PLUS,)
