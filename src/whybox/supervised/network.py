"""The exogenous network: blocks shared by all concepts, then blocks of each concept's own."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from whybox.core.concepts import NO_SUCH_VALUE
from whybox.randomness import torch_rng

WIDTH = 64


class Dense(nn.Module):
    """A stack of independent linear layers, run as one batched product."""

    def __init__(self, stack: tuple[int, ...], inputs: int, outputs: int) -> None:
        super().__init__()
        bound = max(inputs, 1) ** -0.5
        self.weight, self.bias = (
            nn.Parameter(torch.empty(*stack, rows, outputs).uniform_(-bound, bound, generator=torch_rng()))
            for rows in (inputs, 1)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs @ self.weight + self.bias


class ExogenousNetwork(nn.Module):
    """Features to logits, members × rows × concepts × values. Each member is a whole network."""

    padding: Tensor

    def __init__(self, inputs: int, sizes: np.ndarray, shared: int, own: int, members: int = 1) -> None:
        super().__init__()
        count, most = len(sizes), int(sizes.max())
        widths = [inputs] + [WIDTH] * shared
        self.shared = nn.ModuleList(Dense((members,), *pair) for pair in pairwise(widths))
        # Every concept's first layer reads the same input, so together they are one wide layer.
        widths = [WIDTH // 2] * (own - 1) + [most]
        self.fork = Dense((members,), WIDTH, count * widths[0])
        self.own = nn.ModuleList(Dense((members, count), *pair) for pair in pairwise(widths))
        absent = np.arange(most) >= sizes[:, None]
        self.register_buffer("padding", torch.tensor(absent * NO_SUCH_VALUE, dtype=torch.float32))

    def forward(self, features: Tensor) -> Tensor:
        for layer in self.shared:
            features = functional.silu(layer(features))
        hidden = self.fork(features).unflatten(2, (len(self.padding), -1)).transpose(1, 2)
        for layer in self.own:
            hidden = layer(functional.silu(hidden))
        return hidden.transpose(1, 2) + self.padding


def perceptron(*widths: int) -> list[nn.Linear | nn.SiLU]:
    """Return linear layers with SiLU between them. Call it `forked`."""
    return [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.SiLU())][:-1]


def concept_loss(logits: Tensor, codes: Tensor) -> Tensor:
    """Return the cross-entropy of each label, and 0 where the code is -1."""
    own = logits.gather(-1, codes.clamp(min=0).unsqueeze(-1)).squeeze(-1)
    return (logits.logsumexp(dim=-1) - own) * (codes >= 0)
