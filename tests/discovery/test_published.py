"""The published objective learns: with no seeds, information flow alone ties a switch to the model."""

from dataclasses import replace

import torch
from discovery.bars import PLACES, draw

import whybox as wb
from whybox.concepts.switches.recipe import PAPER


class ReadsC(torch.nn.Module):
    def forward(self, images):
        level = images[(slice(None), 0, *PLACES["C"])].mean((1, 2))
        return 8 * torch.stack([0.5 - level, level - 0.5], 1)


def test_information_flow_finds_the_bar_that_the_model_reads():
    pixels, truth = draw(400)
    images = torch.tensor(pixels[:, None] / 255, dtype=torch.float32)

    def agreement_and_effect(flow):
        recipe = replace(PAPER, networks="dense", batch=32, rate=2e-3, flow_samples=8, flow=flow)
        finder = wb.ConceptDiscovery(ReadsC(), 1, recipe=recipe, steps=250, verbose=False, random_state=0)
        flips = finder.fit(images[:300]).flips(images[300:])
        changed = flips.after[:, 0].argmax(1) != flips.before.argmax(1)
        return (flips.concepts["c0"].to_numpy() == truth["C"][300:]).mean(), changed.mean()

    assert min(agreement_and_effect(PAPER.flow)) > 0.9
    assert agreement_and_effect(0.0)[1] < 0.3
