"""Finding the short rule that reproduces a yes-or-no label on every labelled row.

The rule is a conjunction of up to three conditions, or its negation. Each condition is the tightest bound
that keeps all rows of one value, so the search is for a few of them that together shut out the rest.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np
import pandas as pd

from whybox.concepts.rules.language import Expression
from whybox.concepts.rules.mining.columns import roundest
from whybox.concepts.rules.mining.wording import MOST_CONDITIONS, OPPOSITE, spelt
from whybox.concepts.rules.parsing import quoted
from whybox.modalities.table.cells import Cells, labels_of, scattered

MOST_LISTED = 12  # categories in one condition
MOST_PAIRED = 20  # in a table with more numeric columns, no ratio, difference or product is tried
BEAM = 12
PROBE = 4000
# The labels must hold this many nats for each nat that it takes to state the rule, and some to spare.
COMPRESSION, SPARE = 3.0, 15.0


@dataclass(frozen=True)
class _Bound:
    term: str
    side: int  # 1 keeps what is high, -1 what is low, and 0 some categories
    shuts: int  # as bits, the rows of the other value that it shuts out
    cost: float  # nats


def short_rule(frame: pd.DataFrame, labels: np.ndarray, categorical: Collection[str] = ()) -> str | None:
    """The rule's text, or None. `labels` has 1, 0, or -1 where a row has no label."""
    rows = np.flatnonzero(labels >= 0)
    has = labels[rows] == 1
    if has.all() or not has.any():
        return None
    information = -sum(count * math.log(count / len(has)) for count in (has.sum(), (~has).sum()))
    cells, order = Cells.of(frame).take(rows), scattered(len(rows), len(rows))
    some = np.concatenate([order[has[order] == value][: PROBE // 2] for value in (True, False)])
    names = [name for name in labels_of(frame) if cells.kind(name).name in ("number", "flag", "text")]
    probe, found = cells.take(some), []
    coded = {quoted(name) for name in names if name in categorical or _is_coded(probe, name)}
    terms = dict(_terms(probe, names, coded))
    for value in (True, False):
        bounds = list(_bounds(terms, coded, has[some] == value, math.log(len(rows))))
        found += [
            (sum(b.cost for b in cover), value, cover)
            for cover in _covers(bounds, int((has[some] != value).sum()))
        ]
    for cost, value, cover in sorted(found, key=lambda each: each[0])[:BEAM]:
        if information >= COMPRESSION * cost + SPARE:
            for text in _texts(cover, cells, has == value, value):
                if np.array_equal(Expression(text).holds(cells), has):
                    return text
    return None


def _is_coded(cells: Cells, name: str) -> bool:
    return (
        cells.kind(name).categorical or cells.kind(name).name != "number" or len(np.unique(cells[name])) < 3
    )


def _terms(cells: Cells, names: list[str], coded: set[str]) -> Iterator[tuple[str, np.ndarray]]:
    yield from ((quoted(name), cells[name]) for name in names)
    amounts = [quoted(name) for name in names if quoted(name) not in coded]
    if len(amounts) <= MOST_PAIRED:
        texts = [f"{a} / {b}" for a, b in permutations(amounts, 2)]
        texts += [f"{a} {sign} {b}" for a, b in combinations(amounts, 2) for sign in "-+*"]
        yield from ((text, Expression(text).numbers(cells)) for text in texts)


def _bounds(
    terms: dict[str, np.ndarray], coded: set[str], inside: np.ndarray, precision: float
) -> Iterator[_Bound]:
    naming = math.log(2 * sum(len(Expression(text).columns) == 1 for text in terms))
    for text, values in terms.items():
        ours, others = values[inside], values[~inside]
        if text in coded:
            outside = ~pd.Series(others, dtype=others.dtype).isin(pd.unique(ours)).to_numpy()
            listed = min(len(pd.unique(ours)), len(pd.unique(others[outside])))
            if 0 < listed <= MOST_LISTED:
                yield _Bound(text, 0, _bits(outside), naming + listed * math.log(len(pd.unique(values))))
        elif not np.isnan(ours).any():
            paired = len(Expression(text).columns) > 1
            cost = naming * (1 + paired) + paired + min(precision, math.log(len(np.unique(values[:200]))))
            yield _Bound(text, 1, _bits(~(others >= ours.min())), cost)
            yield _Bound(text, -1, _bits(~(others <= ours.max())), cost)


def _bits(marks: np.ndarray) -> int:
    return int.from_bytes(np.packbits(marks, bitorder="little").tobytes(), "little")


def _covers(bounds: list[_Bound], count: int) -> Iterator[list[_Bound]]:
    """Sets of bounds that shut out all `count` rows, by beam search."""
    beam: list[tuple[int, tuple[int, ...]]] = [((1 << count) - 1, ())]
    for _ in range(MOST_CONDITIONS):
        grown = {
            tuple(sorted((*chosen, at))): left & ~bound.shuts
            for left, chosen in beam
            for at, bound in enumerate(bounds)
            if left & bound.shuts
        }
        yield from ([bounds[at] for at in chosen] for chosen, left in grown.items() if not left)
        costs = {chosen: sum(bounds[at].cost for at in chosen) for chosen, left in grown.items() if left}
        ranked = sorted(costs, key=lambda chosen: grown[chosen].bit_count())
        cheapest = min(costs.values(), default=0)
        plain = [chosen for chosen in ranked if costs[chosen] < 1.5 * cheapest]
        beam = [(grown[chosen], chosen) for chosen in dict.fromkeys(ranked[:BEAM] + plain[:BEAM])]


def _texts(cover: list[_Bound], cells: Cells, inside: np.ndarray, value: bool) -> list[str]:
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


def _condition(bound: _Bound, cells: Cells, inside: np.ndarray, shut: np.ndarray) -> tuple[str, str, str]:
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
