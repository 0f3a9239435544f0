"""Propose switches: see whether the answers can be predicted, seed the switches, and train the VAE."""

from typing import cast

import numpy as np
import torch
from torch import Tensor

from whybox.core.candidates import Ask, Candidates, DiscoveryContext
from whybox.domains.image.aligned import Pictures
from whybox.domains.image.switches.canvas import Canvas
from whybox.domains.image.switches.generator import Generator
from whybox.domains.image.switches.losses.learning import learn
from whybox.domains.image.switches.naming import describe
from whybox.domains.image.switches.probe import Probe
from whybox.domains.image.switches.seeds.cues import RARE, Cue
from whybox.domains.image.switches.seeds.ignored import ignored_traits
from whybox.domains.image.switches.seeds.seeding import seed, used_cues
from whybox.domains.image.switches.stand_in import StandIn, StoredStandIn, distil
from whybox.domains.image.switches.switches import Switches, ink
from whybox.domains.image.switches.texture import Textures
from whybox.errors import WhyboxError
from whybox.maths.magnitudes import SAMPLE
from whybox.maths.patterns import pattern_classes
from whybox.training import Checkpoint, weights_of

LEAST_SKILL = 0.25  # at predicting the black box's answers, below which no concept is sought


def propose_switches(context: DiscoveryContext[Pictures]) -> Candidates:
    settings, recipe = context.settings, context.settings.recipe
    if settings.constraints is not None:
        raise WhyboxError("Expected no constraints for images: they speak of a table's columns.")
    canvas = Canvas.of(context.inputs, recipe.networks == "paper")

    def probe_of(inputs: Pictures, scores: np.ndarray) -> Probe:
        small, answers = canvas.read(inputs), torch.tensor(context.output.chances(scores)).float()
        return Probe(context.box, inputs, canvas, small, answers, context.output, context.limit)

    probe = probe_of(context.inputs, context.scores)
    reserved = probe_of(context.reserved, context.reserved_scores)
    stand_in, varies = distil(probe, recipe), len(probe.labels.unique()) > 1
    cues, idle = used_cues(probe) if varies and recipe.seeded else ([], [])
    predictable, seeds = _skill(stand_in, cues, probe, reserved), None
    if varies and predictable >= LEAST_SKILL and recipe.seeded:
        seeds = seed(probe, cues, idle, settings.concepts)
    switches, ignored = Switches(canvas, recipe, {}, [], 0, []), []
    if seeds or (varies and not recipe.seeded):
        # A function has no lasting name, so only the number of regularisers tells two fits apart.
        same = recipe, settings.concepts, len(settings.regularizers), settings.max_queries, settings.steps
        checkpoint = Checkpoint.of(context.checkpoint, same, probe.small.numpy(), probe.labels.numpy())
        generator = learn(probe, settings, seeds, stand_in, checkpoint)
        switches = _switches(generator, probe, seeds.cues if seeds else 0)
        ignored = ignored_traits(probe, generator.regions)
    pixels = canvas.tone(reserved.small) if canvas.reduces else torch.tensor(context.reserved.pixels)
    return Candidates(
        switches,
        cast(Ask, StoredStandIn(canvas, context.scores.shape[1], weights_of(stand_in))),
        ignored,
        predictable,
        witnesses=(pixels * 255).round().to(torch.uint8).numpy(),
        is_cue=[each < switches.cues for each in switches.active],
    )


@torch.no_grad()
def _skill(stand_in: StandIn, cues: list[Cue], probe: Probe, reserved: Probe) -> float:
    """Return how far the answers can be predicted, by the stand-in or from one cue: 0 at chance, 1 always."""
    classes = torch.arange(probe.answers.shape[1])
    guesses, truth = stand_in(reserved.small).argmax(1, True) == classes, probe.labels[:, None] == classes
    # A tint's presence is read off the labels, so it is no evidence here.
    marks = [cue.present[:, None] == on for cue in cues if cue.region.any() for on in (0, 1)]
    by_marks = [_informedness(mark, truth) for mark in marks]
    return max([0.0, _informedness(guesses, reserved.labels[:, None] == classes), *by_marks])


def _informedness(guesses: Tensor, truth: Tensor) -> float:
    """Return the best column's hit rate less its false-alarm rate, less two standard errors."""
    sides = torch.stack([truth, ~truth])
    counts = sides.sum(1) + 1
    rates = ((sides & guesses).sum(1) + 0.5) / counts
    bounds = rates[0] - rates[1] - 2 * (rates * (1 - rates) / counts).sum(0).sqrt()
    return float((bounds * sides.any(1).all(0)).max())  # a class that no row has, or every row, scores 0


def _switches(generator: Generator, probe: Probe, cues: int) -> Switches:
    held, active = generator.switches(probe.small), list(range(generator.vae.switches))
    descriptions = [_description(generator, probe, held[:SAMPLE], index) for index in active]
    codes = held.numpy().astype(np.int8)
    patterns = pattern_classes(codes, probe.labels.numpy())[0]
    textured = probe.canvas.full[0] > 1 and generator.recipe.masked and len(active) > cues and len(patterns)
    textures = Textures.of(probe, codes, patterns) if textured else None
    inks = [ink(probe.images[rows].pixels) for rows in probe.canvas.chunks(len(held[:SAMPLE]))]
    least_ink, weights = float(np.quantile(np.concatenate(inks), RARE)), weights_of(generator)
    return Switches(probe.canvas, generator.recipe, weights, active, cues, descriptions, textures, least_ink)


def _description(generator: Generator, probe: Probe, held: Tensor, index: int) -> str:
    sample = probe.small[: len(held)]
    change = generator.set(sample, index, 1 - held[:, index]) - sample
    return describe((change * (1 - 2 * held[:, index]).view(-1, 1, 1, 1)).mean(0), probe.canvas)
