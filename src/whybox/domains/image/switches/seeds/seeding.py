"""Seeds: first guesses of each image's switches and each concept's region, which training then follows."""

from dataclasses import dataclass

import torch
from torch import Tensor

from whybox.domains.image.switches.probe import Probe
from whybox.domains.image.switches.seeds import regions
from whybox.domains.image.switches.seeds.codes import best_codes
from whybox.domains.image.switches.seeds.cues import USED, Cue, influences, marks, tints

# Cues explain the model by themselves if fewer than this share of its answers go against their patterns.
UNEXPLAINED = 0.03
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
    ranked = sorted(zip(influences(cues, probe), cues, strict=True), key=lambda each: -each[0])
    used = list[Cue]()
    for cue in (cue for share, cue in ranked if share >= USED):
        # Cues that the same images have are one concept.
        twins = [i for i, other in enumerate(used) if (other.present == cue.present).float().mean() > 0.99]
        if twins:
            twin = used[twins[0]]
            offset = twin.offset if twin.offset.any() else cue.offset
            used[twins[0]] = Cue(twin.present, twin.region.maximum(cue.region), offset)
        else:
            used.append(cue)
    return used, [cue for share, cue in ranked if share < USED / 4 and cue.region.any()]


def seed(probe: Probe, cues: list[Cue], idle: list[Cue], count: int | None) -> Seeds | None:
    """Guess `count` switches, or as many as are needed: the cues, then a code for the classes left open."""
    cues = cues[:count]
    free = torch.ones(1, *probe.small.shape[2:])
    for cue in cues + idle:
        free = free * (1 - cue.region)
    features = torch.mm(*probe.principal(free))
    spare = None if count is None else count - len(cues)
    codes = _class_codes(probe, cues, free, spare) if spare != 0 else features[:, :0]
    switches = [cue.present.float() for cue in cues] + list(codes.T)
    neighbours = [_flipped_neighbours(features, cue.present[:, None].float(), 0) for cue in cues]
    neighbours += [_flipped_neighbours(features, codes, index) for index in range(codes.shape[1])]
    masks = [cue.region for cue in cues]
    for index, near in enumerate(neighbours[len(cues) :]):
        rows = probe.shuffled()
        rows = rows[near[rows] >= 0][:1000]
        budget = probe.afford(regions.QUERIES, 0.3 / (codes.shape[1] - index))
        masks.append(regions.responsive(probe, rows, near[rows], free, budget))
    for split in _splits(features, codes, (count or 0) - len(switches)):
        switches, masks = [*switches, split], [*masks, free]
        neighbours.append(_flipped_neighbours(features, torch.column_stack([split, codes]), 0))
    offsets = torch.zeros(len(switches), probe.small.shape[1], 1, 1)
    for index, cue in enumerate(cues):
        offsets[index] = cue.offset
    if not switches:
        return None
    parts = [_mean_change(probe.small, *each) for each in zip(switches, neighbours, masks, strict=True)]
    on, near = torch.stack(switches, 1), torch.stack(neighbours, 1)
    return Seeds(on, torch.stack(masks), offsets, near, torch.stack(parts), len(cues))


def _mean_change(images: Tensor, on: Tensor, neighbours: Tensor, region: Tensor) -> Tensor:
    rows = (neighbours >= 0).nonzero()[:3000, 0]
    changes = (images[neighbours[rows]] - images[rows]) * (1 - 2 * on[rows]).view(-1, 1, 1, 1)
    return changes.sum(0) / max(len(rows), 1) * region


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
    return best_codes(means, count)[positions]


def _labels_without(probe: Probe, cues: list[Cue]) -> Tensor:
    """Ask for each image's class with its cues set to the pattern that leaves the answer most open."""
    labels = probe.labels.clone()
    if not cues:
        return labels
    patterns, members = torch.stack([cue.present for cue in cues], 1).unique(dim=0, return_inverse=True)
    counts = torch.zeros(len(patterns), probe.answers.shape[1])
    counts.index_put_((members, labels), torch.ones(()), accumulate=True)
    against = counts.sum(1) - counts.amax(1)
    if against.sum() < UNEXPLAINED * len(labels):
        return torch.zeros_like(labels)
    rows = (members != against.argmax()).nonzero()[:, 0]
    rows, images = rows[: probe.afford(len(rows), 0.4)], probe.small.clone()
    for cue, wanted in zip(cues, patterns[against.argmax()], strict=True):
        images[rows] = cue.set(images, rows, wanted.expand(len(rows)))
    labels[rows] = probe.ask(rows, images[rows]).argmax(1)
    return labels


def _flipped_neighbours(features: Tensor, codes: Tensor, index: int) -> Tensor:
    """Find each row's nearest row whose code differs in switch `index` alone, or -1."""
    found, numbers = torch.full((len(codes),), -1), codes.long() @ 2 ** torch.arange(codes.shape[1])
    for number in numbers.unique():
        others = (numbers == number ^ 2**index).nonzero()[:, 0]
        for rows in (numbers == number).nonzero()[:, 0].split(1000) if len(others) else ():
            found[rows] = others[torch.cdist(features[rows], features[others]).argmin(1)]
    return found


def _splits(features: Tensor, codes: Tensor, count: int) -> list[Tensor]:
    """Make the switches asked for beyond what the answers need, from the main variation within classes."""
    if count <= 0:
        return []
    design = torch.column_stack([torch.ones(len(codes)), codes])
    rest = features - design @ torch.linalg.pinv(design) @ features
    scores = torch.linalg.svd(rest, full_matrices=False).U
    return [(scores[:, index % scores.shape[1]] > 0).float() for index in range(count)]
