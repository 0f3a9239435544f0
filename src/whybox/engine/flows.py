"""Information flow from concepts to the model's answer, measured by editing real inputs.

Each pattern of the concepts is set on the same sample of inputs, with the other concepts held. A concept that
the model does not react to thus has a flow of exactly 0, however closely it goes with the answer.
"""

from collections.abc import Sequence

import numpy as np

from whybox.engine.engine import Engine


def representative(scores: np.ndarray, codes: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` positions, at even steps through the inputs sorted by class, pattern and score."""
    if count >= len(weights) and np.ptp(weights) == 0:
        return np.arange(len(weights))
    order = np.lexsort([scores[:, -1], *codes.T[::-1], scores.argmax(axis=1)])
    reached = np.cumsum(weights[order])
    return order[np.searchsorted(reached, (np.arange(count) + 0.5) / max(count, 1) * reached[-1])]


def answers_under(
    engine: Engine, rows: np.ndarray, concepts: Sequence[int], patterns: np.ndarray
) -> np.ndarray:
    """Patterns × rows × classes: the model's answers with `concepts` set to each pattern.

    Rows in which the edit of a rule or a list of words missed are left out, unless that is all of them.
    """
    row, concepts = np.tile(rows, len(patterns)), list(concepts)
    old, new = engine.query.codes[row], engine.query.codes[row]
    new[:, concepts] = patterns.repeat(len(rows), axis=0)
    exact = (new != old) & engine.concepts.literal & engine.concepts.visible
    scores, shown = engine.measure(row, new, exact.any(axis=1))
    missed = (exact & (shown != new)).reshape(len(patterns), len(rows), -1).any(axis=(0, 2))
    return scores.reshape(len(patterns), len(rows), -1)[:, ~missed | missed.all()]


def own_flows(engine: Engine, rows: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each concept's flow alone, or NaN if it cannot be edited. `codes` tell how often each value occurs."""
    flows = np.full(codes.shape[1], np.nan)
    for k in np.flatnonzero(engine.concepts.editable).tolist() if engine.model and len(rows) else ():
        shares = np.bincount(codes[:, k], weights) / weights.sum()
        values = np.flatnonzero(shares)
        flows[k] = engine.output.flow(shares[values], answers_under(engine, rows, [k], values[:, None]))
    return flows
