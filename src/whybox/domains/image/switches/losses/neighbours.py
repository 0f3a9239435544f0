"""Nearest-neighbour vote among the training images, as a differentiable loss."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from whybox.domains.image.switches.probe import Probe
from whybox.maths.magnitudes import SAMPLE
from whybox.randomness import torch_rng

TEMPERATURE = 0.15  # as a share of the usual squared distance between neighbours


class NeighbourVote:
    def __init__(self, probe: Probe, region: Tensor, device: str) -> None:
        """Only `region` counts, since no edit can close a distance that lies outside it."""
        flat, self.axes = (each.to(device) for each in probe.principal(region))
        self.centre, self.labels = probe.small.mean(0).flatten().to(device), probe.labels.to(device)
        self.points, self.norms = flat @ self.axes, flat.square().sum(1)
        split = min(SAMPLE, len(flat)) // 4
        nearest = torch.cdist(self.points[:split], self.points[split : 4 * split]).amin(1)
        self.temperature = TEMPERATURE * max(float(nearest.square().median()), 1e-2)

    def __call__(self, edits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Return -log of each edit's vote for its target class, and that class's nearest row, or -1."""
        rows = torch.randint(len(self.points), (SAMPLE,), generator=torch_rng()).to(targets.device)
        points = (edits.flatten(1) - self.centre) @ self.axes
        closeness = (2 * points @ self.points[rows].T - self.norms[rows]) / self.temperature
        wanted = self.labels[rows] == targets[:, None]
        own, other, drawn = closeness.where(wanted, -1e6), closeness.where(~wanted, -1e6), wanted.any(1)
        return softplus(other.logsumexp(1) - own.logsumexp(1)) * drawn, rows[own.argmax(1)].where(drawn, -1)
