"""The training loop, on small squares in which a bright, near box is salient."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from scipy.ndimage import uniform_filter
from torch.distributions import Normal, kl_divergence
from torchvision.models import resnet50, vgg16

from pipeline.backbones.pretrained import pretrained_file
from pipeline.errors import InputError
from pipeline.frame import Frame, Intrinsics
from pipeline.methods.model import Model
from pipeline.methods.networks import RESNET50, VGG16, batches, inference, loop, mirv
from pipeline.methods.registry import METHODS
from pipeline.methods.training import FROZEN, TRAINED, Epoch, Training

SIDE = 64
each_network = pytest.mark.parametrize("name", ["d3net", "bianet", "c2dfnet", "mirv"])


class Cancelled(Exception):
    pass


def box_scene(number):
    random = np.random.default_rng(number)
    mask, (top, left) = np.zeros((60, 80), bool), random.integers(0, (30, 45))
    mask[top : top + 30, left : left + 35] = True
    rgb = np.uint8(random.integers(0, 60, (60, 80, 3)) + 180 * mask[..., None])
    return Frame(rgb, np.float32(3 - mask), Intrinsics.assumed(80, 60)), mask


def fit(name, scenes=2, seed=0, **settings):
    samples = [METHODS[name].sample(*box_scene(number), 0) for number in range(scenes)]
    training = Training(**{"epochs": 1, "backbones": FROZEN} | settings)
    return METHODS[name].fit(samples, list(map(str, range(scenes))), seed, None, training)


@pytest.fixture(scope="module")
def drawn_vgg(tmp_path_factory):
    """torchvision's VGG-16 with random weights, in place of a download of 550 MB."""
    file = tmp_path_factory.mktemp("vgg") / "model.safetensors"
    with torch.device("meta"):
        features = vgg16().features
    torch.manual_seed(0)
    for name, tensor in features.to_empty(device="cpu").state_dict().items():
        (torch.nn.init.kaiming_normal_ if name.endswith("weight") else torch.zero_)(tensor)
    save_file(features.state_dict(prefix="features."), file)
    yield file, features
    file.unlink()


@pytest.fixture(autouse=True)
def small(monkeypatch, request, drawn_vgg):
    """Small squares. Only the long tests have ImageNet's VGG-16; all have its ResNet-50."""
    for name, method in inference.ENTRIES.items():
        network = method.network
        frozen, trained = (replace(s, side=SIDE) for s in (network.frozen, network.trained))
        network = replace(network, frozen=frozen, trained=trained)
        monkeypatch.setitem(inference.ENTRIES, name, replace(method, network=network))

    def weights(name):
        is_drawn = name == VGG16 and not request.node.get_closest_marker("long")
        return drawn_vgg[0] if is_drawn else pretrained_file(name)

    for module in (loop, inference):
        monkeypatch.setattr(module, "pretrained_file", weights)


def stored_and_loaded(model, folder):
    model.save(folder / "model")
    return Model.load(folder / "model")


@pytest.mark.slow
@each_network
def test_a_few_steps_lower_the_loss_and_give_a_model_that_runs(name, tmp_path):
    told = []
    model = stored_and_loaded(fit(name, epochs=3, report=told.append), tmp_path)
    curve = told[-1].curve
    assert curve[-1].loss < curve[0].loss
    assert told[0].seconds_left > 0 == told[-1].seconds_left
    assert model.card["Backbones"] == f"{METHODS[name].network.backbone}, frozen"
    assert METHODS[name].predict(box_scene(9)[0], model=model).shape == (60, 80)


@pytest.mark.long
@each_network
def test_it_learns_to_find_a_box_that_it_has_not_seen(name, tmp_path):
    model = stored_and_loaded(fit(name, scenes=17, epochs=5), tmp_path)
    frame, mask = box_scene(99)
    grey = METHODS[name].predict(frame, model=model)
    assert grey[mask].mean() > grey[~mask].mean() + 80


@pytest.mark.long
@each_network
def test_with_trained_backbones_every_layer_learns_and_is_stored(name, tmp_path, monkeypatch):
    model = stored_and_loaded(fit(name, scenes=3, backbones=TRAINED), tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(loop._Loop, "_rate", lambda *_: 0.0)
        start = fit(name, scenes=3, backbones=TRAINED).tensors
    weights = [key for key, tensor in start.items() if tensor.ndim > 1]
    assert not [key for key in weights if np.array_equal(start[key], model.tensors[key])]
    monkeypatch.delattr(inference, "pretrained_file")
    assert METHODS[name].predict(box_scene(9)[0], model=model).shape == (60, 80)


@pytest.mark.slow
def test_the_backbones_give_torchvisions_features(drawn_vgg):
    (file, vgg), resnet = drawn_vgg, resnet50().eval()
    resnet.load_state_dict(load_file(pretrained_file(RESNET50)))
    picture = torch.randn(1, 3, 32, 32)
    for name, weights, last, expected in (
        ("d3net", file, 4, vgg[:-1](picture)),
        ("bianet", file, -1, vgg(picture)),
        (
            "mirv",
            pretrained_file(RESNET50),
            -1,
            torch.nn.Sequential(*resnet.children())[:-2](picture),
        ),
    ):
        learner = inference.code_of(name).Learner(is_frozen=True).train()
        learner.load_backbones(weights)
        for half in learner.encode(picture, picture)[last].split(expected.shape[1], 1):
            torch.testing.assert_close(half, expected)


@pytest.mark.long
def test_a_cancelled_training_goes_on_to_the_same_model(tmp_path, monkeypatch):
    def cancel(status):
        if status.step == "Epoch 2 of 2" and status.done:
            raise Cancelled

    whole, told = fit("c2dfnet", scenes=3, epochs=2), []
    with pytest.raises(Cancelled):
        fit("c2dfnet", scenes=3, epochs=2, folder=tmp_path, report=cancel)
    monkeypatch.delattr(batches.Batches, "store")  # the features are still there
    resumed = fit("c2dfnet", scenes=3, epochs=2, folder=tmp_path, report=told.append)
    assert {status.step for status in told} == {"Epoch 2 of 2"}
    assert resumed.card == whole.card
    for name, tensor in whole.tensors.items():
        np.testing.assert_array_equal(resumed.tensors[name], tensor)


@pytest.mark.long
def test_it_stops_early_keeps_the_best_epoch_and_starts_afresh_for_other_settings(
    tmp_path, monkeypatch
):
    errors = iter([0.5, 0.3] + [0.4] * loop.PATIENCE + [0.2, 0.1])
    monkeypatch.setattr(loop, "Epoch", lambda loss, _, seconds: Epoch(loss, next(errors), seconds))
    model = fit("c2dfnet", epochs=50, folder=tmp_path)
    assert model.card["Epochs"] == f"{2 + loop.PATIENCE} of at most 50"
    # One step in each epoch. Before them come one pass to calibrate and two to time.
    assert model.tensors["parts.0.combine.up2_bn2.num_batches_tracked"] == 3 + 2
    assert fit("c2dfnet", epochs=2, folder=tmp_path).card["Epochs"] == "2 of at most 2"


def test_whole_groups_are_held_out_and_never_the_largest():
    groups = np.array(["large"] * 50 + [f"room {number // 2}" for number in range(40)])
    is_held_out = loop.held_out(groups.tolist(), seed=0)
    assert 0 < is_held_out.sum() <= len(groups) / 8
    assert not set(groups[is_held_out]) & set(groups[~is_held_out])


@pytest.mark.parametrize(
    ("groups", "truth", "cause"),
    [("aa", None, "at least 2 groups"), ("ab", False, "nothing"), ("ab", True, "everything")],
)
def test_scenes_that_teach_nothing_are_refused(groups, truth, cause):
    frame, mask = box_scene(0)
    sample = METHODS["mirv"].sample(frame, mask if truth is None else np.full_like(mask, truth), 0)
    with pytest.raises(InputError, match=cause):
        METHODS["mirv"].fit([sample] * 2, groups, 0)


def test_another_methods_model_gives_no_map():
    with pytest.raises(InputError, match="not a model of mirv"):
        METHODS["mirv"].predict(box_scene(0)[0], model=Model({}, method="bianet"))


def test_mirvs_losses_follow_their_definitions():
    random = np.random.default_rng(0)
    truth, p = box_scene(0)[1].astype(float), random.uniform(0.01, 0.99, (60, 80))
    counts = 1 + 5 * np.abs(uniform_filter(truth, 31, mode="constant") - truth)
    entropy = -np.log(np.where(truth, p, 1 - p)).mean()
    iou = ((counts * p * truth).sum() + 1) / ((counts * (p + truth - p * truth)).sum() + 1)
    loss = mirv.mask_loss(torch.tensor(p)[None, None].logit(), torch.tensor(truth)[None, None], 5)
    assert float(loss) == pytest.approx(5 * (entropy + 1 - iou) + 3 * entropy)

    ours, theirs = (mirv._Belief(*torch.tensor(random.normal(size=(2, 3, 32)))) for _ in range(2))
    normals = (Normal(belief.mean, belief.log_variance.exp()) for belief in (ours, theirs))
    torch.testing.assert_close(ours.divergence(theirs), kl_divergence(*normals).sum(1).mean())
