"""Measure whether the black box's answers can be predicted at all."""

import torch
from torch import Tensor

from whybox.concepts.switches.probe import Probe
from whybox.concepts.switches.seeds.cues import Cue
from whybox.concepts.switches.stand_in import StandIn

# Below this skill at predicting the black box's answers, no concept is sought.
LEAST_SKILL = 0.25


@torch.no_grad()
def skill(surrogate: StandIn, cues: list[Cue], probe: Probe, reserved: Probe) -> float:
    """How far the answers can be predicted, by the surrogate or from one cue: 0 at chance, 1 always.

    It is the best class's hit rate less its false-alarm rate, less two standard errors.
    """
    guesses = surrogate(reserved.small).argmax(1)
    pairs = [(guesses == label, reserved.labels == label) for label in reserved.labels.unique()]
    # A tint's presence is read off the labels, so it is no evidence here.
    marks = [cue.present for cue in cues if cue.region.any()]
    pairs += [
        (mark == on, probe.labels == label)
        for mark in marks
        for on in (0, 1)
        for label in probe.labels.unique()
    ]
    return max(0.0, *(_informedness(*pair) for pair in pairs))


def _informedness(guess: Tensor, truth: Tensor) -> float:
    if truth.all():
        return 0.0
    counts = torch.stack([truth.sum(), (~truth).sum()]) + 1
    rates = (torch.stack([guess[truth].sum(), guess[~truth].sum()]) + 0.5) / counts
    return float(rates[0] - rates[1] - 2 * (rates * (1 - rates) / counts).sum().sqrt())
