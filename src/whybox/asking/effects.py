"""Mean effects over inputs, with 90% intervals. A direct effect holds the other concepts."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from whybox.asking.causal import Contrast
from whybox.asking.engine import Engine
from whybox.asking.fit import Fit
from whybox.errors import WhyboxError
from whybox.outputs import Scale
from whybox.results import EFFECT_COLUMNS

ROWS_AT_ONCE = 2000
NORMAL_QUANTILE = 1.645


def effects(fit: Fit, engine: Engine, scale: Scale, widest: float, weights: np.ndarray) -> pd.DataFrame:
    if not len(engine.query):
        raise WhyboxError("Expected at least one row to take mean effects over, got none.")
    lines = []
    for k, (name, values) in enumerate(zip(fit.vocabulary.names, fit.vocabulary.values, strict=True)):
        reference, on_model = fit.references[k], engine.measurable(np.array([k]))
        found = mean_effects(engine, k, np.arange(len(values)), reference, scale, weights / weights.sum())
        if fit.doubtful is not None:
            doubtful, found = (
                fit.doubtful[k, : len(values)] | fit.doubtful[k, reference],
                found.clip(-widest, widest),
            )
            found[1][:, doubtful], found[2][:, doubtful] = -widest, widest
        lines += [
            (name, value, label, kind, *found[:, turn, code, place], engine.measured_on(on_model))
            for code, value in enumerate(values)
            if code != reference
            for place, label in enumerate(fit.output.names)
            for turn, kind in enumerate(engine.causal.kinds)
        ]
    frame = pd.DataFrame(lines, columns=EFFECT_COLUMNS)
    frame.attrs = {"answers_with": fit.output.answers_with}
    return frame


def under_each_value(
    engine: Engine, concept: int, on_model: bool, scale: Scale
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Set the concept to each value on all inputs, a batch at a time, with its descendants following.

    Yields the positions, the scaled scores (inputs × values × classes), and whether each edit showed.
    """
    (count, width), size = engine.query.codes.shape, engine.concepts.sizes[concept]
    for rows in np.split(np.arange(count), range(ROWS_AT_ONCE, count, ROWS_AT_ONCE)):
        do = np.full((len(rows), size, width), -1, dtype=np.int8)
        do[..., concept] = np.arange(size)
        answers = engine.answer(np.repeat(rows, size), do.reshape(-1, width), on_model, scale)
        yield rows, answers.after.reshape(len(rows), size, -1), answers.achieved


def mean_effects(
    engine: Engine, concept: int, values: np.ndarray, reference: int, scale: Scale, weights: np.ndarray
) -> np.ndarray:
    """The effect, lower and upper × kinds × values × classes, against the value at the place `reference`.

    Where an answer is the mean of several edits, the interval starts from the lowest and the highest draw.
    """
    missed, on_model = [], engine.measurable(np.array([concept]))

    def after(row: np.ndarray, do: np.ndarray) -> np.ndarray:
        answers = engine.answer(row, do, on_model, scale)
        missed.append(np.sum(~answers.achieved))
        return np.concatenate([answers.after[:, None], answers.drawn], axis=1)

    moments = partial(_moments, engine, concept, values, reference)
    found = moments(after, weights, ROWS_AT_ONCE)
    (effect, square), drawn = found[:, :, :, 0], found[0, :, :, 1:]
    sampling = NORMAL_QUANTILE**2 * np.maximum(square - effect**2, 0) / max(1 / np.sum(weights**2) - 1, 1)
    edits = len(engine.causal.kinds) * max(len(values) - 1, 1) * np.count_nonzero(weights)
    fitting, below, above = engine.world.doubt(
        Contrast(
            concept,
            effect,
            sampling,
            weights,
            sum(missed) / edits,
            on_model,
            scale,
            lambda *a: moments(*a)[0],
        )
    )
    width = np.sqrt(sampling + fitting)
    return np.stack([effect, drawn.min(axis=2) + below - width, drawn.max(axis=2) + above + width])


def _moments(
    engine: Engine,
    concept: int,
    values: np.ndarray,
    reference: int,
    answer: Callable[[np.ndarray, np.ndarray], np.ndarray],
    weights: np.ndarray,
    at_once: int,
) -> np.ndarray:
    """The weighted mean and mean square, over inputs, of each value's answer less the reference value's."""
    codes, kinds, size, sums = engine.query.codes, engine.causal.kinds, len(values), []
    counted = np.flatnonzero(weights)
    for rows in np.split(counted, range(at_once, len(counted), at_once)):
        do = np.full((len(rows), len(kinds), size, codes.shape[1]), -1, dtype=np.int8)
        do[:, np.array(kinds) == "direct"] = codes[rows][:, None, None]
        do[..., concept] = values
        found = answer(np.repeat(rows, len(kinds) * size), do.reshape(-1, codes.shape[1]))
        found = found.reshape(*do.shape[:3], *found.shape[1:])
        found = found - found[:, :, [reference]]
        sums.append([np.tensordot(weights[rows], each, 1) for each in (found, found**2)])
    return np.sum(sums, axis=0)
