"""Nearest-neighbour vote among the training images, as a differentiable loss."""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from whybox.randomness import current_generator

# For speed, distances are taken in this many principal components, to this many images a step.
COMPONENTS, DRAWN = 64, 2048
# The vote's temperature, as a share of the usual squared distance between neighbours.
TEMPERATURE = 0.15
VOTERS = 6  # on each side; images further off add next to nothing


class NeighbourVote(nn.Module):
    centre: Tensor
    axes: Tensor
    points: Tensor
    norms: Tensor
    labels: Tensor

    def __init__(self, images: Tensor, labels: Tensor, region: Tensor) -> None:
        """Only `region` counts, since no edit can close a distance that lies outside it."""
        super().__init__()
        centre = images.flatten(1).mean(0)
        flat = (images.flatten(1) - centre) * region.expand_as(images[0]).flatten()
        axes = torch.svd_lowrank(flat[:3000], min(COMPONENTS, *flat.shape))[2]
        held = {"centre": centre, "axes": axes, "points": flat @ axes, "norms": flat.square().sum(1)}
        for name, tensor in (held | {"labels": labels}).items():
            self.register_buffer(name, tensor, persistent=False)
        split = min(500, len(flat) // 4)
        nearest = torch.cdist(self.points[:split], self.points[split : 4 * split]).amin(1)
        self.temperature = TEMPERATURE * max(float(nearest.square().median()), 1e-2)

    def forward(self, edits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Return -log of each edit's vote for its target class, and that class's nearest row, or -1."""
        rows = torch.randint(len(self.points), (DRAWN,), generator=current_generator()).to(targets.device)
        points = (edits.flatten(1) - self.centre) @ self.axes
        closeness = (2 * points @ self.points[rows].T - self.norms[rows]) / self.temperature
        wanted = self.labels[rows] == targets[:, None]
        own, other = (closeness.masked_fill(out, -1e6).topk(VOTERS) for out in (~wanted, wanted))
        margin, drawn = other.values.logsumexp(1) - own.values.logsumexp(1), wanted.any(1)
        return softplus(margin) * drawn, rows[own.indices[:, 0]].where(drawn, -1)
