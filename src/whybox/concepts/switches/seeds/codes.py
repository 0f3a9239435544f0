"""A binary code per class, such that class mean ≈ base + Σ code_i · part_i with parts ≥ 0."""

import math
from itertools import combinations

import torch
from torch import Tensor

RESTARTS = 12
SWEEPS = 20
MOST_PIXELS = 256
# A further switch is added while the parts explain less than this share of what sets the classes apart.
ENOUGH = 0.55


def best_codes(means: Tensor, count: int | None) -> Tensor:
    """K × M codes for K × P class means. With `count` None, M is the fewest that explain the means."""
    classes = len(means)
    centred = means - means.mean(0)
    # Pixels are drawn in proportion to their variance and rescaled, which keeps the misfit unbiased.
    energy = centred.square().sum(0)
    marks = (torch.arange(MOST_PIXELS) + 0.5) / MOST_PIXELS * energy.sum()
    chosen = torch.searchsorted(energy.cumsum(0), marks).clamp_max(len(energy) - 1)
    sample = centred[:, chosen] / (energy[chosen] * MOST_PIXELS).sqrt().clamp_min(1e-12)
    if count is not None:
        return _search(sample, min(count, classes - 1))[0]
    fewest = math.ceil(math.log2(classes))
    # K − 1 switches can name K classes one by one, so their better fit is no evidence of parts.
    for count in range(fewest, max(fewest, min(classes - 2, fewest + 2)) + 1):
        codes, cost = _search(sample, count)
        if cost < 1 - ENOUGH:
            break
    return codes


def misfit(codes: Tensor, centred: Tensor) -> Tensor:
    """The squared error of the best non-negative parts, for B × K × M codes, by coordinate descent."""
    design = codes - codes.mean(1, keepdim=True)
    gram, moments = design.mT @ design, design.mT @ centred
    parts = torch.zeros_like(moments)
    for _ in range(SWEEPS):
        for index in range(codes.shape[2]):
            slope = moments[:, index] - (gram[:, index, None] @ parts)[:, 0]
            parts[:, index] = (parts[:, index] + slope / gram[:, index, index, None].clamp_min(1e-6)).relu()
    return (design @ parts - centred).square().sum((1, 2))


def _defects(codes: Tensor) -> Tensor:
    """Classes that share a code or have none one flip away, and switches whose flip joins no two classes."""
    differs = codes[:, :, None] != codes[:, None]
    distance = differs.sum(3)
    shared = ((distance == 0).sum((1, 2)) - codes.shape[1]) / 2
    alone = (~(distance == 1).any(2)).sum(1)
    idle = (~(differs & (distance == 1)[..., None]).any(2).any(1)).sum(1)
    return shared + alone + idle


def _neighbours(codes: Tensor) -> Tensor:
    """Every code one move away: a bit flipped, a switch inverted, or two classes exchanged."""
    classes, count = codes.shape
    bits = torch.eye(classes * count).view(-1, classes, count)
    inversions = torch.eye(count)[:, None].expand(-1, classes, -1)
    orders = torch.arange(classes).repeat(math.comb(classes, 2), 1)
    for row, (first, second) in enumerate(combinations(range(classes), 2)):
        orders[row, first], orders[row, second] = second, first
    return torch.cat([(codes - torch.cat([bits, inversions])).abs(), codes[orders]])


def _search(centred: Tensor, count: int) -> tuple[Tensor, float]:
    """Steepest descent from random codes. A defect costs as much as the worst misfit."""
    found = []
    for _ in range(RESTARTS):
        codes, cost = torch.randint(2, (len(centred), count)).float(), math.inf
        while True:
            moves = _neighbours(codes)
            defects = _defects(moves)
            moves, least = moves[defects == defects.min()], defects.min()
            costs = misfit(moves, centred) + least
            if costs.min() >= cost - 1e-5:
                break
            codes, cost = moves[costs.argmin()], float(costs.min())
        found.append((codes, cost))
    return min(found, key=lambda each: each[1])
