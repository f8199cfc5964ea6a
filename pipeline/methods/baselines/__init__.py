"""Baselines: trivial maps that any useful method should beat."""

from pipeline.methods.method import Method

METHODS = (
    Method(
        name="centre-prior",
        title="Centre prior",
        summary="A centred Gaussian that never looks at the scene.",
        citation="",
        module=f"{__name__}.centre_prior",
        is_baseline=True,
    ),
    Method(
        name="nearness",
        title="Nearness",
        summary="Inverse depth: whatever is closest to the camera.",
        citation="",
        module=f"{__name__}.nearness",
        needs_depth=True,
        depends_on=("depth range",),
        is_baseline=True,
    ),
)
