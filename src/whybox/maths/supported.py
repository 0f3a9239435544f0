"""How much of the model's reliance on a concept the outcomes support."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from whybox.maths.blame import Blame
from whybox.maths.magnitudes import NORMAL_QUANTILE


class Supported(NamedTuple):
    code: int
    column: int
    inputs: int
    effect: float  # the model's mean, in those inputs
    gap: float  # what outcomes add to that; NaN if too few are known
    margin: float  # of the gap's 90% interval


def by_value(blame: Blame, k: int, reference: int) -> Iterator[Supported]:
    """The gap is the mean error in the inputs with a value, less that in those with the reference."""
    codes, edited, errors = blame.codes[:, k], blame.rows[k], blame.residuals(but=k)
    others, moved = errors[codes == reference], blame.moved(k)[edited]
    added = blame.calibrated(blame.before)[edited] - blame.calibrated(blame.after[k]) - moved
    for code in np.unique(codes[edited]):
        at = codes[edited] == code
        own, gap, margin = errors[edited[at]], *np.full((2, errors.shape[1]), np.nan)
        if min(len(own), len(others)) > 1:
            gap = added[at].mean(axis=0) + own.mean(axis=0) - others.mean(axis=0)
            spread = np.maximum(own.var(axis=0), errors.var(axis=0))
            margin = NORMAL_QUANTILE * np.sqrt(spread / len(own) + others.var(axis=0) / len(others))
        for column, figures in enumerate(zip(moved[at].mean(axis=0), gap, margin, strict=True)):
            yield Supported(code, column, len(own), *figures)


def by_slope(blame: Blame, k: int) -> Iterator[Supported]:
    """For what all real inputs have alike, such as colour. Errors are regressed on what it adds to scores.

    The effect is that in the inputs whose score it raises, since a mean over all would cancel.
    """
    for column, (moved, errors) in enumerate(zip(blame.moved(k).T, blame.residuals(but=k).T, strict=True)):
        if len(raised := moved[moved > 0]):
            own, effect = moved - moved.mean(), raised.mean()
            size = (own @ own) or np.nan
            slope = own @ errors / size
            margin = NORMAL_QUANTILE * np.linalg.norm(own * (errors - slope * own)) / size
            yield Supported(0, column, len(raised), effect, slope * effect, margin * effect)
