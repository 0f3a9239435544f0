"""Measure whether the black box's answers can be predicted at all."""

import torch
from torch import Tensor

from whybox.domains.image.switches.probe import Probe
from whybox.domains.image.switches.seeds.cues import Cue
from whybox.domains.image.switches.stand_in import StandIn

# Below this skill at predicting the black box's answers, no concept is sought.
LEAST_SKILL = 0.25


@torch.no_grad()
def skill(stand_in: StandIn, cues: list[Cue], probe: Probe, reserved: Probe) -> float:
    """Return how far the answers can be predicted, by the stand-in or from one cue: 0 at chance, 1 always.

    It is the best class's hit rate less its false-alarm rate, less two standard errors.
    """
    classes = torch.arange(probe.answers.shape[1])
    guesses, truth = stand_in(reserved.small).argmax(1, True) == classes, probe.labels[:, None] == classes
    # A tint's presence is read off the labels, so it is no evidence here.
    marks = [cue.present[:, None] == on for cue in cues if cue.region.any() for on in (0, 1)]
    by_marks = [_informedness(mark, truth) for mark in marks]
    return max([0.0, _informedness(guesses, reserved.labels[:, None] == classes), *by_marks])


def _informedness(guesses: Tensor, truth: Tensor) -> float:
    """Score the best of the classes, which are columns, leaving out one that no row has, or every row."""
    sides = torch.stack([truth, ~truth])
    counts = sides.sum(1) + 1
    rates = ((sides & guesses).sum(1) + 0.5) / counts
    bounds = rates[0] - rates[1] - 2 * (rates * (1 - rates) / counts).sum(0).sqrt()
    return float((bounds * sides.any(1).all(0)).max())
