"""Metric profiles: the toolboxes whose conventions a score can follow. See docs/metrics.md."""

from dataclasses import dataclass

from pipeline.metrics.dataset import METRICS, PROTOCOL


@dataclass(frozen=True)
class Profile:
    """One toolbox's conventions. `metrics` are the keys of METRICS that it offers.

    Stored scores are keyed by `protocol`: raise its version whenever a change alters a score.
    """

    key: str
    title: str
    protocol: str
    about: str
    metrics: tuple[str, ...]
    bicubic: bool = False
    halves_up: bool = False
    strict_e: bool = False


DEFAULT = Profile(
    key="pysodmetrics",
    title="PySODMetrics",
    protocol=PROTOCOL,
    about="The conventions of PySODMetrics 1.6, with maps of another size resized bilinearly.",
    metrics=tuple(METRICS),
)
JI = Profile(
    key="ji",
    title="Ji's toolbox",
    protocol="ji-toolbox/v1",
    about="The conventions of Wei Ji's Saliency Evaluation Toolbox, which Meena et al. used: "
    "E keeps only pixels above the adaptive threshold, S rounds the centroid's halves up, and "
    "maps of another size are resized bicubically.",
    metrics=("f_adaptive", "f_weighted", "e_adaptive", "s", "mae"),
    bicubic=True,
    halves_up=True,
    strict_e=True,
)
PROFILES = {profile.key: profile for profile in (DEFAULT, JI)}
