"""The five colour methods that Desingh et al. compare and fuse with depth."""

from pipeline.methods.method import Method, Parameter

_CHENG = (
    "M.-M. Cheng, G.-X. Zhang, N. J. Mitra, X. Huang and S.-M. Hu. "
    "Global contrast based salient region detection. CVPR 2011."
)

METHODS = (
    Method(
        name="ft",
        title="Frequency-tuned (FT)",
        summary="How far each pixel's colour lies from the picture's mean colour.",
        citation="R. Achanta, S. Hemami, F. Estrada and S. Süsstrunk. "
        "Frequency-tuned salient region detection. CVPR 2009.",
        module=f"{__name__}.ft",
    ),
    Method(
        name="lc",
        title="Luminance contrast (LC)",
        summary="How far each pixel's brightness lies from that of all others.",
        citation="Y. Zhai and M. Shah. Visual attention detection in video sequences using "
        "spatiotemporal cues. ACM Multimedia 2006.",
        module=f"{__name__}.lc",
    ),
    Method(
        name="hc",
        title="Histogram contrast (HC)",
        summary="How far each pixel's colour lies from that of all others.",
        citation=_CHENG,
        module=f"{__name__}.hc",
    ),
    Method(
        name="sr",
        title="Spectral residual (SR)",
        summary="What remains once the picture's spectrum loses its smooth trend.",
        citation="X. Hou and L. Zhang. Saliency detection: a spectral residual approach. "
        "CVPR 2007.",
        module=f"{__name__}.sr",
    ),
    Method(
        name="rc",
        title="Region contrast (RC)",
        summary="How far each region's colours lie from those of the regions around it.",
        citation=_CHENG,
        module=f"{__name__}.rc",
        parameters=(
            Parameter(
                "form",
                "2011",
                "2015 is the authors' later release, which favours the centre and drops "
                "regions along the border.",
                choices=("2011", "2015"),
            ),
        ),
    ),
)
