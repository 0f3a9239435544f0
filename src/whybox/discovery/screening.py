"""Tests during a fit: is there anything to explain, and which switches explain it?"""

import numpy as np
import torch
from torch import Tensor

from whybox.concepts.switches.generator import Generator
from whybox.concepts.switches.probe import Probe
from whybox.concepts.switches.seeds.cues import Cue
from whybox.concepts.switches.stand_in import StandIn
from whybox.discovery.fitted import Fitted
from whybox.metrics.images import transition_shares

# Below this skill at predicting the black box's answers, no concept is sought.
LEAST_SKILL = 0.25
TRIALS = 400
# A switch is dead if its flip changes fewer answers than this in every class.
ALIVE = 0.2
SAME = 0.99


def repeatable(probe: Probe) -> float:
    """The share of images that get the same class when they are asked about again."""
    rows = probe.some(max(1, probe.afford(200, 0.05)))
    return float((probe.ask(rows, probe.small[rows]).argmax(1) == probe.labels[rows]).float().mean())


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


def live_switches(generator: Generator, probe: Probe) -> list[int]:
    """The switches that vary, repeat no earlier one, and change the black box's answer."""
    switches, live = generator.switches(probe.small), list[int]()
    count = switches.shape[1]
    trials = min(len(switches), probe.afford(TRIALS * count, 0.7) // count)
    for index, column in enumerate(switches.T):
        agreement = [float((column == switches[:, other]).float().mean()) for other in live]
        if column.min() == column.max() or any(max(each, 1 - each) > SAME for each in agreement):
            continue
        groups = 2 * probe.labels + column.long()
        rows = torch.multinomial(1 / groups.bincount()[groups], max(trials, 1))[:trials]
        answers = probe.ask(rows, generator.set(probe.small[rows], index, 1 - column[rows])[0])
        changed = (answers.argmax(1) != probe.labels[rows]).float()
        labels = probe.labels[rows]
        if trials < 20 or (labels.bincount(changed) / (labels.bincount() + 3)).max() >= ALIVE:
            live.append(index)
    return live


@torch.no_grad()
def decoded_transitions(fitted: Fitted, probe: Probe) -> np.ndarray:
    """The transitions on reconstructions, by which runs are compared."""
    classes, generator, count = probe.answers.shape[1], fitted.generator, len(fitted.active) + 1
    small = probe.small[: probe.afford(TRIALS * count, 1.0) // count]
    if generator is None or len(small) == 0:
        return np.zeros((0, 2, classes, classes))
    posterior = generator.vae.encode(small)
    held = posterior.switches
    decoded = [generator.vae.decode(held, posterior.mean).sigmoid()]
    decoded += [generator.set(small, index, 1 - held[:, index])[1] for index in fitted.active]
    answers = [
        probe.box.predict_pixels(probe.canvas.enlarge(each), fitted.format).argmax(1) for each in decoded
    ]
    return transition_shares(held[:, fitted.active].numpy(), answers[0], np.stack(answers[1:], 1), classes)
