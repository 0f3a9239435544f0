"""Finding the short rule that reproduces a yes-or-no label on every labelled row.

The rule is a conjunction of up to three conditions, or its negation.
"""

import math
from collections.abc import Collection

import numpy as np
import pandas as pd

from whybox.core.features import moderate
from whybox.domains.table.cells import Cells, labels_of, scattered
from whybox.domains.table.mining.columns import roundest
from whybox.domains.table.mining.wording import OPPOSITE, spelt
from whybox.domains.table.rules.covering import Bound, covers
from whybox.domains.table.rules.language import Expression

PROBES = (100, 2000)  # rows of each value; most labels are ruled out on the first
MOST_TRIED = 12
# The labels must hold this many nats for each nat that it takes to state the rule, and some to spare.
COMPRESSION, SPARE = 2.0, 22.0
# A cut through a column with one mode explains at most 3/4 of its variance. A label that explains more has
# split the column in two clusters.
CLUSTERED = 0.76


def short_rule(frame: pd.DataFrame, labels: np.ndarray, categorical: Collection[str] = ()) -> str | None:
    """The rule's text, or None. `labels` has 1, 0, or -1 where a row has no label."""
    rows = np.flatnonzero(labels >= 0)
    has = labels[rows] == 1
    if has.all() or not has.any():
        return None
    information = -sum(count * math.log(count / len(has)) for count in (has.sum(), (~has).sum()))
    cells, order = Cells.of(frame).take(rows), scattered(len(rows), len(rows))
    names = [name for name in labels_of(frame) if cells.kind(name).name in ("number", "flag", "text")]
    if sum(cells.kind(name).name == "number" and _clustered(cells[name], has) for name in names) > 1:
        return (
            None  # The label shifts several columns. A rule's edit would move only enough to cross its cut.
        )
    for size in PROBES:
        some = np.concatenate([order[has[order] == value][:size] for value in (True, False)])
        probe = Cells.of(frame.iloc[rows[some]], cells)
        found = [
            (cover, value)
            for value in (True, False)
            for cover in covers(probe, names, categorical, has[some] == value)
        ]
        if not found:
            return None
    for cover, value in sorted(found, key=lambda each: _cost(each[0]))[:MOST_TRIED]:
        if information >= COMPRESSION * _cost(cover) + SPARE:
            for text in _texts(cover, cells, has == value, value):
                if np.array_equal(Expression(text).holds(cells), has):
                    return text
    return None


def _clustered(values: np.ndarray, has: np.ndarray) -> bool:
    """Whether a continuous column has a cluster for each value of the label."""
    known = np.isfinite(moderate(values))
    values, has = values[known], has[known]
    if min(len(np.unique(values[side])) - side.sum() / 2 for side in (has, ~has)) <= 1:
        return False
    return bool(np.corrcoef(values, has)[0, 1] ** 2 > CLUSTERED)


def _cost(cover: list[Bound]) -> float:
    return sum(bound.cost for bound in cover)


def _texts(cover: list[Bound], cells: Cells, inside: np.ndarray, value: bool) -> list[str]:
    """The rule with the roundest thresholds. A negation is spelt out if empty cells allow that."""
    parts = [_condition(bound, cells, inside, np.zeros_like(inside)) for bound in cover]
    for at, bound in enumerate(cover):
        rest = [Expression(" ".join(part)).holds(cells) for part in parts[:at] + parts[at + 1 :]]
        parts[at] = _condition(bound, cells, inside, np.all([~inside, *rest], axis=0))
    joined = " and ".join(" ".join(part) for part in parts)
    return (
        [joined]
        if value
        else [" or ".join(f"{a} {OPPOSITE[op]} {b}" for a, op, b in parts), f"not ({joined})"]
    )


def _condition(bound: Bound, cells: Cells, inside: np.ndarray, shut: np.ndarray) -> tuple[str, str, str]:
    """A comparison that the rows `inside` meet, and that those to be `shut` out fail."""
    term = Expression(bound.term)
    if not bound.side:
        values, kind = cells[term.columns[0]], cells.kind(term.columns[0]).name
        ours = set(pd.unique(values[inside & pd.notna(values)]).tolist())
        rest = set(pd.unique(values[pd.notna(values)]).tolist()) - ours
        kept = len(ours) <= len(rest) + (len(ours) == 1) and not pd.isna(values[inside]).any()
        listed = [spelt(bool(v) if kind == "flag" else v) for v in sorted(ours if kept else rest)]
        if len(listed) == 1:
            return bound.term, "==" if kept else "!=", listed[0]
        return bound.term, "in" if kept else "not in", f"[{', '.join(listed)}]"
    values = term.numbers(cells).astype(float) * bound.side
    edge = float(values[inside].min())
    below = values[shut & (values < edge)]
    cut = roundest(float(below.max()), edge) if len(below) else edge
    return bound.term, "><"[bound.side < 0] + ("=" if cut == edge else ""), spelt(cut * bound.side)
