"""Each image's switches, and where each concept may edit, guessed from the black box's answers."""

from dataclasses import dataclass

import torch
from torch import Tensor

from whybox.concepts.switches.probe import Probe
from whybox.concepts.switches.seeds import regions
from whybox.concepts.switches.seeds.codes import best_codes
from whybox.concepts.switches.seeds.cues import USED, Cue, influences, marks, tints

# Cues explain the model by themselves if fewer than this share of its answers go against their patterns.
UNEXPLAINED = 0.03
LEAST_IMAGES = 5


@dataclass(frozen=True)
class Seeds:
    switches: Tensor  # N × M
    regions: Tensor  # M × 1 × H × W
    offsets: Tensor  # M × C × 1 × 1
    neighbours: Tensor  # N × M: the row that is most like the image with that switch flipped, or -1
    parts: Tensor  # M × C × H × W: the mean change that turning each switch on makes
    cues: int  # the first switches are cues, and the rest tell classes apart


def used_cues(probe: Probe) -> tuple[list[Cue], list[Cue]]:
    """The cues that the black box uses, strongest first, and the marks that it takes no notice of."""
    cues = marks(probe.small) + tints(probe.small, probe.labels)
    ranked = sorted(zip(influences(cues, probe), cues, strict=True), key=lambda each: -each[0])
    used = list[Cue]()
    for cue in (cue for share, cue in ranked if share >= USED):
        twins = [i for i, other in enumerate(used) if (other.present == cue.present).float().mean() > 0.99]
        if twins:
            twin = used[twins[0]]
            offset = twin.offset if twin.offset.any() else cue.offset
            used[twins[0]] = Cue(twin.present, twin.region.maximum(cue.region), offset)
        else:
            used.append(cue)
    return used, [cue for share, cue in ranked if share < USED / 4 and cue.region.any()]


def seed(probe: Probe, cues: list[Cue], idle: list[Cue], count: int | None) -> Seeds | None:
    """`count` switches, or as many as are needed: the cues, then a code for the classes they leave open."""
    cues = cues[:count]
    free = torch.ones(1, *probe.small.shape[2:])
    for cue in cues + idle:
        free = free * (1 - cue.region)
    features = _principal(probe.small * free)
    spare = None if count is None else count - len(cues)
    codes = _class_codes(probe, cues, free, spare) if spare != 0 else features[:, :0]
    switches = [cue.present.float() for cue in cues] + list(codes.T)
    neighbours = [_flipped_neighbours(features, cue.present[:, None].float(), 0) for cue in cues]
    neighbours += [_flipped_neighbours(features, codes, index) for index in range(codes.shape[1])]
    masks = [cue.region for cue in cues]
    for index, near in enumerate(neighbours[len(cues) :]):
        rows = probe.some(len(near))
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
    parts = [_part(probe.small, *each) for each in zip(switches, neighbours, masks, strict=True)]
    on, near = torch.stack(switches, 1), torch.stack(neighbours, 1)
    return Seeds(on, torch.stack(masks), offsets, near, torch.stack(parts), len(cues))


def _part(images: Tensor, on: Tensor, neighbours: Tensor, region: Tensor) -> Tensor:
    rows = (neighbours >= 0).nonzero()[:3000, 0]
    changes = (images[neighbours[rows]] - images[rows]) * (1 - 2 * on[rows]).view(-1, 1, 1, 1)
    return changes.sum(0) / max(len(rows), 1) * region


def _class_codes(probe: Probe, cues: list[Cue], free: Tensor, count: int | None) -> Tensor:
    labels = _labels_without(probe, cues)
    sizes = labels.bincount()
    classes = (sizes >= LEAST_IMAGES).nonzero()[:, 0]
    if len(classes) < 2:
        return torch.zeros(len(labels), 0)
    images = (probe.small * free).flatten(1)
    means = torch.stack([images[labels == label].mean(0) for label in classes])
    # An image of a class too rare to have a code takes that of the nearest class.
    nearest = torch.cdist(images, means).argmin(1)
    positions = torch.where(torch.isin(labels, classes), torch.searchsorted(classes, labels), nearest)
    return best_codes(means, count)[positions]


def _labels_without(probe: Probe, cues: list[Cue]) -> Tensor:
    """Each image's class once its cues are set to the pattern that leaves the answer most open."""
    labels = probe.labels.clone()
    if not cues:
        return labels
    patterns, members = torch.stack([cue.present for cue in cues], 1).unique(dim=0, return_inverse=True)
    counts = torch.stack(
        [labels[members == each].bincount(minlength=int(labels.max()) + 1) for each in range(len(patterns))]
    )
    against = counts.sum(1) - counts.amax(1)
    if against.sum() < UNEXPLAINED * len(labels):
        return torch.zeros_like(labels)
    rows = (members != against.argmax()).nonzero()[:, 0]
    rows, images = rows[: probe.afford(len(rows), 0.4)], probe.small.clone()
    for cue, wanted in zip(cues, patterns[against.argmax()], strict=True):
        images[rows] = cue.set(images, rows, wanted.expand(len(rows)))
    labels[rows] = probe.ask(rows, images[rows]).argmax(1)
    return labels


def _principal(images: Tensor) -> Tensor:
    """Each image's leading principal components, which make searches for neighbours cheap."""
    flat = images.flatten(1)
    flat = flat - flat.mean(0)
    return flat @ torch.svd_lowrank(flat[:3000], min(96, *flat.shape))[2]


def _flipped_neighbours(features: Tensor, codes: Tensor, index: int) -> Tensor:
    found = torch.full((len(codes),), -1)
    for pattern in codes.unique(dim=0):
        flipped = pattern.clone()
        flipped[index] = 1 - flipped[index]
        others = (codes == flipped).all(1).nonzero()[:, 0]
        if len(others):
            for rows in (codes == pattern).all(1).nonzero()[:, 0].split(1000):
                found[rows] = others[torch.cdist(features[rows], features[others]).argmin(1)]
    return found


def _splits(features: Tensor, codes: Tensor, count: int) -> list[Tensor]:
    """Switches that the user asked for beyond what the answers need: the main ways in which classes vary."""
    if count <= 0:
        return []
    design = torch.column_stack([torch.ones(len(codes)), codes])
    rest = features - design @ torch.linalg.pinv(design) @ features
    scores = torch.linalg.svd(rest, full_matrices=False).U
    return [(scores[:, index % scores.shape[1]] > 0).float() for index in range(count)]
