"""Information flow from concepts to the model's answer, measured by editing real inputs.

Each value of a concept is set on the same sample of inputs, with the other concepts held. A concept that
the model does not react to thus has a flow of exactly 0, however closely it goes with the answer.
"""

import numpy as np

from whybox.engine.engine import UNANSWERED, Engine


def representative(scores: np.ndarray, codes: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` positions, at even steps through the inputs sorted by class, pattern and score."""
    if count >= len(weights) and np.ptp(weights) == 0:
        return np.arange(len(weights))
    order = np.lexsort([scores[:, -1], *codes.T[::-1], scores.argmax(axis=1)])
    reached = np.cumsum(weights[order])
    return order[np.searchsorted(reached, (np.arange(count) + 0.5) / max(count, 1) * reached[-1])]


def _answers_under(engine: Engine, rows: np.ndarray, concept: int, values: np.ndarray) -> np.ndarray:
    """Values × rows × classes: the model's answers with the concept set to each value.

    Rows in which an exact edit missed, or any got no answer, are left out, unless that is all of them.
    """
    row, concepts = np.tile(rows, len(values)), engine.concepts
    new = engine.query.codes[row]
    new[:, concept] = values.repeat(len(rows))
    exact = ((new != engine.query.codes[row]) & concepts.literal & concepts.visible)[:, concept]
    scores, shown = engine.measure(row, new, exact)
    missed = exact & (shown != new)[:, concept] | (shown[:, concept] == UNANSWERED)
    missed = missed.reshape(len(values), -1).any(axis=0)
    return scores.reshape(len(values), len(rows), -1)[:, ~missed | missed.all()]


def own_flows(
    engine: Engine, rows: np.ndarray, codes: np.ndarray, weights: np.ndarray, among: np.ndarray | bool = True
) -> np.ndarray:
    """Each concept's flow alone, or NaN if it cannot be edited. `codes` tell how often each value occurs."""
    flows = np.full(codes.shape[1], np.nan)
    for k in np.flatnonzero(engine.concepts.editable & among).tolist() if engine.model and len(rows) else ():
        shares = np.bincount(codes[:, k], weights) / weights.sum()
        values = np.flatnonzero(shares)
        flows[k] = engine.output.flow(shares[values], _answers_under(engine, rows, k, values))
    return flows
