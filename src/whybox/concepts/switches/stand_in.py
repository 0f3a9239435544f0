"""A small network that imitates the black box, on real and edited images, to give it a gradient."""

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import cross_entropy

from whybox.concepts.switches.networks import Shape, dense_reader
from whybox.concepts.switches.probe import Probe
from whybox.training import train

MEMORY = 2048
BATCH = 48
FIRST_STEPS = 300


class StandIn(nn.Module):
    centre: Tensor

    def __init__(self, shape: Shape, classes: int) -> None:
        super().__init__()
        self.network = dense_reader(shape, classes)
        self.register_buffer("centre", torch.zeros(shape))

    def forward(self, images: Tensor) -> Tensor:
        """Logits whose gradient reaches the images but not the surrogate's weights."""
        frozen = {name: each.detach() for name, each in self.network.named_parameters()}
        return functional_call(self.network, frozen, images - self.centre)

    def loss(self, images: Tensor, answers: Tensor) -> Tensor:
        return cross_entropy(self.network(images - self.centre), answers)


def distil(probe: Probe, rate: float) -> StandIn:
    """A surrogate that has learned the answers on the real images, rare classes as well as common ones."""
    surrogate = StandIn(probe.canvas.shape, probe.answers.shape[1])
    surrogate.centre.copy_(probe.small.mean(0))
    weights = 1 / probe.labels.bincount()[probe.labels]

    def loss(_: int) -> Tensor:
        rows = torch.multinomial(weights, 2 * BATCH, replacement=True)
        return surrogate.loss(probe.small[rows], probe.answers[rows])

    train(surrogate, loss, FIRST_STEPS, rate=rate, decay=True)
    return surrogate


class Memory(nn.Module):
    """The latest edits that the black box was asked about. It starts full of real images."""

    images: Tensor
    answers: Tensor

    def __init__(self, images: Tensor, answers: Tensor) -> None:
        super().__init__()
        rows = torch.randint(len(images), (MEMORY,))
        self.register_buffer("images", images[rows])
        self.register_buffer("answers", answers[rows])

    def add(self, images: Tensor, answers: Tensor) -> None:
        slots = torch.randperm(MEMORY)[: len(images)]
        self.images[slots], self.answers[slots] = images, answers.to(images)

    def draw(self) -> tuple[Tensor, Tensor]:
        slots = torch.randint(MEMORY, (BATCH,))
        return self.images[slots], self.answers[slots]
