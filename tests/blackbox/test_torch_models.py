import copy
import warnings

import numpy as np
import pytest
import torch
from torch import nn

from whybox import BlackBox, WhyboxError, WhyboxWarning
from whybox.domains.image.images import as_images

IMAGES = np.random.default_rng(0).integers(0, 256, (12, 8, 10, 3), dtype=np.uint8)
PIXELS = torch.tensor(IMAGES).permute(0, 3, 1, 2) / 255


@pytest.fixture
def net():
    torch.manual_seed(0)
    layers = nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Dropout(0.5), nn.AdaptiveAvgPool2d(2), nn.Flatten()
    made = nn.Sequential(*layers, nn.Linear(16, 3))
    made[0].eval()
    made[0].bias.requires_grad_(False)
    return made


def at_rest(net, pixels):
    return copy.deepcopy(net).eval()(pixels).softmax(1).detach().numpy()


@pytest.mark.parametrize("hide", [lambda net: net, lambda net: net.forward, lambda net: lambda x: net(x)])
def test_the_model_is_asked_in_eval_mode_and_left_as_it_was(net, hide):
    weights, modes = copy.deepcopy(net.state_dict()), [each.training for each in net.modules()]
    box = BlackBox(hide(net), output_kind="logits")
    np.testing.assert_allclose(box.predict_proba(PIXELS), at_rest(net, PIXELS), atol=1e-6)
    assert [each.training for each in net.modules()] == modes
    assert all(torch.equal(weights[name], each) for name, each in net.state_dict().items())


def test_modes_come_back_after_a_failure(net):
    with pytest.raises(WhyboxError, match=r"uint8.*scale=255"):
        BlackBox(net).predict_proba(IMAGES)
    assert net[2].training
    assert not net[0].training


def test_gradients_reach_the_pixels_and_not_the_weights(net):
    box, pixels = (
        BlackBox(net, output_kind="logits", scale=255, layout="NCHW"),
        PIXELS.clone().requires_grad_(),
    )
    box.predict_proba(IMAGES)
    answers = box.forward(as_images(IMAGES).format.restore_differentiably(pixels))
    answers[:, 0].sum().backward()
    np.testing.assert_allclose(answers.detach(), at_rest(net, PIXELS), atol=1e-6)
    assert pixels.grad.abs().sum() > 0
    assert all(each.grad is None for each in net.parameters())
    assert [each.requires_grad for each in net[0].parameters()] == [True, False]


def test_preprocessing_matches_the_steps_done_by_hand(net):
    mean, std = [0.4, 0.5, 0.6], [0.2, 0.3, 0.25]
    box = BlackBox(net, output_kind="logits", resize=(16, 12), scale=255, mean=mean, std=std, layout="nchw")
    resized = nn.functional.interpolate(PIXELS, (16, 12), mode="bilinear")
    expected = at_rest(net, (resized - torch.tensor(mean)[:, None, None]) / torch.tensor(std)[:, None, None])
    np.testing.assert_allclose(box.predict_proba(IMAGES), expected, atol=1e-5)


@pytest.mark.parametrize(
    "images", [IMAGES, IMAGES[..., 0], IMAGES / 255, PIXELS, (PIXELS - 0.4) / 0.2, IMAGES.astype("float32")]
)
def test_the_model_gets_the_users_type_layout_dtype_and_range(images):
    seen, read = [], as_images(images)
    BlackBox(lambda x: seen.append(x) or np.zeros(len(x))).predict_proba(read.format.restore(read.pixels))
    assert (type(seen[0]), seen[0].dtype) == (type(images), images.dtype)
    np.testing.assert_allclose(seen[0], images, atol=1e-4)


def test_a_model_that_scales_in_place_does_not_change_the_users_data():
    def model(x):
        x /= 255
        return x.mean(axis=(1, 2, 3))

    images = IMAGES.astype(float)
    BlackBox(model).predict_proba(images)
    assert (images == IMAGES).all()


def test_a_hugging_face_classifier_gives_its_logits_and_label_names():
    from transformers import ResNetConfig, ResNetForImageClassification

    names = {0: "stoat", 1: "crane", 2: "crane"}
    sizes = {"embedding_size": 4, "hidden_sizes": [4], "depths": [1], "layer_type": "basic"}
    model = ResNetForImageClassification(ResNetConfig(id2label=names, **sizes))
    box = BlackBox(model, scale=255, layout="NCHW")
    answers = box.predict_proba(IMAGES)
    assert model.training
    assert box.classes_.tolist() == ["stoat", "crane (1)", "crane (2)"]
    np.testing.assert_allclose(answers, model.eval()(PIXELS).logits.softmax(1).detach(), atol=1e-6)


def test_a_stored_box_knows_its_model_again(net):
    box = BlackBox(net, scale=255, layout="NCHW", classes=["a", "b", "c"])
    answers = as_images(IMAGES).put_to(box)
    with warnings.catch_warnings(action="error"):
        again = BlackBox.from_state(box.to_state(), copy.deepcopy(net))
    assert again.queries == 0
    assert (again.predict_proba(IMAGES) == answers).all()
    net[-1].bias.data[0] += 0.1
    with pytest.warns(WhyboxWarning, match="answers differently"):
        BlackBox.from_state(box.to_state(), net)
