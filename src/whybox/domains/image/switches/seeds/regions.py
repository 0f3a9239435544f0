"""Where the black box responds to a change, found by transplanting cells between pairs of real images."""

import torch
from torch import Tensor

from whybox.domains.image.switches.canvas import blur, dilate
from whybox.domains.image.switches.probe import FEWEST_TRIALS, Probe
from whybox.maths.magnitudes import SAMPLE
from whybox.randomness import torch_rng

CELLS = 8  # per side; a walk costs a query for each cell
QUERIES = 6000  # per concept
# A cell is not worth a query if it differs by less than this share of the pair's most different cell, and is
# left out if its sensitivity is under this share of that of the cells which move the answer.
NEGLIGIBLE = 0.1


def responsive(probe: Probe, donors: Tensor, allowed: Tensor, budget: int) -> Tensor:
    """Return a soft 1 × H × W mask, within `allowed`: where turning images into donors moves the answer.

    Each image is walked to its donor (-1 for none) a cell at a time, in random order. A cell's sensitivity is
    the movement of the answer at its steps, per unit of change to its pixels.
    """
    down, across = (torch.arange(size) * CELLS // size for size in probe.small.shape[2:])
    numbers, rows = down[:, None] * CELLS + across, probe.shuffled()
    cells, rows = (numbers == numbers.unique()[:, None, None]).float(), rows[donors[rows] >= 0][:SAMPLE]
    change = (probe.small[donors[rows]] - probe.small[rows]) * allowed
    amounts = torch.einsum("nhw,khw->nk", change.abs().mean(1), cells)
    density = amounts / cells.sum((1, 2))
    differs = density > NEGLIGIBLE * density.amax(1, keepdim=True)
    differs = differs[differs.sum(1).cumsum(0) <= budget]
    if len(differs) < FEWEST_TRIALS:
        return allowed
    moved, changed = torch.zeros(len(cells)), (amounts[: len(differs)] * differs).sum(0)
    orders = [e.nonzero()[:, 0][torch.randperm(int(e.sum()), generator=torch_rng())] for e in differs]
    walks = [probe.small[rows[i]] + change[i] * cells[e].cumsum(0)[:, None] for i, e in enumerate(orders)]
    answers = probe.ask(rows[differs.nonzero()[:, 0]], torch.cat(walks))
    for row, order, path in zip(rows, orders, answers.split(differs.sum(1).tolist()), strict=False):
        moved[order] += torch.cat([probe.answers[row, None], path]).diff(dim=0).abs().sum(1)
    # A cell that seldom differs is pulled toward no response, so that one chance step does not open it.
    sensitivity = moved / (changed + 0.02 * changed.max()).clamp_min(1e-12)
    kept = sensitivity * moved.sum() >= NEGLIGIBLE * sensitivity @ moved  # all, if nothing moved
    return blur(dilate(cells[kept].sum(0, keepdim=True))) * allowed
