"""Images and models whose true reasons are known, and the audit's verdict on sound and faulty fits."""

import zlib
from copy import copy
from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch
from sklearn.metrics import balanced_accuracy_score

from benchmarks.discovery.planted_images import marked_digits, planted_parts
from benchmarks.discovery.scoring import findings, timed_fit
from benchmarks.ledger import Ledger
from whybox.checks import checked, recorded
from whybox.samples.digits import ImageClassifier, load_digits

marked = lru_cache(1)(marked_digits)


def planted(world, model, seed):
    split = len(world.images) * 3 // 4
    finder, cost = timed_fit(world.models[model], world.images[:split], seed)
    test, truth = world.images[split:], world.concepts[split:]
    flips = finder.flips(test)
    change, claimed = np.abs(flips.edits - flips.images[:, None])[:, :, 0], flips.claims >= 0
    return cost | {
        "accuracy": float((world.models[model].predict(test) == world.labels[split:]).mean()),
        "concepts": len(finder.concept_names_),
        "confirmed": float((flips.after.argmax(2) == flips.claims)[claimed].mean()),
        "on": {
            name: float(change[:, :, region].sum() / change.sum()) for name, region in world.regions.items()
        },
        "match": {name: _best_match(truth[name], flips.concepts) for name in truth},
        "findings": findings(finder, test),
    }


def _best_match(truth, found):
    return max(0.5 + abs(balanced_accuracy_score(truth, found[name]) - 0.5) for name in found)


def speckled(seed):
    """The fault: each edit follows the model's own gradient until the answer is the other one."""
    world = marked(1.0, seed)
    model, split = world.models["shape"], len(world.images) * 3 // 4
    finder, cost = timed_fit(model, world.images[:split], seed)
    flips = finder.flips(world.images[split:])
    edits, other = torch.tensor(flips.images), torch.tensor(flips.before.argmin(1))
    for _ in range(100):
        chances = model.network_(edits.requires_grad_()).log_softmax(1).gather(1, other[:, None])
        push = torch.autograd.grad(chances.sum(), edits)[0].sign() * (chances.exp() < 0.9).view(-1, 1, 1, 1)
        edits = (edits.detach() + 0.01 * push).clamp(0, 1)
    edits = edits.numpy()
    record, found = recorded(finder, world.images[split:]), copy(finder._fit.found)
    edits = edits[np.linspace(0, len(edits) - 1, len(record.row)).astype(int)]
    vars(found)["edit"] = lambda real, *_: real.with_pixels(edits)
    answers = replace(record.answers, on_edit=finder.answer_pixels(edits))
    audit = checked(replace(record, fit=replace(record.fit, found=found), answers=answers))
    codes = sorted({f"{each.severity}: {each.code}" for each in audit.findings})
    return cost | {"concepts": len(finder.concept_names_), "findings": codes}


def outcome(model, images, seed):
    finder, cost = timed_fit(model, images[:1500], seed)
    return cost | {"concepts": len(finder.concept_names_), "findings": findings(finder, images[1500:])}


def without_reasons(kind, seed):
    rng = np.random.default_rng(seed)
    models = {
        "constant": lambda images: np.tile([0.8, 0.2], (len(images), 1)),
        "random": lambda images: rng.dirichlet(np.ones(4), len(images)),
        "random but repeatable": lambda images: np.eye(4)[
            [zlib.crc32(each.tobytes()) % 4 for each in images]
        ],
    }
    return outcome(models[kind], load_digits()[0], seed)


def unaligned(seed):
    """Digits at random places on a canvas twice their size: outside the method's scope."""
    (digits, labels), rng = load_digits(), np.random.default_rng(seed)

    def scatter(images):
        canvas = np.zeros((len(images), 52, 52), np.uint8)
        for page, image, (top, left) in zip(
            canvas, images, rng.integers(0, 25, (len(images), 2)), strict=True
        ):
            page[top : top + 28, left : left + 28] = image
        return canvas

    reader = ImageClassifier().fit(digits, labels)

    def model(images):
        mass = images.astype(float) + 1e-6
        centres = [(mass.sum(axis) @ np.arange(52) / mass.sum((1, 2))).round().astype(int) for axis in (2, 1)]
        corners = np.clip(np.stack(centres, 1) - 14, 0, 24)
        crops = [
            image[top : top + 28, left : left + 28]
            for image, (top, left) in zip(images, corners, strict=True)
        ]
        return reader.predict_proba(np.stack(crops))

    return outcome(model, scatter(digits), seed)


if __name__ == "__main__":
    ledger = Ledger(__file__)
    ledger.run(("some marks", 0), lambda: planted(marked(0.3, 0), "both", 0))
    ledger.run(("parts", 0), lambda: planted(planted_parts(), "rule", 0))
    ledger.run(("unaligned", 0), unaligned, 0)
    for kind in ("constant", "random", "random but repeatable"):
        ledger.run((kind, 0), without_reasons, kind, 0)
    for seed in range(10):
        for name in ("mark", "shape"):
            ledger.run((name, seed), lambda *case: planted(marked(1.0, case[1]), *case), name, seed)
        if seed < 5:
            ledger.run(("speckle", seed), speckled, seed)
