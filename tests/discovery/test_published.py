"""The published objective learns: with no seeds, information flow alone ties a switch to the model."""

from dataclasses import replace

import numpy as np
import torch
from discovery.bars import PLACES, draw

import whybox as wb
from whybox.domains.image.switches.recipe import PAPER


class Reads(torch.nn.Module):
    def __init__(self, bar):
        super().__init__()
        self.bar = bar

    def forward(self, images):
        level = images[(slice(None), 0, *PLACES[self.bar])].mean((1, 2))
        return (8 * torch.stack([0.5 - level, level - 0.5], 1)).log_softmax(1)


def test_information_flow_finds_the_bar_that_the_model_reads():
    pixels, truth = draw(400)
    images = torch.tensor(pixels[:, None] / 255, dtype=torch.float32)

    def agreements_and_effect(bar, flow):
        recipe = replace(PAPER, networks="dense", batch=32, rate=2e-3, flow_samples=8, flow=flow)
        finder = wb.ConceptDiscovery(Reads(bar), 1, recipe=recipe, steps=250, verbose=False, random_state=0)
        flips = finder.fit(images[:300]).flips(images[300:])
        changed = flips.after[:, 0].argmax(1) != flips.before.argmax(1)
        agreements = truth[300:].eq(flips.concepts["c0"].to_numpy(), axis=0).mean()
        return np.maximum(agreements, 1 - agreements), changed.mean()

    # Without the flow the switch takes whichever bar it likes. The model then reads another.
    unheeded = agreements_and_effect("A", 0.0)[0].idxmin()
    assert agreements_and_effect(unheeded, 0.0)[1] < 0.3
    agreements, effect = agreements_and_effect(unheeded, PAPER.flow)
    assert min(agreements[unheeded], effect) > 0.9
