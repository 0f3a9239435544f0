"""A small network that imitates the black box, on real and edited images, to give it a gradient."""

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import cross_entropy

from whybox.domains.image.switches.networks import Shape, dense_reader
from whybox.domains.image.switches.probe import Probe
from whybox.training import train

BATCH = 96
STEPS = 300  # a start only: it goes on learning from the black box's answers on edits


class StandIn(nn.Module):
    centre: Tensor

    def __init__(self, shape: Shape, classes: int) -> None:
        super().__init__()
        self.network = dense_reader(shape, classes)
        self.register_buffer("centre", torch.zeros(shape))

    def forward(self, images: Tensor) -> Tensor:
        """Return logits whose gradient reaches the images, and not this network's weights."""
        frozen = {name: each.detach() for name, each in self.network.named_parameters()}
        return functional_call(self.network, frozen, images - self.centre)

    def loss(self, images: Tensor, answers: Tensor) -> Tensor:
        return cross_entropy(self.network(images - self.centre), answers)


def distil(probe: Probe, rate: float) -> StandIn:
    """Train a stand-in on the answers for the real images, drawing rare classes as often as common ones."""
    stand_in = StandIn(probe.canvas.shape, probe.answers.shape[1])
    stand_in.centre.copy_(probe.small.mean(0))
    weights = 1 / probe.labels.bincount()[probe.labels]

    def loss(_: int) -> Tensor:
        rows = torch.multinomial(weights, BATCH, replacement=True)
        return stand_in.loss(probe.small[rows], probe.answers[rows])

    train(stand_in, loss, STEPS, rate=rate, decay=True)
    return stand_in
