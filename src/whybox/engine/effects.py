"""Mean effects over inputs, with 90% intervals. A direct effect holds the other concepts.

An edit that missed its concept is no evidence, so each mean is over the inputs whose edits did not.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from whybox.engine.causal import Contrast
from whybox.engine.contrasts import Contrasts, Moments, Part, in_rounds, picks
from whybox.engine.engine import Answers, Engine
from whybox.engine.fit import Fit
from whybox.errors import WhyboxError
from whybox.maths.magnitudes import COVERAGE, FEWEST_ROWS, NORMAL_QUANTILE
from whybox.maths.scores import unanswered
from whybox.maths.sequential import UNDECIDED
from whybox.outputs import Scale
from whybox.results import EFFECT_COLUMNS

ROWS_AT_ONCE = 2000


def effects(fit: Fit, engine: Engine, scale: Scale, widest: float, weights: np.ndarray) -> pd.DataFrame:
    """For a model that samples, each concept's `verdict` and `calls` too."""
    if not len(engine.query):
        raise WhyboxError("Expected at least one row to take mean effects over, got none.")
    weights, lines = answered(engine, weights), []
    measured = [Contrasts(k, reference, scale, picks(fit, k)) for k, reference in enumerate(fit.references)]
    asked = [each for each in measured if engine.measurable(np.array([each.concept]))]
    noisy = bool(asked and engine.model and engine.model.is_noisy)
    settled = in_rounds(fit, engine, asked, weights) if noisy else {}
    for k, (name, values) in enumerate(zip(fit.vocabulary.names, fit.vocabulary.values, strict=True)):
        reference, on = fit.references[k], engine.measured_on(engine.measurable(np.array([k])))
        verdict, noise = settled.get(k, (UNDECIDED, 0.0))
        found, inputs = mean_effects(engine, measured[k], weights, noise)
        doubtful = inputs == 1  # one input tells nothing of how the effect varies
        if fit.doubtful is not None:
            doubtful |= fit.doubtful[k, : len(values)] | fit.doubtful[k, reference]
        found = found.clip(-widest, widest)
        found[1][doubtful], found[2][doubtful] = -widest, widest
        tested = (verdict, measured[k].calls) * noisy
        lines += [
            (name, value, label, kind, *found[:, turn, code, place], on, inputs[turn, code], *tested)
            for code, value in enumerate(values[: engine.concepts.settable[k]])
            if code != reference
            for place, label in enumerate(fit.output.names)
            for turn, kind in enumerate(engine.causal.kinds)
        ]
    frame = pd.DataFrame(lines, columns=EFFECT_COLUMNS + ["verdict", "calls"] * noisy)
    frame.attrs = {"answers_with": fit.output.answers_with, "descriptions": fit.unnamed}
    return frame


def with_levels(frame: pd.DataFrame, fit: Fit, engine: Engine) -> pd.DataFrame:
    """For plots, `attrs` gets each concept's values in their order, with how many inputs have each."""
    names, values, codes = fit.vocabulary.names, fit.vocabulary.values, engine.query.codes.T
    frame.attrs["counts"] = {
        name: {value: int(np.sum(own == code)) for code, value in enumerate(values[k])}
        for k, (name, own) in enumerate(zip(names, codes, strict=True))
    }
    frame.attrs["references"] = {name: values[k][fit.references[k]] for k, name in enumerate(names)}
    return frame


def quantile(count: np.ndarray) -> np.ndarray:
    """The half-width of the interval of a mean over so many inputs, in standard errors: Student's, if few."""
    return np.where(
        count < FEWEST_ROWS, stdtrit(np.maximum(count - 1, 1), (1 + COVERAGE) / 2), NORMAL_QUANTILE
    )


def answered(engine: Engine, weights: np.ndarray) -> np.ndarray:
    """The weights, which sum to 1 over the inputs that the model has answered."""
    if engine.query.scores is not None and not (weights := weights * ~unanswered(engine.before)).any():
        raise WhyboxError("The model gave no answer to any of these inputs.")
    return np.asarray(weights / weights.sum())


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
    engine: Engine, own: Contrasts, weights: np.ndarray, noise: float
) -> tuple[np.ndarray, np.ndarray]:
    """The effect, lower and upper × kinds × values × classes; and how many inputs each rests on.

    Where an answer is the mean of several edits, the gap to the furthest version is one more error. `noise`
    is the half-width that the model's sampling leaves, however often the same inputs were asked.
    """
    concept, on_model = own.concept, engine.measurable(np.array([own.concept]))

    def moments(measure: Callable[..., Part], weights: np.ndarray, at_once: int) -> Moments:
        weighed = np.flatnonzero(weights)
        return Moments.of(
            measure(rows, weights) for rows in np.split(weighed, range(at_once, len(weighed), at_once))
        )

    def mean_of_all(function: Callable[..., np.ndarray], weights: np.ndarray, at_once: int) -> np.ndarray:
        return moments(
            partial(own.of, engine, lambda row, do: (function(row, do), row >= 0)), weights, at_once
        ).mean

    found = (
        Moments.of([own.by_input])
        if own.rounds
        else moments(partial(own.measured, engine), weights, ROWS_AT_ONCE)
    )
    effect, square, versions = found.mean[:, :, 0], found.square[:, :, 0], found.mean[:, :, 1:]
    variance = np.maximum(square - effect**2, 0) / np.maximum(found.effective - 1, 1)[..., None]
    edits = (
        len(engine.causal.kinds) * max(effect.shape[1] - 1, 1) * (len(own.rows) or np.count_nonzero(weights))
    )
    if getattr(
        engine.output, "hard", False
    ):  # a few labels may all agree by chance, so one that differs is added
        variance += ((found.effective < FEWEST_ROWS) / found.effective**2)[..., None]
    sampling = np.maximum(quantile(found.effective)[..., None] ** 2 * variance, noise**2)
    missed = min(own.unread / edits, 1)
    located = on_model and bool(engine.concepts.located[concept])
    contrast = Contrast(concept, effect, sampling, weights, missed, on_model, located, own.scale, mean_of_all)
    # Equations that were fitted to noise are loose, and a literal edit owes them nothing.
    exact = own.rounds and engine.is_literal(np.eye(len(engine.concepts.sizes), dtype=int)[[concept]] - 1)[0]
    fitting, below, above = (0, 0, 0) if exact else engine.world.doubt(contrast)
    down, up = (
        np.sqrt(sampling + fitting + (e - effect) ** 2) for e in (versions.min(axis=2), versions.max(axis=2))
    )
    return np.stack([effect, effect + below - down, effect + above + up]), found.inputs
