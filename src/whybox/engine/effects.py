"""Mean effects over inputs, with 90% intervals. A direct effect holds the other concepts.

An edit that missed its concept is no evidence, so each mean is over the inputs whose edits did not.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from whybox.engine.causal import Contrast
from whybox.engine.engine import Answers, Engine
from whybox.engine.fit import Fit
from whybox.errors import WhyboxError
from whybox.maths.magnitudes import NORMAL_QUANTILE
from whybox.outputs import Scale
from whybox.results import EFFECT_COLUMNS

ROWS_AT_ONCE = 2000

Respond = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From questions (row, do) to an answer for each, and whether it counts."""


class Moments(NamedTuple):
    """Kinds × values × …: of each value's answer less the reference value's, over the inputs that count."""

    mean: np.ndarray
    square: np.ndarray
    effective: np.ndarray  # kinds × values, as the next: Kish's effective number of inputs
    inputs: np.ndarray


def effects(fit: Fit, engine: Engine, scale: Scale, widest: float, weights: np.ndarray) -> pd.DataFrame:
    if not len(engine.query):
        raise WhyboxError("Expected at least one row to take mean effects over, got none.")
    lines = []
    for k, (name, values) in enumerate(zip(fit.vocabulary.names, fit.vocabulary.values, strict=True)):
        reference, on = fit.references[k], engine.measured_on(engine.measurable(np.array([k])))
        found, inputs = mean_effects(engine, k, reference, scale, weights / weights.sum())
        if fit.doubtful is not None:
            doubtful = fit.doubtful[k, : len(values)] | fit.doubtful[k, reference]
            found = found.clip(-widest, widest)
            found[1][:, doubtful], found[2][:, doubtful] = -widest, widest
        lines += [
            (name, value, label, kind, *found[:, turn, code, place], on, inputs[turn, code])
            for code, value in enumerate(values)
            if code != reference
            for place, label in enumerate(fit.output.names)
            for turn, kind in enumerate(engine.causal.kinds)
        ]
    frame = pd.DataFrame(lines, columns=EFFECT_COLUMNS)
    frame.attrs = {"answers_with": fit.output.answers_with, "descriptions": fit.unnamed}
    return frame


def under_each_value(
    engine: Engine, concept: int, on_model: bool, scale: Scale
) -> Iterator[tuple[np.ndarray, Answers, np.ndarray]]:
    """Set the concept to each value on all inputs, a batch at a time, with its descendants following.

    Yields the positions, the answers for each of them and each value, and inputs × values: which count.
    """
    (count, width), size = engine.query.codes.shape, engine.concepts.sizes[concept]
    for rows in np.split(np.arange(count), range(ROWS_AT_ONCE, count, ROWS_AT_ONCE)):
        do = np.full((len(rows), size, width), -1, dtype=np.int8)
        do[..., concept] = np.arange(size)
        answers = engine.answer(np.repeat(rows, size), do.reshape(-1, width), on_model, scale)
        yield rows, answers, ~answers.missed.reshape(len(rows), size)


def mean_effects(
    engine: Engine, concept: int, reference: int, scale: Scale, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The effect, lower and upper × kinds × values × classes; and how many inputs each rests on.

    Where an answer is the mean of several edits, the gap to the furthest version is one more error.
    """
    on_model, unread = engine.measurable(np.array([concept])), list[int]()

    def after(row: np.ndarray, do: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        answers = engine.answer(row, do, on_model, scale)
        unread.append(int(np.sum(~answers.achieved)))
        found = np.concatenate([answers.after[:, None], answers.by_version], axis=1)
        return found, ~answers.missed

    def mean_of_all(function: Callable[..., np.ndarray], weights: np.ndarray, at_once: int) -> np.ndarray:
        return moments(lambda row, do: (function(row, do), row >= 0), weights, at_once).mean

    moments = partial(_moments, engine, concept, reference)
    found = moments(after, weights, ROWS_AT_ONCE)
    effect, square, versions = found.mean[:, :, 0], found.square[:, :, 0], found.mean[:, :, 1:]
    variance = np.maximum(square - effect**2, 0) / np.maximum(found.effective - 1, 1)[..., None]
    edits = len(engine.causal.kinds) * max(effect.shape[1] - 1, 1) * np.count_nonzero(weights)
    sampling, missed = NORMAL_QUANTILE**2 * variance, min(sum(unread) / edits, 1)
    located = on_model and bool(engine.concepts.located[concept])
    contrast = Contrast(concept, effect, sampling, weights, missed, on_model, located, scale, mean_of_all)
    fitting, below, above = engine.world.doubt(contrast)
    down, up = (
        np.sqrt(sampling + fitting + (e - effect) ** 2) for e in (versions.min(axis=2), versions.max(axis=2))
    )
    return np.stack([effect, effect + below - down, effect + above + up]), found.inputs


def _moments(
    engine: Engine, concept: int, reference: int, respond: Respond, weights: np.ndarray, at_once: int
) -> Moments:
    """A mean over no input is NaN."""
    codes, kinds, size = engine.query.codes, engine.causal.kinds, engine.concepts.sizes[concept]
    weighed, sums = np.flatnonzero(weights), []
    for rows in np.split(weighed, range(at_once, len(weighed), at_once)):
        do = np.full((len(rows), len(kinds), size, codes.shape[1]), -1, dtype=np.int8)
        do[:, np.array(kinds) == "direct"] = codes[rows][:, None, None]
        do[..., concept] = np.arange(size)
        found, counts = respond(np.repeat(rows, len(kinds) * size), do.reshape(-1, codes.shape[1]))
        found, counts = found.reshape(*do.shape[:3], *found.shape[1:]), counts.reshape(do.shape[:3])
        found, counts = found - found[:, :, [reference]], counts & counts[:, :, [reference]]
        own = weights[rows, None, None] * counts
        powers = (np.einsum("nkv,nkv...->kv...", own, each) for each in (found, found**2))
        sums.append([*powers, own.sum(axis=0), (own**2).sum(axis=0), counts.sum(axis=0)])
    first, second, weight, squared, inputs = (np.sum(each, axis=0) for each in zip(*sums, strict=True))
    with np.errstate(invalid="ignore"):
        total = weight[..., None, None]
        return Moments(first / total, second / total, weight**2 / squared, inputs)
