"""The surrogate: a small network that imitates the black box, and so gives it a gradient."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import cross_entropy

from whybox.domains.image.aligned import Pictures
from whybox.domains.image.switches.canvas import Canvas, Shape
from whybox.domains.image.switches.networks import dense_reader
from whybox.domains.image.switches.probe import Probe
from whybox.domains.image.switches.recipe import Recipe
from whybox.randomness import forked, torch_rng
from whybox.tags import stored
from whybox.training import restored, train

STEPS = 300  # a start only: it goes on learning from the black box's answers on edits


class StandIn(nn.Module):
    def __init__(self, shape: Shape, classes: int) -> None:
        super().__init__()
        with forked():
            self.network = dense_reader(shape, classes)
        self.centre = nn.Buffer(torch.zeros(shape))

    def forward(self, images: Tensor) -> Tensor:
        """Return logits whose gradient reaches the images, and not this network's weights."""
        frozen = {name: each.detach() for name, each in self.network.named_parameters()}
        return functional_call(self.network, frozen, images - self.centre)

    def loss(self, images: Tensor, answers: Tensor) -> Tensor:
        return cross_entropy(self.network(images - self.centre), answers)


def distil(probe: Probe, recipe: Recipe) -> StandIn:
    """Train a stand-in on the answers for the real images, drawing rare classes as often as common ones."""
    stand_in = StandIn(probe.canvas.shape, probe.answers.shape[1])
    stand_in.centre.copy_(probe.small.mean(0))
    weights = 1 / probe.labels.bincount()[probe.labels]

    def loss(_: int) -> Tensor:
        rows = torch.multinomial(weights, recipe.batch, replacement=True, generator=torch_rng())
        return stand_in.loss(probe.small[rows], probe.answers[rows])

    train(stand_in, loss, STEPS, rate=recipe.rate, decay=True)
    return stand_in


@stored("image-stand-in")
@dataclass(frozen=True, eq=False)
class StoredStandIn:
    """Answers in the black box's place, in a run that is opened without its model."""

    canvas: Canvas
    classes: int
    weights: dict[str, np.ndarray]

    @cached_property
    def network(self) -> StandIn:
        return restored(lambda: StandIn(self.canvas.shape, self.classes), self.weights)

    @torch.no_grad()
    def __call__(self, inputs: Pictures) -> np.ndarray:
        drawn = inputs.unrounded
        small = self.canvas.read(inputs) if drawn is None else self.canvas.shrink(torch.tensor(drawn))
        return self.network(small).double().softmax(1).numpy()
