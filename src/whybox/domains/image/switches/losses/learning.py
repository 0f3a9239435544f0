"""The training of one generator: its settings, its length and its loop."""

import math

import torch

from whybox.core.candidates import Settings
from whybox.domains.image.switches.generator import Generator
from whybox.domains.image.switches.losses.flow import MOST_PATTERNS
from whybox.domains.image.switches.losses.guide import Guide
from whybox.domains.image.switches.losses.objective import Objective
from whybox.domains.image.switches.probe import Probe
from whybox.domains.image.switches.recipe import Recipe
from whybox.domains.image.switches.seeds.ignored import VISIBLE
from whybox.domains.image.switches.seeds.seeding import Seeds
from whybox.domains.image.switches.stand_in import StandIn
from whybox.errors import WhyboxError
from whybox.training import Checkpoint, train

# Cues need no new shapes to be drawn, so a fit with nothing else takes this share of the steps.
CUE_STEPS = 0.3
# With fewer images than this a fit is shorter, or the decoder learns them by heart and edits others roughly.
ENOUGH_IMAGES = 4000


def learn(
    probe: Probe, plan: Settings, seeds: Seeds | None, stand_in: StandIn, checkpoint: Checkpoint | None
) -> Generator:
    """Train a generator, on the seeds if there are any, and return it on the CPU."""
    recipe = plan.recipe
    count = plan.concepts or math.ceil(math.log2(len(probe.labels.unique())))
    count = seeds.switches.shape[1] if seeds else count
    steps = plan.steps or _steps(recipe, len(probe.small), count, seeds)
    generator, guide = Generator(probe.canvas.shape, count, recipe), None
    warm_up = int(recipe.warm_up * steps)
    if recipe.networks == "dense":
        generator.vae.start_from(probe.small.mean(0))
    if seeds:
        _confine(generator, seeds)
        guide = Guide(probe, seeds, stand_in, steps - warm_up, plan.device)
    needed = steps * recipe.flow_samples * min(2**count, MOST_PATTERNS)
    if recipe.gradients and recipe.flow and (left := probe.afford(needed, 1.0)) < needed:
        raise WhyboxError(
            f"This recipe needs {needed:,} more queries, and max_queries leaves {left:,}. "
            "Raise max_queries, or use the default recipe, which keeps to any budget."
        )
    train(
        torch.nn.ModuleList([generator, stand_in]).to(plan.device),
        Objective(generator, probe, stand_in, plan.regularizers, guide, warm_up),
        steps,
        rate=recipe.rate,
        decay=recipe.epochs is None,
        title="Learning concepts" if plan.verbose else None,
        checkpoint=checkpoint,
        large=recipe.networks == "paper" or recipe.gradients,
    )
    stand_in.cpu()
    return generator.cpu()


def _steps(recipe: Recipe, images: int, count: int, seeds: Seeds | None) -> int:
    if recipe.epochs is not None:
        return recipe.epochs * math.ceil(images / recipe.batch)
    share = min(1.0, max(0.5, math.sqrt(images / ENOUGH_IMAGES)))
    drawn = count - seeds.cues if seeds else count
    return math.ceil(recipe.steps * (share * max(1.0, (drawn - 1) / 2) if drawn else CUE_STEPS))


def _confine(generator: Generator, seeds: Seeds) -> None:
    """Give each switch its region, its tint and its contrast. A faint part's mask opens sooner."""
    if generator.recipe.bounded:
        generator.regions.copy_(seeds.regions)
    generator.offsets.copy_(seeds.offsets)
    peaks = torch.maximum(seeds.parts.abs().amax((1, 2, 3), True), seeds.offsets.abs().amax(1, True))
    generator.contrasts.copy_((peaks / VISIBLE).clamp(0.1, 1))
