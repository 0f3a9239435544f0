"""Cues: things that each image plainly has or lacks, such as a mark, a printed part or a tint.

They are found in the images alone, and then put to the black box. A cue need not follow the classes, so a
class can have several reasons.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from whybox.domains.image.switches.canvas import dilate
from whybox.domains.image.switches.probe import Probe
from whybox.maths.magnitudes import SAMPLE
from whybox.randomness import torch_rng

MOST_CUES = 12  # of marks, and of tints: each costs TRIALS queries
RARE = 0.02  # a smaller share of the images are outliers: a cue needs as many with it, and without it
# The empty gap between the images with a cue and those without, as a share of the range of all of them.
# Windows on handwriting, clothes and cells stay below it.
SHARP = 0.35
FAINTEST = 2 / 255  # anything less may be rounding
# A difference that most pixels show at this share of its strength in the window is a tint, not a mark.
EVERYWHERE = 0.4
# A cue is used if moving it alone changes this share of the answers, in some group of like images.
USED = 0.4


@dataclass(frozen=True)
class Cue:
    present: Tensor  # N, bool
    region: Tensor  # 1 × H × W; all zero for a tint
    offset: Tensor  # C × 1 × 1; all zero but for a tint

    def set(self, images: Tensor, rows: Tensor, wanted: Tensor) -> Tensor:
        """Return the given rows, with the cue as in a random image that has the wanted value."""
        pools = [(self.present == value).nonzero()[:, 0] for value in (False, True)]
        off, on = (pool[torch.randint(len(pool), rows.shape, generator=torch_rng())] for pool in pools)
        sign = (wanted.float() - self.present[rows].float()).view(-1, 1, 1, 1)
        pasted = images[rows].lerp(images[torch.where(wanted, on, off)], self.region * sign.abs())
        return (pasted + sign * self.offset).clamp(0, 1)


def marks(images: Tensor) -> list[Cue]:
    """Find windows in which the ink, or a colour, takes one of two levels with nothing between."""
    signals, found = _signals(images), list[Cue]()
    while len(found) < MOST_CUES and (window := _sharpest(signals[:SAMPLE])):
        signal, box, cut = window
        present = (signals[:, signal] * box).sum((1, 2)) > cut * box.sum()
        if images.shape[1] > 1 and present.float().mean() > 0.5:
            present = ~present
        contrast = (signals[present].mean(0) - signals[~present].mean(0))[signal].abs()
        if contrast.median() > EVERYWHERE * contrast[box > 0].mean():
            found.append(_tint(_background(images), present, images.shape[2:]))
            signals[present] -= signals[present].mean(0) - signals[~present].mean(0)
            continue
        region = dilate((contrast * box > 0.05 * (contrast * box).max()).float()[None])
        found.append(Cue(present, region, torch.zeros(images.shape[1], 1, 1)))
        signals = signals * (1 - region)
    return found


def tints(images: Tensor, labels: Tensor) -> list[Cue]:
    """Find the classes whose background differs most in colour from that of the rest."""
    background, (classes, counts) = _background(images), labels.unique(return_counts=True)
    rarest = classes[counts.argsort(stable=True)][: 1 if len(classes) == 2 else None]
    found = [_tint(background, labels == label, images.shape[2:]) for label in rarest]
    found.sort(key=lambda cue: -float(cue.offset.abs().max()))
    return [cue for cue in found[:MOST_CUES] if cue.offset.abs().max() >= FAINTEST]


def _background(images: Tensor) -> Tensor:
    return images.flatten(2).kthvalue(max(1, images[0, 0].numel() // 10), 2).values


def _tint(background: Tensor, present: Tensor, size: tuple[int, ...]) -> Cue:
    offset = background[present].median(0).values - background[~present].median(0).values
    return Cue(present, torch.zeros(1, *size), offset.view(-1, 1, 1))


def influence(cue: Cue, probe: Probe, groups: Tensor, count: int) -> float:
    """Flip a cue in `count` images. Return the share of answers that change, in the group where most do."""
    # Rare groups are drawn as often as common ones, since a cue may matter in one group only.
    rows = torch.multinomial(1 / groups.bincount()[groups], max(count, 1), generator=torch_rng())[:count]
    changed = probe.ask(rows, cue.set(probe.small, rows, ~cue.present[rows])).argmax(1) != probe.labels[rows]
    # The three added to each group keep a few chance changes from counting.
    by_group = groups[rows].bincount(changed.float(), 1) / (groups[rows].bincount(minlength=1) + 3)
    return max(float(by_group.max()), float(changed.sum() / (count + 3)))


def _signals(images: Tensor) -> Tensor:
    """Return the ink, and for colour the difference between each channel and the next."""
    ink = images.mean(1, keepdim=True)
    return ink if images.shape[1] == 1 else torch.cat([ink, images - images.roll(1, 1)], 1)


def _spans(pixels: int, grain: int) -> Tensor:
    """Return masks of intervals of many widths along one axis, in steps of `grain` pixels.

    None is a single pixel wide, since such a window is sharp by chance.
    """
    size, positions = -(-pixels // grain), torch.arange(pixels) // grain
    widths = sorted({min(size, max(2 // grain, round(1.4**power))) for power in range(size)})
    starts = [(at, n) for n in widths for at in sorted({*range(0, size - n, max(1, n // 4)), size - n})]
    return torch.stack([(positions >= at) & (positions < at + n) for at, n in starts]).float()


def _sharpest(signals: Tensor) -> tuple[int, Tensor, float] | None:
    """Return the signal, the H × W mask and the threshold of the window with the plainest two levels."""
    # Colour has four signals to scan, so it gets a quarter of the windows.
    rows, columns = (_spans(size, 1 if signals.shape[1] == 1 else 2) for size in signals.shape[2:])
    area = rows.sum(1)[:, None] * columns.sum(1)
    across = (signals @ columns.T).permute(2, 1, 3, 0).contiguous()  # H × S × columns × N
    scans = [_gaps(torch.tensordot(row, across, 1) / area[at, :, None]) for at, row in enumerate(rows)]
    sharpness, gap, cut = torch.stack(scans, 2)  # each S × rows × columns
    sharpness = sharpness * (gap > 4 * FAINTEST)
    if sharpness.max() < SHARP:
        return None
    # A narrow window on a cue that moves is sharp too, but tells only where it is. Prefer the window that
    # holds the whole cue, and of those that do, the smallest.
    merit = gap * area * sharpness * (sharpness >= SHARP)
    smallest = area.where(merit >= 0.95 * merit.max(), torch.inf) - merit / merit.max() / 2
    signal, row, column = np.unravel_index(int(smallest.argmin()), merit.shape)
    return int(signal), rows[row].outer(columns[column]), float(cut[signal, row, column])


def _gaps(levels: Tensor) -> Tensor:
    """Find the widest gap along the last axis, a few strays aside. Return its sharpness, width and middle."""
    count = levels.shape[-1]
    ordered = torch.from_numpy(np.sort(levels.numpy()))
    strays, least = 1 + count // 250, min(max(8, int(RARE * count)), count // 2 - 1)
    inner = ordered[..., least - 1 : count - least + 1]
    gap, rank = (inner[..., strays:] - inner[..., :-strays]).max(-1)
    middle = inner.gather(-1, rank[..., None])[..., 0] + gap / 2
    spread = ordered[..., -strays] - ordered[..., strays - 1]
    return torch.stack([gap / spread.clamp_min(1e-6), gap, middle])
