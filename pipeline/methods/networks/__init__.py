"""The four networks among the methods that Meena et al. compare with.

Beside `compute`, each network's module defines
    build(part) -> the module for one of its checkpoint's files, with the authors' tensor names
    UNUSED: shell-style patterns for the tensors in such a file that no map depends on
    inputs(rgb, depth) -> the two pictures of a sample, as the network takes them
    Learner: its backbones and its loss, for `loop`, which trains all four

`inference` runs them, with a model that was trained here or a checkpoint that `importer` added.
"""

from pipeline.methods.method import ATTRACTS, Checkpoint, Method, Parameter
from pipeline.methods.training import Network, Schedule

VGG16, RESNET50 = "timm/vgg16.tv_in1k", "timm/resnet50.tv_in1k"


def _near_shown_as(default: str) -> tuple[Parameter]:
    explanation = (
        "How near things look in the depth picture that the network is given. It should match "
        "the pictures that the checkpoint was trained on; the authors do not say which they used."
    )
    return (Parameter("near_shown_as", default, explanation, choices=("bright", "dark")),)


METHODS = (
    Method(
        name="d3net",
        title="Depth depurator network (D3Net)",
        summary="A network on colour and depth, which gives way to one on colour alone when "
        "depth disagrees with it.",
        citation="D.-P. Fan, Z. Lin, Z. Zhang, M. Zhu and M.-M. Cheng. Rethinking RGB-D salient "
        "object detection: models, data sets, and large-scale benchmarks. IEEE Transactions on "
        "Neural Networks and Learning Systems 32(5), 2020.",
        module=f"{__name__}.d3net",
        network=Network(
            VGG16,
            frozen=Schedule(
                96, epochs=3, batch=2, rate=1e-3, cpu_seconds=0.32, feature_seconds=0.5
            ),
            trained=Schedule(224, epochs=30, batch=8, rate=1e-4, cpu_seconds=10, betas=(0.9, 0.99)),
        ),
        parameters=_near_shown_as("dark"),
        needs_depth=True,
        depends_on=(),
        question=ATTRACTS,
        checkpoint=Checkpoint(
            source="https://drive.google.com/drive/folders/1jbZzUbgOC0XzbBEsy-Bgf3b-pvr62aWK",
            files="Take RgbNet.pth, RgbdNet.pth and DepthNet.pth, and keep their names.",
        ),
    ),
    Method(
        name="bianet",
        title="Bilateral attention network (BiANet)",
        summary="A coarse map, refined five times by looking at its foreground and its background.",
        citation="Z. Zhang, Z. Lin, J. Xu, W.-D. Jin, S.-P. Lu and D.-P. Fan. Bilateral attention "
        "network for RGB-D salient object detection. IEEE Transactions on Image Processing 30, "
        "2021.",
        module=f"{__name__}.bianet",
        network=Network(
            VGG16,
            frozen=Schedule(
                96, epochs=3, batch=4, rate=2e-3, cpu_seconds=0.31, feature_seconds=0.3
            ),
            trained=Schedule(224, epochs=30, batch=8, rate=1e-4, cpu_seconds=8),
        ),
        parameters=_near_shown_as("dark"),
        needs_depth=True,
        depends_on=(),
        question=ATTRACTS,
        checkpoint=Checkpoint(
            source="https://drive.google.com/file/d/1yfE2-4GH-QJo5JvvJbKRwXgzaRQ5e8h_",
            files="Take BiANet_vgg16.pth. The files for other backbones do not fit.",
        ),
    ),
    Method(
        name="c2dfnet",
        title="Criss-cross dynamic filter network (C2DFNet)",
        summary="Colour and depth features, joined by filters that are computed for each picture.",
        citation="M. Zhang, S. Yao, B. Hu, Y. Piao and W. Ji. C2DFNet: criss-cross dynamic filter "
        "network for RGB-D salient object detection. IEEE Transactions on Multimedia, 2022.",
        module=f"{__name__}.c2dfnet",
        network=Network(
            RESNET50,
            frozen=Schedule(
                256, epochs=6, batch=4, rate=3e-3, cpu_seconds=0.11, feature_seconds=0.75
            ),
            trained=Schedule(256, epochs=30, batch=8, rate=1e-4, cpu_seconds=2.5),
        ),
        parameters=_near_shown_as("bright"),
        needs_depth=True,
        depends_on=(),
        question=ATTRACTS,
        checkpoint=Checkpoint(
            source="https://pan.baidu.com/s/1_3rA5Y_jtUXzIJO8imZz2g",
            files="Take best_epoch.pth. The share's public code is qcra.",
        ),
    ),
    Method(
        name="mirv",
        title="Mutual information regularisation (MIRV)",
        summary="A variational network on colour and depth, learnt from scribbles.",
        citation="A. Li, Y. Mao, J. Zhang and Y. Dai. Mutual information regularization for "
        "weakly-supervised RGB-D salient object detection. IEEE Transactions on Circuits and "
        "Systems for Video Technology, 2023.",
        module=f"{__name__}.mirv",
        network=Network(
            RESNET50,
            frozen=Schedule(
                96, epochs=3, batch=4, rate=2e-3, cpu_seconds=0.28, feature_seconds=0.15
            ),
            trained=Schedule(352, epochs=50, batch=3, rate=2.5e-5, cpu_seconds=12, decay=0.95),
        ),
        parameters=_near_shown_as("bright"),
        needs_depth=True,
        depends_on=(),
        question=ATTRACTS,
        checkpoint=Checkpoint(
            source="https://drive.google.com/file/d/1yTmmMu_ZsUrqkxb1zaR5mQXhHhfY4vP6",
            files="Take Model_50_gen.pth, the second stage's model (MVAE_refine).",
        ),
    ),
)
