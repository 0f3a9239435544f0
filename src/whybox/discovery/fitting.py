"""A whole fit: label the images, look for structure, learn the concepts, and keep those that work."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from joblib import Parallel, delayed
from torch import Tensor

from whybox.blackbox import BlackBox
from whybox.concepts.switches.canvas import Canvas
from whybox.concepts.switches.losses.learning import Settings, learn
from whybox.concepts.switches.naming import describe
from whybox.concepts.switches.probe import Probe
from whybox.concepts.switches.seeds.ignored import ignored_traits
from whybox.concepts.switches.seeds.seeding import seed, used_cues
from whybox.concepts.switches.stand_in import distil
from whybox.concepts.switches.texture import Textures
from whybox.data.images import Images
from whybox.discovery.fitted import Fitted
from whybox.discovery.screening import LEAST_SKILL, decoded_transitions, live_switches, repeatable, skill
from whybox.errors import WhyboxError
from whybox.metrics.images import consistency, pattern_classes
from whybox.results import FitRecord
from whybox.training import Checkpoint, seeded

LEAST_IMAGES = 40
MOST_RESERVED = 3000
RESERVED = 0.2
# The most of max_queries that goes to labelling.
LABELLING = 0.4


def fit(
    box: BlackBox, images: Images, plan: Settings, seed: int, checkpoint: Path | None
) -> tuple[Fitted, np.ndarray]:
    """The fit, and the positions of the images that no loss saw."""
    if len(images) < LEAST_IMAGES:
        raise WhyboxError(
            f"Expected at least {LEAST_IMAGES} images, got {len(images)}. A few thousand are best."
        )
    count = int(min(len(images), plan.recipe.most_images, LABELLING * plan.max_queries))
    order = np.random.default_rng(seed).permutation(len(images))
    if count == len(images):
        answers = box.predict_proba(images)[order]
    else:
        answers = box.predict_proba(images[order[:count]])
    if plan.recipe.gradients and not box.differentiable:
        raise no_gradients()
    canvas = Canvas.of(images, plan.recipe.networks == "paper")

    def probe(rows: slice) -> Probe:
        chosen = images[order[rows]]
        return Probe(box, chosen, canvas, canvas.read(chosen), torch.tensor(answers[rows]).float())

    split = min(int(RESERVED * count), MOST_RESERVED)
    reserved, training = probe(slice(split)), probe(slice(split, count))
    budget = (plan.max_queries - box.queries) / plan.runs
    runs = Parallel()(
        delayed(_run)(
            training,
            reserved,
            plan,
            budget,
            seed + number,
            _checkpoint(checkpoint, training, plan, seed, number),
        )
        for number in range(plan.runs)
    )
    fitted = runs[0][0]
    box.queries = count + sum(queries for _, _, queries in runs)
    agreement = consistency([shares for _, shares, _ in runs]) if plan.runs > 1 else None
    record = replace(fitted.record, consistency=agreement, queries=box.queries, seed=seed, images=count)
    return replace(fitted, record=record), np.sort(np.concatenate([order[:split], order[count:]]))


def no_gradients() -> WhyboxError:
    return WhyboxError(
        'recipe="paper" needs the gradients of a torch.nn.Module that returns scores, and this model has '
        "none. Pass such a module, or use the default recipe, which only calls the model."
    )


def _run(
    probe: Probe, reserved: Probe, plan: Settings, budget: float, number: int, checkpoint: Checkpoint | None
) -> tuple[Fitted, np.ndarray, int]:
    """One seed's fit, its transitions if there are other seeds to compare them with, and its queries."""
    start = probe.box.queries
    probe, reserved = (replace(each, limit=start + budget) for each in (probe, reserved))
    with seeded(number):
        fitted = _discover(probe, reserved, plan, checkpoint)
        shares = decoded_transitions(fitted, reserved) if plan.runs > 1 else np.zeros(0)
    return fitted, shares, probe.box.queries - start


def _discover(probe: Probe, reserved: Probe, plan: Settings, checkpoint: Checkpoint | None) -> Fitted:
    recipe, labels = plan.recipe, probe.labels
    surrogate, steady = distil(probe, recipe.rate), repeatable(probe)
    varies = len(labels.unique()) > 1
    cues, idle = used_cues(probe) if varies and recipe.seeded else ([], [])
    predictable = skill(surrogate, cues, probe, reserved)
    seeds, generator, active, descriptions = None, None, [], []
    if varies and predictable >= LEAST_SKILL and recipe.seeded:
        seeds = seed(probe, cues, idle, plan.concepts)
    if seeds or (varies and not recipe.seeded):
        generator = learn(probe, plan, seeds, surrogate, checkpoint)
        active = list(range(plan.concepts)) if plan.concepts else live_switches(generator, probe)
        sample = probe.small[:500]
        held = generator.switches(sample)
        for index in active:
            change = generator.set(sample, index, 1 - held[:, index])[0] - sample
            sign = (1 - 2 * held[:, index]).view(-1, 1, 1, 1)
            descriptions.append(describe((change * sign).mean(0), probe.canvas))
    switches = (
        generator.switches(probe.small)[:, active] if generator and active else torch.zeros(len(labels), 0)
    )
    codes = switches.numpy().astype(np.int8)
    patterns, classes = pattern_classes(codes, labels.numpy())
    ignored = ignored_traits(probe, generator.regions[active]) if generator and active else []
    record = FitRecord(
        witnesses=_witnesses(reserved),
        witness_labels=reserved.labels.numpy(),
        class_counts=np.bincount(torch.cat([labels, reserved.labels]), minlength=probe.answers.shape[1]),
        repeatable=steady,
        predictable=predictable,
        cues=sum(index < seeds.cues for index in active) if seeds else 0,
        dropped=generator.vae.switches - len(active) if generator else 0,
    )
    generator = generator if active else None
    textured = probe.canvas.full[0] > 1 and recipe.masked and len(active) > record.cues and len(patterns)
    return Fitted(
        probe.images.format,
        probe.canvas,
        surrogate,
        generator,
        active,
        descriptions,
        patterns,
        classes,
        ignored,
        record,
        Textures.of(probe, codes, patterns) if textured else None,
    )


def _witnesses(reserved: Probe) -> np.ndarray:
    canvas = reserved.canvas
    pixels: Tensor = canvas.tone(reserved.small) if canvas.reduces else torch.tensor(reserved.images.pixels())
    return (pixels * 255).round().to(torch.uint8).numpy()


def _checkpoint(path: Path | None, probe: Probe, plan: Settings, seed: int, number: int) -> Checkpoint | None:
    if path is None:
        return None
    settings = (
        plan.recipe,
        plan.concepts,
        len(plan.regularizers),
        plan.max_queries,
        plan.runs,
        plan.steps,
        seed,
    )
    digest = hashlib.sha256(repr(settings).encode())
    digest.update(probe.small.numpy().tobytes())
    digest.update(probe.labels.numpy().tobytes())
    return Checkpoint(path.with_name(f"{path.name}.{number}") if number else path, digest.hexdigest())
