"""The two methods without a network among those that Meena et al. compare with."""

from pipeline.methods.method import Method

METHODS = (
    Method(
        name="cns",
        title="Colour name space (CNS)",
        summary="Regions of one colour name that other colours enclose.",
        citation="J. Lou, H. Wang, L. Chen, F. Xu, Q. Xia, W. Zhu and M. Ren. Exploiting color "
        "name space for salient object detection. Multimedia Tools and Applications 79, 2020.",
        module=f"{__name__}.cns",
        weights=("w2c.mat",),
    ),
    Method(
        name="dtm",
        title="Depth-guided transformation (DTM)",
        summary="A colour saliency map (RBD), grown and smoothed over regions of like depth.",
        citation="R. Cong, J. Lei, H. Fu, J. Hou, Q. Huang and S. Kwong. Going from RGB to RGBD "
        "saliency: a depth-guided transformation model. IEEE Transactions on Cybernetics 50(8), "
        "2020.",
        module=f"{__name__}.dtm",
        needs_depth=True,
        depends_on=(),
    ),
)
