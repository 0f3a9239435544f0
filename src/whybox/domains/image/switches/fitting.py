"""Propose switches: see whether the answers can be predicted, seed the switches, and train the VAE."""

import hashlib
from dataclasses import replace
from typing import cast

import numpy as np
import torch
from torch import Tensor

from whybox.core.candidates import Ask, Candidates, DiscoveryContext
from whybox.domains.image.aligned import Pictures
from whybox.domains.image.metrics import pattern_classes
from whybox.domains.image.switches.canvas import Canvas
from whybox.domains.image.switches.generator import Generator
from whybox.domains.image.switches.losses.learning import learn
from whybox.domains.image.switches.naming import describe
from whybox.domains.image.switches.probe import Probe
from whybox.domains.image.switches.screening import LEAST_SKILL, skill
from whybox.domains.image.switches.seeds.ignored import ignored_traits
from whybox.domains.image.switches.seeds.seeding import seed, used_cues
from whybox.domains.image.switches.stand_in import distil
from whybox.domains.image.switches.switches import StoredStandIn, Switches, ink
from whybox.domains.image.switches.texture import Textures
from whybox.errors import WhyboxError
from whybox.training import Checkpoint, weights_of

INKED, SPARSE = 300, 0.02  # of so many real images, this share may have less ink than a nearly blank edit


def propose_switches(context: DiscoveryContext[Pictures]) -> Candidates:
    settings, recipe = context.settings, context.settings.recipe
    if settings.constraints is not None:
        raise WhyboxError("Expected no constraints for images: they speak of a table's columns.")
    canvas = Canvas.of(context.inputs, recipe.networks == "paper")

    def probe_of(inputs: Pictures, scores: np.ndarray) -> Probe:
        small, answers = canvas.read(inputs), torch.tensor(context.output.chances(scores)).float()
        return Probe(context.box, inputs, canvas, small, answers, context.output, context.limit)

    probe, reserved = (
        probe_of(context.inputs, context.scores),
        probe_of(context.reserved, context.reserved_scores),
    )
    stand_in, varies = distil(probe, recipe.rate), len(probe.labels.unique()) > 1
    cues, idle = used_cues(probe) if varies and recipe.seeded else ([], [])
    predictable, seeds = skill(stand_in, cues, probe, reserved), None
    if varies and predictable >= LEAST_SKILL and recipe.seeded:
        seeds = seed(probe, cues, idle, settings.concepts)
    switches, ignored = Switches(canvas, recipe, {}, [], 0, []), []
    if seeds or (varies and not recipe.seeded):
        generator = learn(probe, settings, seeds, stand_in, _checkpoint(context, probe))
        switches = replace(
            _switches(generator, probe, seeds.cues if seeds else 0), least_ink=_least_ink(context)
        )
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


def _switches(generator: Generator, probe: Probe, cues: int) -> Switches:
    held, active = generator.switches(probe.small), list(range(generator.vae.switches))
    descriptions = [_description(generator, probe, held[:500], index) for index in active]
    switches = Switches(probe.canvas, generator.recipe, weights_of(generator), active, cues, descriptions)
    codes = held.numpy().astype(np.int8)
    patterns = pattern_classes(codes, probe.labels.numpy())[0]
    textured = probe.canvas.full[0] > 1 and generator.recipe.masked and len(active) > cues and len(patterns)
    return replace(switches, textures=Textures.of(probe, codes, patterns)) if textured else switches


def _least_ink(context: DiscoveryContext[Pictures]) -> float:
    batches = np.array_split(np.arange(min(len(context.inputs), INKED)), 10)
    return float(
        np.quantile(np.concatenate([ink(context.inputs.take(rows).pixels) for rows in batches]), SPARSE)
    )


def _description(generator: Generator, probe: Probe, held: Tensor, index: int) -> str:
    sample = probe.small[: len(held)]
    change = generator.set(sample, index, 1 - held[:, index])[0] - sample
    return describe((change * (1 - 2 * held[:, index]).view(-1, 1, 1, 1)).mean(0), probe.canvas)


def _checkpoint(context: DiscoveryContext[Pictures], probe: Probe) -> Checkpoint | None:
    """A file is resumed only by a fit with the same settings, images and answers."""
    if context.checkpoint is None:
        return None
    own = context.settings
    same = (
        own.recipe,
        own.concepts,
        len(own.regularizers),
        own.max_queries,
        own.runs,
        own.steps,
        context.seed,
    )
    content = repr(same).encode() + probe.small.numpy().tobytes() + probe.labels.numpy().tobytes()
    return Checkpoint(context.checkpoint, hashlib.sha256(content).hexdigest())
