"""Training data in which a concept tells nothing of the label: every input, once with each of its values."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from whybox.core.domain import Inputs
from whybox.engine.engine import Engine
from whybox.engine.fit import Fit
from whybox.errors import WhyboxError, warn
from whybox.explainer.alignment import per_row
from whybox.maths.magnitudes import FEWEST_ROWS

Copies = tuple[np.ndarray, np.ndarray, Inputs]
"""The positions of some real inputs, the codes that the concept has in their copies, and those copies."""


def augmented(fit: Fit, engine: Engine, y: Any, k: int) -> Iterator[Copies]:
    """The inputs with their own values, and then with the others, a batch at a time.

    An edit that misses is left out, and one of another input with the same label stands in for it.
    """
    own, size, name = engine.query.codes[:, k], engine.concepts.settable[k], fit.vocabulary.names[k]
    if not len(own) or not engine.concepts.visible[k]:
        raise WhyboxError(
            f"Expected inputs in which {name!r} can be edited. Say where it lives, with a rule."
        )
    if getattr(fit.declared[k], "exchange", None):
        raise WhyboxError(
            f"To exchange the fields of {name!r} changes the label too. Augment another concept."
        )
    groups, made = _groups(per_row(y, engine.query.inputs.source, "y")), np.zeros((len(own), size), bool)
    free = np.flatnonzero(own < size)  # the others hold nothing to edit, and come once as they are
    made[own >= size], rest = True, np.flatnonzero(own >= size)
    yield from [(rest, own[rest], engine.query.inputs.take(rest))] * bool(len(rest))
    for turn in range(size):
        for rows, codes, copies, shown in _copies(engine, k, free, (own[free] + turn) % size):
            made[rows[shown], codes[shown]] = True
            yield rows[shown], codes[shown], copies.take(np.flatnonzero(shown))
    rng, lacking = np.random.default_rng(0), 0
    for group, code in np.ndindex(groups.max() + 1, size):
        mine = (groups == group) & (own < size)
        have, missed = (np.flatnonzero(mine & (made[:, code] == side)) for side in (True, False))
        lacking += len(missed) * (not len(have))
        rows = np.resize(rng.permutation(have), len(missed) * bool(len(have)))
        yield from (each[:3] for each in _copies(engine, k, rows, np.full(len(rows), code)))
    if lacking or (~made).sum() > len(own) * (size - 1) / 2:
        warn(
            f"{(~made).sum():,} edits did not set {name!r}, and for {lacking:,} no input of the same label "
            "could stand in. It may still tell something of the label."
        )


def _copies(
    engine: Engine, k: int, rows: np.ndarray, codes: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, Inputs, np.ndarray]]:
    """`Copies`, and whether each shows its value."""
    concepts = engine.concepts
    for start in range(0, len(rows), engine.at_once):
        at, wanted = rows[start : start + engine.at_once], codes[start : start + engine.at_once]
        copies, now = engine.query.inputs.take(at), engine.query.codes[at]
        steps = [wanted]
        if concepts.controlled[k] and not concepts.literal[k]:
            # Pasting and filling leave traces. So that all classes get the same, every input has the concept
            # added if it lacks it, then removed, and then added again if it is wanted.
            steps = [0 * wanted + 1, 0 * wanted, wanted]
        trusted = (wanted == now[:, k]) & (len(steps) == 1) | concepts.shifted[k] | concepts.relative[k]
        for step in steps:
            new = np.where(np.arange(now.shape[1]) == k, step[:, None], now).astype(now.dtype)
            copies, now = concepts.edit(copies, now, new) if (new != now).any() else copies, new
        yield (
            at,
            wanted,
            copies,
            trusted if trusted.all() else trusted | (concepts.read(copies)[:, k] == wanted),
        )


def _groups(labels: pd.DataFrame) -> np.ndarray:
    """A number for each distinct label. A quantity is cut into bands."""
    if labels.shape[1] == 1 and labels.dtypes.iloc[0].kind == "f":
        return pd.factorize(labels.iloc[:, 0].rank(method="min") // FEWEST_ROWS)[0]
    return labels.groupby(list(labels.columns), observed=True).ngroup().to_numpy()
