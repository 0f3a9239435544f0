"""A binary code for each class, such that class mean ≈ base + Σ code_i · part_i, with parts ≥ 0."""

import math
from itertools import combinations

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from whybox.domains.image.switches.losses.flow import every_pattern
from whybox.randomness import torch_rng

RESTARTS = 12  # a single search ends in a local minimum about as often as not
SWEEPS = 20  # of each alternating search
MOST_PIXELS = 256
# A further switch is added while the parts explain less than this share of the variance between classes.
ENOUGH = 0.55
# Descent weighs K² moves a step. It is needed only for few classes, whose codes seldom adjoin by chance.
FEW_CLASSES = 12


def best_codes(means: Tensor, count: int | None) -> Tensor:
    """Return K × M codes for K × P class means. With `count` None, M is the fewest that explain the means."""
    classes = len(means)
    centred = means - means.mean(0)
    # Pixels are drawn in proportion to their variance and rescaled, which keeps the misfit unbiased.
    energy = centred.square().sum(0)
    quantiles = (torch.arange(MOST_PIXELS) + 0.5) / MOST_PIXELS * energy.sum()
    chosen = torch.searchsorted(energy.cumsum(0), quantiles).clamp_max(len(energy) - 1)
    sample = centred[:, chosen] / (energy[chosen] * MOST_PIXELS).sqrt().clamp_min(1e-12)
    search, fewest = _best_descent if classes <= FEW_CLASSES else _assign, math.ceil(math.log2(classes))
    # K − 1 switches can name K classes one by one, so their better fit is no evidence of parts.
    most = max(fewest, min(classes - 2, fewest + 2))
    for switches in range(fewest, most + 1) if count is None else [min(count, classes - 1)]:
        codes, cost = search(sample, switches)
        if cost < 1 - ENOUGH:
            break
    return codes


def misfit(codes: Tensor, centred: Tensor) -> Tensor:
    """Return the squared error of the best non-negative parts, for each of B × K × M codes."""
    design = codes - codes.mean(1, keepdim=True)
    return (design @ _parts(design, centred) - centred).square().sum((1, 2))


def _parts(design: Tensor, centred: Tensor) -> Tensor:
    """Solve non-negative least squares by coordinate descent: B × M × P parts for B × K × M designs."""
    gram, moments = design.mT @ design, design.mT @ centred
    parts = torch.zeros_like(moments)
    for _ in range(SWEEPS):
        for index in range(design.shape[2]):
            slope = moments[:, index] - (gram[:, index, None] @ parts)[:, 0]
            parts[:, index] = (parts[:, index] + slope / gram[:, index, index, None].clamp_min(1e-6)).relu()
    return parts


def _assign(centred: Tensor, count: int) -> tuple[Tensor, float]:
    """Fit the parts to the codes, and give each class the nearest code of its own, in turns."""
    codes = (centred[:, _telling_pixels(centred, count)] > 0).float()
    # Switches beyond these stay as they began, since listing the patterns of all would take 2^M columns.
    listed = min(count, math.ceil(math.log2(len(codes))) + 2)
    patterns = every_pattern(listed)
    for _ in range(SWEEPS):
        design = codes - codes.mean(0)
        parts = _parts(design[None], centred)[0]
        wanted = centred - design[:, listed:] @ parts[listed:]
        distances = torch.cdist(wanted, (patterns - codes[:, :listed].mean(0)) @ parts[:listed]).square()
        enough = len(patterns) >= len(codes)
        codes[:, :listed] = patterns[linear_sum_assignment(distances)[1] if enough else distances.argmin(1)]
    return codes, float(misfit(codes[None], centred))


def _telling_pixels(centred: Tensor, count: int) -> list[int]:
    """Choose pixels greedily, each the one that explains the most of what the earlier ones leave."""
    gram, pixels = centred.T @ centred, []
    for _ in range(count):
        variances = gram.diagonal().clamp_min(1e-6)
        pixels.append(best := int((gram.square().sum(0) / variances).argmax()))
        gram = gram - gram[best].outer(gram[best]) / variances[best]
    return pixels


def _best_descent(centred: Tensor, count: int) -> tuple[Tensor, float]:
    return min((_descend(centred, count) for _ in range(RESTARTS)), key=lambda each: each[1])


def _descend(centred: Tensor, count: int) -> tuple[Tensor, float]:
    """Run steepest descent from a random code. A defect costs as much as the worst misfit."""
    codes, cost = torch.randint(2, (len(centred), count), generator=torch_rng()).float(), math.inf
    while True:
        moves = _moves(codes)
        defects = _defects(moves)
        moves, least = moves[defects == defects.min()], defects.min()
        costs = misfit(moves, centred) + least
        if costs.min() >= cost - 1e-5:
            return codes, cost
        codes, cost = moves[costs.argmin()], float(costs.min())


def _moves(codes: Tensor) -> Tensor:
    """List every code one move away: a bit flipped, a switch inverted, or two classes exchanged."""
    classes, count = codes.shape
    bits = torch.eye(classes * count).view(-1, classes, count)
    inversions = torch.eye(count)[:, None].expand(-1, classes, -1)
    orders = torch.arange(classes).repeat(math.comb(classes, 2), 1)
    for row, (first, second) in enumerate(combinations(range(classes), 2)):
        orders[row, first], orders[row, second] = second, first
    return torch.cat([(codes - torch.cat([bits, inversions])).abs(), codes[orders]])


def _defects(codes: Tensor) -> Tensor:
    """Count classes that share a code or have none one flip away, and switches that join no two classes."""
    differs = codes[:, :, None] != codes[:, None]
    distance = differs.sum(3)
    shared = ((distance == 0).sum((1, 2)) - codes.shape[1]) / 2
    alone = (~(distance == 1).any(2)).sum(1)
    idle = (~(differs & (distance == 1)[..., None]).any(2).any(1)).sum(1)
    return shared + alone + idle
