"""Recourse: search for each row's plan, have the model confirm it, and list every cell that it changes."""

from collections.abc import Sequence
from textwrap import shorten

import numpy as np
import pandas as pd

from whybox.core.declared import Concept
from whybox.domains.table import Rows
from whybox.domains.table.advice.actions import ActionSet
from whybox.domains.table.advice.search import PlanSearch
from whybox.domains.table.cells import labels_of
from whybox.domains.table.editing.editor import RowEditor
from whybox.domains.table.rules.language import Expression
from whybox.engine.describing import replayable
from whybox.engine.engine import Engine
from whybox.engine.fit import Fit
from whybox.errors import WhyboxError
from whybox.results.edits import EDIT, EditBatch, Edits
from whybox.results.recourse import Recourse


def recourse(editor: RowEditor, fit: Fit, engine: Engine, to: object, immutable: list[int]) -> Recourse:
    if engine.model is None:
        raise WhyboxError("Only the model can confirm recourse, and logged scores cannot. Give the model.")
    if editor.actionable is None:
        raise WhyboxError("This run is from a release that could give it no recourse. Fit it again.")
    # A learned edge may point the wrong way, and advice must not promise a person what would follow along it.
    actions = ActionSet(engine, editor, immutable, engine.output.position(to), fit.graph_is_given)
    count, vocabulary = len(engine.query), fit.vocabulary
    if not actions.blocks:
        columns = [
            name for name in actions.cells.labels if name not in actions.constraints.derived | actions.fixed
        ]
        raise WhyboxError(
            "Advice moves only the columns that you free, and none is free that it can move. The table has "
            f"{shorten(', '.join(columns), 600, placeholder=' …')}. List those that a "
            "person can change, and fit again: constraints=wb.Constraints(may_change=[...], only_up=[...], "
            "only_down=[...]), or the same keys under [constraints] in the TOML file."
        )
    best, robust = PlanSearch(actions).run(np.flatnonzero(~engine.output.holds(engine.before, actions.goal)))
    plans, steady = np.full((count, len(actions.blocks)), -1, dtype=np.int16), np.zeros(count, dtype=bool)
    after = engine.before.copy()
    if len(best.owner):
        scores = engine.model.ask(actions.carried_out(*best)[0])
        confirmed = engine.output.holds(scores, actions.goal)
        rows = best.owner[confirmed]
        plans[rows], after[rows], steady[rows] = best.options[confirmed], scores[confirmed], robust[confirmed]
    edited = actions.carried_out(np.arange(count), plans)[0]
    changes = _changes(actions, edited, plans, vocabulary.names, fit.declared)
    advised = np.flatnonzero((plans >= 0).any(axis=1))
    pieces = replayable(engine, advised, lambda: edited.take(advised), after[advised])
    written = {(row, name): new for row, own in zip(advised, pieces, strict=True) for name, _, new in own}
    cells = [written.get((each.row, each.column), each.new) for each in changes.itertuples()]
    changes["written"] = pd.Series(cells, dtype=object)
    shown = engine.concepts.read(edited.take(advised)) if len(advised) else actions.read[:0]
    asked = np.where(shown != actions.read[advised], shown, -1)
    made = EditBatch.single(lambda row, _: edited.take(row), EDIT, advised, shown, asked, after[advised])
    return Recourse(
        index=actions.rows.index,
        output=engine.output,
        to=to,
        before=engine.before,
        after=after,
        found=engine.output.holds(after, actions.goal),
        steady=steady,
        inputs=edited.for_user(),
        changes=changes,
        edits=Edits(actions.rows, vocabulary, after.shape[1], [made]),
    )


def _changes(
    actions: ActionSet, edited: Rows, plans: np.ndarray, names: list[str], declared: Sequence[Concept | None]
) -> pd.DataFrame:
    """A line for each changed cell, those that the advice asks for first. `row` is a position."""
    read = [Expression(each.rule).columns if each and each.rule else [] for each in declared]
    turned = actions.engine.concepts.read(edited) != actions.read if len(plans) else actions.read > 0
    new, lines = edited.cells(actions.cells), list[tuple[object, ...]]()
    for name, label in labels_of(edited.frame).items():
        at = np.flatnonzero(new.differs(actions.cells, {name}.intersection(edited.patched)))
        # Of the concepts that live in the column or read it, one whose value turns comes first.
        lives = np.array([name in home for home in actions.homes])
        reads = np.array([name in actions.constraints.sources(each) for each in read])
        claims = (lives | reads) * (1 + lives + 2 * turned[at])
        concepts = [names[each.argmax()] if each.any() else None for each in claims]
        own = [name in actions.free and name in each.columns for each in actions.blocks]
        follows = (plans[at][:, own] >= 0).sum(axis=1) == 0
        cells = (rows.frame[label].iloc[at].tolist() for rows in (actions.rows, edited))
        lines += zip(at.tolist(), follows.tolist(), concepts, [label] * len(at), *cells, strict=True)
    frame = pd.DataFrame(lines, columns=["row", "follows", "concept", "column", "old", "new"], dtype=object)
    frame = frame.astype({"row": np.int64, "follows": bool})
    return frame.sort_values(["row", "follows"], kind="stable", ignore_index=True)
