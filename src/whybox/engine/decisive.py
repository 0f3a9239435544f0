"""The fewest concepts whose removal changes an input's class, and the fewest that alone keep it."""

from collections.abc import Callable

import numpy as np

from whybox.core.domain import Piece
from whybox.engine import controls
from whybox.engine.describing import described, stated
from whybox.engine.engine import Engine
from whybox.engine.fit import Fit
from whybox.engine.search import Judged, smallest_sets
from whybox.results import Decisive
from whybox.results.edits import CONTROL, EDIT, EditBatch

MOST_REMOVED = 3  # together, unless the user asks for more
Ask = Callable[[np.ndarray, np.ndarray], np.ndarray]


def decisive(
    fit: Fit,
    engine: Engine,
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
    removed, after = _fewest(engine, rows, remove, most)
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
        found = _fewest(engine, open_, lambda *each: controls.alone(engine, *each), most, blank[open_])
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
        descriptions=fit.unnamed,
        quotes=concepts.quoted(engine.query.inputs, codes),
        noun=fit.domain.noun,
        output=engine.output,
        edits=fit.edits_of(engine, edits),
        pieces=pieces,
        pieces_alone=pieces_alone,
    )


def _fewest(
    engine: Engine, rows: np.ndarray, ask: Ask, most: int, blank: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's successful set of fewest concepts and least area, or else its strongest; and the answers.

    Given the answers on `blank` inputs, the set is to keep the class, and otherwise to change it.
    """
    output, before, keeping = engine.output, engine.before[rows], blank is not None
    held = (engine.query.codes[rows] > 0) & engine.concepts.controlled
    largest, areas = 1.0 if keeping else controls.placed(engine).largest_set, np.zeros(held.shape)
    if largest < 1:
        at, concept = np.nonzero(held)
        areas[held] = controls.area(engine, rows[at], np.eye(held.shape[1], dtype=bool)[concept])

    def judge(at: np.ndarray, marked: np.ndarray) -> Judged:
        after, cost = ask(rows[at], marked), np.full(len(at), np.inf)
        success = (output.group(after) == output.group(before[at])) == keeping
        cost[success] = controls.area(engine, rows[at[success]], marked[success])
        return Judged(after, output.lead(before[at], after) * (-1 if keeping else 1), cost)

    def is_small(at: np.ndarray, marked: np.ndarray) -> np.ndarray:
        return (areas[at] * marked).sum(axis=1) <= largest

    start = output.lead(before, before) if blank is None else -output.lead(before, blank)
    chosen, best = smallest_sets(held, before, start, judge, most, is_small)
    return chosen, best.scores
