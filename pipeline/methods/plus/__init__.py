"""Our own two methods, one for each question. They differ only in their models.

DINOv2 describes the picture, small trained heads say what is salient, and outlines snap to edges.
"""

from functools import partial
from pathlib import Path

from pipeline.methods.method import ATTRACTS, DEFINES, Method, Parameter

_FEATURES = (
    "Features from M. Oquab et al. DINOv2: learning robust visual features without supervision. "
    "TMLR 2024."
)
_ours = partial(
    Method,
    module=f"{__name__}.saliency",
    parameters=(
        Parameter("mirror", False, "Also look at the mirror image, which takes twice as long."),
        Parameter("snap", True, "Move outlines to the nearest colour and depth edges."),
    ),
    takes_depth=True,
    has_stages=True,
    weights=("facebook/dinov2-base",),
)

VOLUMETRIC_PLUS = _ours(
    name="volumetric-plus",
    title="Volumetric saliency plus",
    summary="Large stationary objects, found by trained heads on DINOv2 features and 3D cues.",
    citation=f"Saliency Web, after the volumetric saliency of Meena et al. {_FEATURES}",
    version=2,
    fixed=(("method", "volumetric-plus"),),
    default_model=Path(__file__).parent / "volumetric-plus.npz",
    question=DEFINES,
)
SALIENT_OBJECT = _ours(
    name="salient-object",
    title="Salient object",
    summary="The objects that stand out in any photograph, found by trained heads on DINOv2 "
    "features.",
    citation=f"Saliency Web, trained on ECSSD (Shi, Yan, Xu and Jia, TPAMI 2016). {_FEATURES}",
    fixed=(("method", "salient-object"),),
    default_model=Path(__file__).parent / "salient-object.npz",
    question=ATTRACTS,
)

METHODS = (VOLUMETRIC_PLUS, SALIENT_OBJECT)
