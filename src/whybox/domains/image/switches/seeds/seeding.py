"""Seeds: first guesses of each image's switches and each concept's region, which training then follows."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from whybox.domains.image.switches.probe import FEW_ANSWERS, Probe
from whybox.domains.image.switches.seeds import regions
from whybox.domains.image.switches.seeds.codes import best_codes
from whybox.domains.image.switches.seeds.cues import USED, Cue, influence, marks, tints
from whybox.maths.magnitudes import SAMPLE, TRIALS
from whybox.randomness import torch_rng

LEAST_IMAGES = 5  # for a class's mean to be worth a code


@dataclass(frozen=True)
class Seeds:
    switches: Tensor  # N × M
    regions: Tensor  # M × 1 × H × W
    offsets: Tensor  # M × C × 1 × 1
    neighbours: Tensor  # N × M: the row that is most like the image with that switch flipped, or -1
    parts: Tensor  # M × C × H × W: the mean change that turning each switch on makes
    cues: int  # the first switches are cues, and the rest tell classes apart


def used_cues(probe: Probe) -> tuple[list[Cue], list[Cue]]:
    """Return the cues that the black box uses, strongest first, and the marks that it ignores."""
    cues = marks(probe.small) + tints(probe.small, probe.labels)
    table = torch.stack([*(cue.present for cue in cues), probe.labels], 1)
    groups = table.unique(dim=0, return_inverse=True)[1]
    count = min(len(groups), probe.afford(TRIALS * len(cues), 0.3) // max(len(cues), 1))
    ranked = sorted(((influence(cue, probe, groups, count), cue) for cue in cues), key=lambda each: -each[0])
    used = list[Cue]()
    for cue in (cue for share, cue in ranked if share >= USED):
        for at, twin in enumerate(used):
            if (twin.present == cue.present).float().mean() > 0.99:  # the same images have both
                offset = twin.offset if twin.offset.any() else cue.offset
                used[at] = Cue(twin.present, twin.region.maximum(cue.region), offset)
                break
        else:
            used.append(cue)
    return used, [cue for share, cue in ranked if share < USED / 4 and cue.region.any()]


def seed(probe: Probe, cues: list[Cue], idle: list[Cue], count: int | None) -> Seeds | None:
    """Guess `count` switches, or as many as are needed: the cues, then a code for the classes left open."""
    cues, untinted = cues[:count], torch.zeros(probe.small.shape[1], 1, 1)
    free = math.prod((1 - cue.region for cue in cues + idle), start=torch.ones(1, *probe.small.shape[2:]))
    features, spare = torch.mm(*probe.principal(free)), count and count - len(cues)
    codes = _class_codes(probe, cues, free, spare) if spare != 0 else features[:, :0]
    nearest = [_neighbours(features, cue.present[:, None], 0) for cue in cues]
    found = [(e.present.float(), near, e.region, e.offset) for e, near in zip(cues, nearest, strict=True)]
    for index, on in enumerate(codes.T):
        near = _neighbours(features, codes, index)
        budget = probe.afford(regions.QUERIES, 0.3 / (codes.shape[1] - index))
        found.append((on, near, regions.responsive(probe, near, free, budget), untinted))
    for on in _splits(features, codes, count - len(found)) if count and count > len(found) else ():
        found.append((on, _neighbours(features, torch.column_stack([on, codes]), 0), free, untinted))
    if not found:
        return None
    switches, neighbours, masks, offsets = map(torch.stack, zip(*found, strict=True))
    parts = torch.stack([_mean_change(probe.small, on, near) for on, near, *_ in found]) * masks
    return Seeds(switches.T, masks, offsets, neighbours.T, parts, len(cues))


def _mean_change(images: Tensor, on: Tensor, neighbours: Tensor) -> Tensor:
    rows = (neighbours >= 0).nonzero()[:SAMPLE, 0]
    return torch.tensordot(1 - 2 * on[rows], images[neighbours[rows]] - images[rows], 1) / max(len(rows), 1)


def _class_codes(probe: Probe, cues: list[Cue], free: Tensor, count: int | None) -> Tensor:
    """Give each image the code of its class, found on the `free` pixels: N × M."""
    labels = _labels_without(probe, cues)
    classes = (labels.bincount() >= LEAST_IMAGES).nonzero()[:, 0]
    if len(classes) < 2:
        return torch.zeros(len(labels), 0)
    images = (probe.small * free).flatten(1)
    means = torch.stack([images[labels == label].mean(0) for label in classes])
    # An image of a class too rare to have a code takes that of the nearest class.
    nearest = torch.cdist(images, means).argmin(1)
    positions = torch.where(torch.isin(labels, classes), torch.searchsorted(classes, labels), nearest)
    rng = np.random.default_rng(torch_rng().initial_seed())
    return torch.tensor(best_codes(means.numpy(), count, rng)).float()[positions]


def _labels_without(probe: Probe, cues: list[Cue]) -> Tensor:
    """Ask for each image's class with its cues set to the pattern that leaves the answer most open."""
    labels = probe.labels.clone()
    if not cues:
        return labels
    patterns, members = torch.stack([cue.present for cue in cues], 1).unique(dim=0, return_inverse=True)
    counts = torch.zeros(len(patterns), probe.answers.shape[1])
    counts.index_put_((members, labels), torch.ones(()), accumulate=True)
    against = counts.sum(1) - counts.amax(1)
    if against.sum() < FEW_ANSWERS * len(labels):
        return torch.zeros_like(labels)
    rows = (members != against.argmax()).nonzero()[:, 0]
    rows, images = rows[: probe.afford(len(rows), 0.4)], probe.small.clone()
    for cue, wanted in zip(cues, patterns[against.argmax()], strict=True):
        images[rows] = cue.set(images, rows, wanted.expand(len(rows)))
    labels[rows] = probe.ask(rows, images[rows]).argmax(1)
    return labels


def _neighbours(features: Tensor, codes: Tensor, index: int) -> Tensor:
    """Find each row's nearest row whose code differs in switch `index` alone, or -1."""
    found, numbers = torch.full((len(codes),), -1), codes.long() @ 2 ** torch.arange(codes.shape[1])
    for number in numbers.unique():
        others = (numbers == number ^ 2**index).nonzero()[:, 0]
        for rows in (numbers == number).nonzero()[:, 0].split(1000) if len(others) else ():
            found[rows] = others[torch.cdist(features[rows], features[others]).argmin(1)]
    return found


def _splits(features: Tensor, codes: Tensor, count: int) -> list[Tensor]:
    """Make the switches asked for beyond what the answers need, from the main variation within classes."""
    design = torch.column_stack([torch.ones(len(codes)), codes])
    rest = features - design @ torch.linalg.pinv(design) @ features
    scores = torch.linalg.svd(rest, full_matrices=False).U
    return [(scores[:, index % scores.shape[1]] > 0).float() for index in range(count)]
