"""Recourse: search for each row's plan, have the model confirm it, and list every cell that it changes."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import shorten

import numpy as np
import pandas as pd

from whybox.core.declared import Concept
from whybox.domains.table import Rows
from whybox.domains.table.advice.actions import ActionSet
from whybox.domains.table.advice.plans import joined
from whybox.domains.table.advice.search import PlanSearch
from whybox.domains.table.cells import labels_of
from whybox.domains.table.editing.editor import RowEditor
from whybox.engine.describing import replayable
from whybox.engine.engine import Engine
from whybox.engine.fit import Fit
from whybox.errors import WhyboxError
from whybox.outputs.numbers import amount
from whybox.results.edits import EDIT, EditBatch, Edits
from whybox.results.recourse import MOST_OPTIONS, Recourse
from whybox.results.sentences import column

MARGIN = 0.05  # past the threshold, as a share of the median margin of those who get the wanted decision


def recourse(
    editor: RowEditor, fit: Fit, engine: Engine, to: object, immutable: list[int], options: int
) -> Recourse:
    if engine.model is None:
        raise WhyboxError("Only the model can confirm recourse, and logged scores cannot. Give the model.")
    if editor.actionable is None:
        raise WhyboxError("This run is from a release that could give it no recourse. Fit it again.")
    # A learned edge may point the wrong way, and advice must not promise a person what would follow along it.
    actions = ActionSet(engine, editor, immutable, engine.output.position(to), fit.graph_is_given)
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
    margin = 0.0
    if (baseline := fit.baseline) and not engine.model.is_another:
        margin = MARGIN * baseline.margins[actions.goal] * (baseline.threshold == engine.output.threshold)
        actions = replace(actions, unread=baseline.unread)
    first, *further = (_advice(actions, fit, to, *each) for each in _options(actions, margin, options))
    edits = first.edits.extended([batch for each in further for batch in each.edits.batches])
    return replace(first, further=further, edits=edits)


def _options(
    lenient: ActionSet, margin: float, count: int
) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Each option's plans, whether they are steady, and their costs: a line for every row.

    An option does without the dearest step of each earlier one, and is at most two steps longer.
    """
    engine, search = lenient.engine, PlanSearch(actions := replace(lenient, margin=margin))
    rows, size = np.flatnonzero(~engine.output.holds(engine.before, actions.goal)), len(engine.query)
    # The search stops at the fewest steps, and a dear column may be worth a second step to avoid.
    is_priced = len(set(search.weights)) > 1
    plans = np.full((MOST_OPTIONS if is_priced else count, size, len(actions.blocks)), -1, dtype=np.int16)
    steady, costs = np.zeros(plans.shape[:2], bool), np.zeros(plans.shape[:2])
    for number, own in enumerate(plans):
        best, firm = search.run(rows)
        if not number and len(left := np.setdiff1d(np.flatnonzero(actions.hopeful), best.owner)):
            more, also = PlanSearch(lenient).run(left)  # any advice is better than none
            best, firm = joined([best, more]), np.append(firm, also)
        rows, sizes = best.owner, search.sizes(best)
        own[rows], steady[number, rows], costs[number, rows] = best.options, firm, sizes.sum(axis=1)
        search.barred[rows, sizes.argmax(axis=1)] = True
        search.most[rows] = (plans[0, rows] >= 0).sum(axis=1) + 2
    steps = (plans >= 0).sum(axis=2)
    burden = np.where(steps, (costs + 100 * (steps + ~steady)) * is_priced, np.inf)  # a step is a whole range
    order = np.argsort(burden, axis=0, kind="stable")[:count]
    return [(plans[at, range(size)], steady[at, range(size)], costs[at, range(size)]) for at in order]


def _advice(
    actions: ActionSet, fit: Fit, to: object, plans: np.ndarray, steady: np.ndarray, cost: np.ndarray
) -> Recourse:
    """One option, without the plans that the model does not confirm."""
    engine, vocabulary, after = actions.engine, fit.vocabulary, actions.engine.before.copy()
    if len(rows := np.flatnonzero((plans >= 0).any(axis=1))) and engine.model:
        after[rows] = engine.model.ask(actions.carried_out(rows, plans[rows])[0])
    found = engine.output.holds(after, actions.goal) & np.isfinite(after).all(axis=1)
    plans[~found], after[~found] = -1, engine.before[~found]
    edited, advised = actions.carried_out(np.arange(len(plans)), plans)[0], rows[found[rows]]
    changes = _changes(actions, edited, plans, vocabulary.names, fit.declared)
    pieces = replayable(engine, advised, lambda: edited.take(advised), after[advised])
    written = {(row, name): new for row, own in zip(advised, pieces, strict=True) for name, _, new in own}
    told = ((e.column, e.old, written.get((e.row, e.column), e.new)) for e in changes.itertuples())
    worded = map(actions.constraints.dictionary.worded, told)
    changes["words"] = [f"{column(name)} {amount(new)} (not {amount(old)})" for name, old, new in worded]
    shown = engine.concepts.read(edited.take(advised)) if len(advised) else actions.read[:0]
    asked = np.where(shown != actions.read[advised], shown, -1)
    made = EditBatch.single(lambda row, _: edited.take(row), EDIT, advised, shown, asked, after[advised])
    return Recourse(
        index=actions.rows.index,
        output=engine.output,
        to=to,
        before=engine.before,
        after=after,
        found=found,
        steady=steady & found,
        cost=np.where(found, cost.round(1), np.nan),
        inputs=edited.for_user(),
        changes=changes,
        edits=Edits(actions.rows, vocabulary, after.shape[1], [made]),
    )


def _changes(
    actions: ActionSet, edited: Rows, plans: np.ndarray, names: list[str], declared: Sequence[Concept | None]
) -> pd.DataFrame:
    """A line for each changed cell, those that the advice asks for first. `row` is a position."""
    read = [each.columns if each else [] for each in declared]
    turned = actions.engine.concepts.read(edited) != actions.read if len(plans) else actions.read > 0
    new, lines = edited.cells(actions.cells), list[tuple[object, ...]]()
    for name, label in (each for each in labels_of(edited.frame).items() if each[0] in edited.patched):
        at = np.flatnonzero(new.differs(actions.cells, [name]))
        # Of the concepts that live in the column or read it, one whose value turns comes first.
        lives = np.array([name in home for home in actions.homes])
        reads = np.array([name in actions.constraints.sources(each) for each in read])
        claims = (lives | reads) * (1 + lives + 2 * turned[at])
        concepts = [names[each.argmax()] if each.any() else None for each in claims]
        own = [name in actions.free and name in each.columns for each in actions.blocks]
        follows = (plans[at][:, own] >= 0).sum(axis=1) == 0
        if any(own) and name not in actions.trailing and not actions.follows_graph:
            follows[:] = False  # it had to give way to another step, and nobody else will do that
        cells = (rows.frame[label].iloc[at].tolist() for rows in (actions.rows, edited))
        lines += zip(at.tolist(), follows.tolist(), concepts, [label] * len(at), *cells, strict=True)
    frame = pd.DataFrame(lines, columns=["row", "follows", "concept", "column", "old", "new"], dtype=object)
    frame = frame.astype({"row": np.int64, "follows": bool})[
        ["row", "concept", "column", "old", "new", "follows"]
    ]
    return frame.sort_values(["row", "follows"], kind="stable", ignore_index=True)
