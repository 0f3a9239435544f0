"""Where the black box responds to a change, found by transplanting cells between pairs of real images."""

import torch
from torch import Tensor

from whybox.domains.image.switches.canvas import blur, dilate
from whybox.domains.image.switches.probe import FEWEST_TRIALS, Probe
from whybox.randomness import torch_rng

CELLS = 8  # per side; a walk costs a query for each cell
QUERIES = 6000  # per concept
# A cell is not worth a query if it differs by less than this share of the pair's most different cell, and is
# left out if its sensitivity is under this share of that of the cells which move the answer.
NEGLIGIBLE = 0.1


def responsive(probe: Probe, rows: Tensor, donors: Tensor, allowed: Tensor, budget: int) -> Tensor:
    """Return a soft 1 × H × W mask, within `allowed`: where turning `rows` into `donors` moves the answer.

    Each image is walked to its donor a cell at a time, in random order. A cell's sensitivity is the movement
    of the answer at its steps, per unit of change to its pixels.
    """
    cells = _cells(*probe.small.shape[2:])
    change = (probe.small[donors] - probe.small[rows]) * allowed
    amounts = torch.einsum("nhw,khw->nk", change.abs().mean(1), cells)
    density = amounts / cells.sum((1, 2))
    differs = density > NEGLIGIBLE * density.amax(1, keepdim=True)
    pairs = int((differs.sum(1).cumsum(0) <= budget).sum())
    if pairs < FEWEST_TRIALS:
        return allowed
    moved, changed = torch.zeros(len(cells)), (amounts * differs)[:pairs].sum(0)
    orders = [e.nonzero()[:, 0][torch.randperm(int(e.sum()), generator=torch_rng())] for e in differs[:pairs]]
    walks = [
        probe.small[rows[i]] + change[i] * cells[order].cumsum(0)[:, None] for i, order in enumerate(orders)
    ]
    lengths = [len(order) for order in orders]
    answers = probe.ask(rows[:pairs].repeat_interleave(torch.tensor(lengths)), torch.cat(walks))
    for row, order, path in zip(rows, orders, answers.split(lengths), strict=False):
        moved[order] += torch.cat([probe.answers[row, None], path]).diff(dim=0).abs().sum(1)
    if moved.sum() == 0:
        return allowed
    # A cell that seldom differs is pulled toward no response, so that one chance step does not open it.
    sensitivity = moved / (changed + 0.02 * changed.max())
    kept = sensitivity >= NEGLIGIBLE * (sensitivity * moved).sum() / moved.sum()
    return blur(dilate(cells[kept].sum(0, keepdim=True))) * allowed


def _cells(height: int, width: int) -> Tensor:
    """Return a mask for each cell of a grid."""
    rows, columns = (torch.arange(size) * min(CELLS, size) // size for size in (height, width))
    numbers = rows[:, None] * CELLS + columns
    return (numbers == numbers.unique()[:, None, None]).float()
