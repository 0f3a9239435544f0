"""The fewest concepts whose removal changes an input's class, and the fewest that alone keep it."""

from collections.abc import Callable, Mapping
from itertools import combinations
from math import comb

import numpy as np

from whybox.core.domain import Piece
from whybox.engine import controls
from whybox.engine.describing import described, stated
from whybox.engine.engine import Engine
from whybox.engine.fit import Fit
from whybox.results import Decisive
from whybox.results.edits import CONTROL, EDIT, EditBatch

SPARE = 2  # as many sets of n concepts are tried as an input's n + SPARE strongest would make

Ask = Callable[[np.ndarray, np.ndarray], np.ndarray]


def decisive(
    fit: Fit,
    engine: Engine,
    descriptions: Mapping[str, str],
    most: int,
    sufficient: bool,
    singles: np.ndarray | None = None,
) -> Decisive:
    """`singles` holds the answers on single removals, inputs × concepts × classes, if they are known."""
    concepts = controls.placed(engine)
    codes, before, rows = engine.query.codes, engine.before, np.arange(len(engine.query))

    def remove(row: np.ndarray, gone: np.ndarray) -> np.ndarray:
        if singles is not None and (gone.sum(axis=1) == 1).all():
            return singles[row, gone.argmax(axis=1)]
        return controls.without(engine, row, gone)

    # The set is chosen before its control is seen, so that the control stays a fair comparison.
    removed, after = _fewest(engine, rows, remove, most, keeping=False)
    some, control, discounted = (
        np.flatnonzero(removed.any(axis=1)),
        before.copy(),
        np.full(len(rows), "", "U7"),
    )
    control[some], discounted[some], edits = controls.controlled(engine, some, removed[some], after[some])
    do, left = np.where(removed, 0, -1), codes * ~removed
    edits.insert(0, EditBatch.single(engine.edited, EDIT, rows, left, do, after).take(some))
    pieces, pieces_alone = described(engine, rows, do, after), list[list[Piece]]([] for _ in rows)
    blank, kept, alone = np.full_like(before, np.nan), np.zeros_like(removed), np.full_like(before, np.nan)
    if sufficient:
        blank = controls.alone(engine, rows, kept)
        open_ = np.flatnonzero(engine.output.group(blank) != engine.output.group(before))
        found = _fewest(engine, open_, lambda *each: controls.alone(engine, *each), most, keeping=True)
        kept[open_], alone[open_] = found
        edits.append(controls.recorded_alone(engine, CONTROL, rows, np.zeros_like(kept), blank))
        edits.append(
            controls.recorded_alone(engine, EDIT, rows, kept, alone).take(np.flatnonzero(kept.any(axis=1)))
        )
        pieces_alone = stated(engine, rows, lambda: controls.left_alone(engine, rows, kept), alone)
    return Decisive(
        classes=fit.output.classes,
        concepts=fit.vocabulary.decode(codes, engine.query.inputs.index),
        before=before,
        removed=removed,
        without=after,
        control=control,
        area=controls.area(engine, rows, removed),
        discounted=discounted,
        blank=blank,
        kept=kept,
        alone=alone,
        most=most,
        measured_on=engine.measured_on(True),
        descriptions=descriptions,
        quotes=concepts.quoted(engine.query.inputs, codes),
        noun=fit.domain.noun,
        output=engine.output,
        edits=fit.record_of(engine, edits),
        pieces=pieces,
        pieces_alone=pieces_alone,
    )


def _fewest(
    engine: Engine, rows: np.ndarray, ask: Ask, most: int, keeping: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's successful set of fewest concepts and least area, or else its strongest; and the answers."""
    output, codes, before = engine.output, engine.query.codes[rows], engine.before[rows]
    chosen, answers = np.zeros(codes.shape, bool), before.copy()
    pools, nearest = {at: np.flatnonzero(held) for at, held in enumerate(codes)}, np.full(len(rows), np.inf)
    largest = 1.0 if keeping else controls.placed(engine).largest_set
    for size in range(1, most + 1):
        sets = [
            (at, each) for at, pool in pools.items() for each in _sets(engine, rows[at], pool, size, largest)
        ]
        if not sets:
            break
        at, marked = np.array([at for at, _ in sets]), np.zeros((len(sets), codes.shape[1]), bool)
        marked[np.arange(len(sets))[:, None], [each for _, each in sets]] = True
        after = ask(rows[at], marked)
        success = (output.group(after) == output.group(before[at])) == keeping
        gap, cost = output.lead(before[at], after) * (-1 if keeping else 1), np.full(len(at), np.inf)
        cost[success] = controls.area(engine, rows[at[success]], marked[success])
        order = np.lexsort([gap, cost, at])
        for ranked in np.split(order, np.flatnonzero(np.diff(at[order])) + 1):
            best, own = ranked[0], at[ranked[0]]
            if success[best] or gap[best] < nearest[own]:
                chosen[own], answers[own], nearest[own] = marked[best], after[best], gap[best]
            if success[best]:
                del pools[own]
            elif size == 1:
                pools[own] = marked[ranked].argmax(axis=1)
    return chosen, answers


def _sets(engine: Engine, row: int, pool: np.ndarray, size: int, largest: float) -> list[np.ndarray]:
    """The sets to try on one input: of the earliest concepts in `pool`, and small enough."""
    if size == 1:
        return list(pool[:, None])
    ranks = sorted(combinations(range(min(len(pool), size + 2 * SPARE)), size), key=lambda each: each[::-1])
    sets = pool[np.array(ranks, int).reshape(-1, size)]
    if largest < 1:
        marked = np.eye(engine.query.codes.shape[1], dtype=bool)[sets].any(axis=1)
        sets = sets[controls.area(engine, np.full(len(sets), row), marked) <= largest]
    return list(sets[: comb(size + SPARE, size)])
