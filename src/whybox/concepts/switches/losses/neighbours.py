"""Where an edit lies among the real training images."""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

COMPONENTS = 64
DRAWN = 2048
# The softness of "nearest", as a share of the usual squared distance between neighbours.
SOFTNESS = 0.15
NEAREST = 6
FAR = -1e6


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
        self.softness = SOFTNESS * max(float(nearest.square().median()), 1e-2)

    def forward(self, edits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Per edit, -log of a soft neighbours' vote for its target class, and that class's nearest row."""
        rows = torch.randint(len(self.points), (DRAWN,)).to(targets.device)
        points = (edits.flatten(1) - self.centre) @ self.axes
        closeness = (2 * points @ self.points[rows].T - self.norms[rows]) / self.softness
        wanted = self.labels[rows] == targets[:, None]
        friend, nearest = _soft_maximum(closeness, wanted)
        other, _ = _soft_maximum(closeness, ~wanted)
        return softplus(other - friend) * wanted.any(1), rows[nearest]


def _soft_maximum(values: Tensor, among: Tensor) -> tuple[Tensor, Tensor]:
    """The log-sum-exp of the few largest values, which is nearly all of it; and the largest's place."""
    largest = values.masked_fill(~among, FAR).topk(NEAREST)
    return largest.values.logsumexp(1), largest.indices[:, 0]
