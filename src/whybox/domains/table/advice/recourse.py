"""Recourse: search for each row's plan, have the model confirm it, and list every cell that it changes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from whybox.core.declared import Concept
from whybox.domains.table import Rows
from whybox.domains.table.advice.search import Search
from whybox.domains.table.advice.trial import Trial
from whybox.domains.table.cells import labels_of
from whybox.domains.table.rules.language import Expression
from whybox.engine.describing import stated
from whybox.io.concepts import Vocabulary
from whybox.results.edits import EDIT, EditBatch, Edits
from whybox.results.recourse import Recourse


def recourse(
    trial: Trial, to: object, vocabulary: Vocabulary, declared: Sequence[Concept | None]
) -> Recourse:
    """`declared` has an entry for each concept."""
    engine, count = trial.engine, len(trial.rows)
    assert engine.model is not None
    already = engine.output.holds(engine.before, trial.goal)
    best, robust = Search(trial).run(np.flatnonzero(~already))
    plans, steady = np.full((count, len(trial.levers)), -1, dtype=np.int16), np.zeros(count, dtype=bool)
    after = engine.before.copy()
    if len(best.owner):
        scores = engine.model.ask(trial.carried_out(*best)[0])
        confirmed = engine.output.holds(scores, trial.goal)
        rows = best.owner[confirmed]
        plans[rows], after[rows], steady[rows] = best.options[confirmed], scores[confirmed], robust[confirmed]
    edited = trial.carried_out(np.arange(count), plans)[0]
    changes = _changes(trial, edited, plans, vocabulary.names, declared)
    advised = np.flatnonzero((plans >= 0).any(axis=1))
    pieces = stated(engine, advised, lambda: edited.take(advised), after[advised])
    written = {(row, name): new for row, own in zip(advised, pieces, strict=True) for name, _, new in own}
    changes["written"] = pd.Series(
        [written.get((e.row, e.column), e.new) for e in changes.itertuples()], dtype=object
    )
    shown = engine.concepts.read(edited.take(advised)) if len(advised) else trial.read[:0]
    asked = np.where(shown != trial.read[advised], shown, -1)
    made = EditBatch.single(lambda row, _: edited.take(row), EDIT, advised, shown, asked, after[advised])
    return Recourse(
        index=trial.rows.index,
        output=engine.output,
        to=to,
        before=engine.before,
        after=after,
        found=engine.output.holds(after, trial.goal),
        steady=steady,
        inputs=edited.for_user(),
        changes=changes,
        edits=Edits(trial.rows, vocabulary, after.shape[1], [made]),
    )


def _changes(
    trial: Trial, edited: Rows, plans: np.ndarray, names: list[str], declared: Sequence[Concept | None]
) -> pd.DataFrame:
    """A line for each changed cell, those that the advice asks for first. `row` is a position."""
    lever_of = {
        name: number
        for number, each in enumerate(trial.levers)
        for name in trial.free.intersection(each.columns)
    }
    read = [Expression(each.rule).columns if each and each.rule else [] for each in declared]
    turned = trial.engine.concepts.read(edited) != trial.read if len(plans) else trial.read > 0
    new, lines = edited.cells(trial.cells), list[tuple[object, ...]]()
    for name, label in labels_of(edited.frame).items():
        at = np.flatnonzero(new.differs(trial.cells, {name}.intersection(edited.patched)))
        # Of the concepts that live in the column or read it, one whose value turns comes first.
        lives = np.array([name in home for home in trial.homes])
        reads = np.array([name in trial.constraints.sources(each) for each in read])
        claims = (lives | reads) * (1 + lives + 2 * turned[at])
        concepts = [names[each.argmax()] if each.any() else None for each in claims]
        follows = plans[at, lever_of[name]] < 0 if name in lever_of else np.ones(len(at), dtype=bool)
        cells = (rows.frame[label].iloc[at].tolist() for rows in (trial.rows, edited))
        lines += zip(at.tolist(), follows.tolist(), concepts, [label] * len(at), *cells, strict=True)
    frame = pd.DataFrame(lines, columns=["row", "follows", "concept", "column", "old", "new"], dtype=object)
    frame = frame.astype({"row": np.int64, "follows": bool})
    return frame.sort_values(["row", "follows"], kind="stable", ignore_index=True)
