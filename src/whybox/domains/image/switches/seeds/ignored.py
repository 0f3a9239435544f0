"""Traits that go with a class in the images, and make no difference to the black box."""

import torch
from scipy import ndimage
from torch import Tensor

from whybox.domains.image.switches.canvas import blur, dilate
from whybox.domains.image.switches.naming import place
from whybox.domains.image.switches.probe import FEW_ANSWERS, FEWEST_TRIALS, Probe
from whybox.domains.image.switches.seeds.cues import MOST_CUES
from whybox.maths.magnitudes import TRIALS
from whybox.randomness import torch_rng
from whybox.results import Ignored

VISIBLE = 0.15  # the least difference in ink that a reader would notice


def ignored_traits(probe: Probe, regions: Tensor) -> list[Ignored]:
    """Find patches outside the concepts' regions where a class stands out, and test each by a transplant."""
    labels = probe.labels
    classes = (labels.bincount() >= FEWEST_TRIALS).nonzero()[:, 0]
    if len(classes) < 2:
        return []
    means = torch.stack([probe.small[labels == label].mean(0) for label in classes])
    free = (regions.sum(0) < 0.5).float()
    contrast = (means.amax(0) - means.amin(0)).amax(0, keepdim=True) * free
    patches, count = ndimage.label(dilate((blur(contrast) > VISIBLE).float())[0].numpy())
    masks = [torch.tensor(patches == number)[None] * free for number in range(1, count + 1)]
    by_class: dict[int, Tensor] = {}
    for mask in sorted(masks, key=lambda each: -float((each * contrast).sum())):
        label = int(classes[(means * mask).sum((1, 2, 3)).argmax()])
        by_class[label] = by_class.get(label, 0 * mask) + mask
    found = []
    for label, mask in list(by_class.items())[:MOST_CUES]:
        rows = probe.shuffled()[: probe.afford(TRIALS, 0.25)]
        if len(rows) < FEWEST_TRIALS:
            break
        donors = torch.multinomial((labels[rows, None] != labels).float(), 1, generator=torch_rng())[:, 0]
        answers = probe.ask(rows, probe.small[rows].lerp(probe.small[donors], mask))
        changed = float((answers.argmax(1) != labels[rows]).float().mean())
        if changed < FEW_ANSWERS:
            name, where = probe.output.groups.tolist()[label], place((mask * contrast)[0])
            found.append(Ignored(f"ink, {where}", name, changed, (mask[0] > 0.5).numpy()))
    return found
