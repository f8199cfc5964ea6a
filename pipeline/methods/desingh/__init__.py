"""Desingh et al.: saliency from the shape of surfaces, and its fusion with colour saliency."""

from pipeline.methods.method import Method, Parameter

_CITATION = (
    "K. Desingh, K. M. Krishna, D. Rajan and C. V. Jawahar. Depth really matters: improving "
    "visual salient region detection with depth. BMVC 2013."
)

NORMAL_RADIUS = 0.03
GROWING_ANGLE = 30.0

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
                "Normals are fitted to the points within this many metres.",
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
)
