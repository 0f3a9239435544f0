"""Judge a removal against the same edit in the wrong place, and against a blank input."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from whybox.core.candidates import Placed
from whybox.core.domain import Inputs
from whybox.engine.engine import UNANSWERED, Engine
from whybox.errors import WhyboxError
from whybox.maths.scores import unanswered
from whybox.results import Explanations
from whybox.results.edits import CONTROL, EDIT, EditBatch, Make

FAR_ENOUGH = 0.5  # a control that goes this share of the way shows that any such edit leads there


class Controlled(NamedTuple):
    """A line for each removal."""

    control: np.ndarray  # the answer when it is made in the wrong place
    discounted: np.ndarray  # why it does not count as a reason: "control", "blank" or "noise"; or else ""
    edits: list[EditBatch]


def placed(engine: Engine) -> Placed:
    if len(engine.concepts.sizes) and not engine.concepts.controlled.any():
        raise WhyboxError(
            "These concepts cannot be removed from an input, as parts of images and texts can. "
            "For a table, use reasons and recourse."
        )
    if engine.model is None:
        raise WhyboxError("These concepts are explained by calling the model. Pass it to wb.load.")
    return cast(Placed, engine.concepts)


def without(engine: Engine, row: np.ndarray, removed: np.ndarray) -> np.ndarray:
    """The answers on each input `row[i]`, less its concepts `removed[i]`."""
    return engine.measure(row, np.where(removed, 0, engine.query.codes[row]), np.zeros(len(row), bool))[0]


def control_answers(engine: Engine, row: np.ndarray, removed: np.ndarray) -> np.ndarray:
    """The answers on the controls of those removals."""
    return _asked(engine, row, removed, partial(_control_edit, engine))


def paired(engine: Engine, row: np.ndarray, concept: int, to: np.ndarray) -> tuple[EditBatch, EditBatch]:
    """The record of giving a concept the code `to[i]` in each input `row[i]`, and that of the controls.

    A concept without a control is paired with no change, of which a noisy model is asked again.
    """
    concepts, new = engine.concepts, engine.query.codes[row]
    new[:, concept] = to
    asked = np.where(np.arange(new.shape[1]) == concept, new, -1)
    read = np.full(len(row), concepts.literal[concept] and concepts.visible[concept])
    scores, shown = engine.measure(row, new, read)
    flips = EditBatch.single(engine.edited, EDIT, row, new, asked, scores)

    def control(row: np.ndarray, new: np.ndarray) -> Inputs:
        real, old = engine.query.inputs.take(row), engine.query.codes[row]
        return placed(engine).control_edit(real, old, new) if concepts.controlled[concept] else real

    scores = _asked(engine, row, new, control) if queries_a_pair(engine, concept) > 1 else engine.before[row]
    achieved = (~read | (shown == new)[:, concept]) & (shown[:, concept] != UNANSWERED) & ~unanswered(scores)
    return replace(flips, achieved=achieved), EditBatch.single(control, CONTROL, row, new, asked, scores)


def queries_a_pair(engine: Engine, concept: int) -> int:
    return 1 + bool(engine.concepts.controlled[concept] or (engine.model and engine.model.noise))


def alone(engine: Engine, row: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The answers on each input with all blanked but its concepts `kept[i]`."""
    return _asked(engine, row, kept, partial(left_alone, engine))


def left_alone(engine: Engine, row: np.ndarray, kept: np.ndarray) -> Inputs:
    return placed(engine).alone(engine.query.inputs.take(row), engine.query.codes[row], kept)


def _control_edit(engine: Engine, row: np.ndarray, removed: np.ndarray) -> Inputs:
    codes = engine.query.codes[row]
    return placed(engine).control_edit(engine.query.inputs.take(row), codes, codes * ~removed)


def recorded_alone(
    engine: Engine, kind: str, row: np.ndarray, kept: np.ndarray, scores: np.ndarray
) -> EditBatch:
    return EditBatch.single(partial(left_alone, engine), kind, row, kept, np.where(kept, 1, -1), scores)


def controlled(engine: Engine, row: np.ndarray, removed: np.ndarray, after: np.ndarray) -> Controlled:
    """Discount a removal if its control changes the class too, or if it merely leads to the blank's class.

    It merely leads there if it leaves the input nearly blank, or if its control goes half of the way. A model
    that samples is asked afresh, since the removal may have been picked for a lucky answer.
    """
    output, before, control = engine.output, engine.before[row], control_answers(engine, row, removed)
    old, new = output.group(before), output.group(after)
    discounted = np.where((new != old) & (output.group(control) != old), "control", "")
    discounted[(new != old) & unanswered(control)] = "noise"
    if engine.model and engine.model.noise and len(at := np.flatnonzero(new != old)):
        discounted[at[~engine.confirmed(row[at], engine.query.codes[row[at]] * ~removed[at])]] = "noise"
    gains = (output.chances(each) - output.chances(before) for each in (after, control))
    own, elsewhere = (each[np.arange(len(row)), new] for each in gains)
    emptied = _in_batches(engine, row, removed, placed(engine).emptied, np.zeros(0, bool))
    doubted = emptied | (elsewhere > FAR_ENOUGH * own)
    at = np.flatnonzero(doubted & (new != old) & (discounted == ""))
    nothing = np.zeros_like(removed[at])
    blank = alone(engine, row[at], nothing)
    discounted[at[(output.group(blank) == new[at]) & ~unanswered(blank)]] = "blank"
    made = EditBatch.single(
        partial(_control_edit, engine), CONTROL, row, removed, np.where(removed, 0, -1), control
    )
    return Controlled(control, discounted, [made, recorded_alone(engine, CONTROL, row[at], nothing, blank)])


def discounted_flips(engine: Engine, after: np.ndarray) -> tuple[np.ndarray | None, list[EditBatch]]:
    """Inputs × concepts, from the answers on single removals (None without controls); and the record."""
    if not engine.concepts.controlled.any() or engine.model is None:
        return None, []
    codes, group = engine.query.codes, engine.output.group
    row, concept = np.nonzero(
        (codes > 0) & engine.concepts.controlled & (group(after) != group(engine.before)[:, None])
    )
    found, removed = np.full(codes.shape, "", dtype="U7"), np.eye(codes.shape[1], dtype=bool)[concept]
    _, found[row, concept], edits = controlled(engine, row, removed, after[row, concept])
    return found, edits


def with_controls(engine: Engine, batch: Explanations) -> Explanations:
    """With each removal that changes an input's class held against its control, where it has one."""
    own, names = np.flatnonzero(engine.concepts.controlled), batch.concepts.columns
    if not len(own) or not engine.measurable(np.arange(len(names))):
        return batch
    removals = [[name for name, _ in batch.alternatives].index(name) for name in names[own]]  # to code 0
    singles = engine.before[:, None].repeat(len(names), axis=1)
    marks = np.full(batch.achieved.shape, "", dtype="U7")
    singles[:, own] = batch.on_edit[:, removals]
    found, edits = discounted_flips(replace(engine, watch=None), singles)
    marks[:, removals] = cast(np.ndarray, found)[:, own]
    return replace(batch, discounted=marks, single_edits=batch.single_edits.extended(edits))


def area(engine: Engine, row: np.ndarray, removed: np.ndarray) -> np.ndarray:
    """The share of each input that the removal covers."""
    return _in_batches(engine, row, removed, placed(engine).area, np.zeros(0))


def _asked(engine: Engine, row: np.ndarray, marked: np.ndarray, make: Make) -> np.ndarray:
    assert engine.model is not None
    parts = (slice(at, at + engine.at_once) for at in range(0, len(row), engine.at_once))
    return np.concatenate([engine.before[:0], *(engine.model.ask(make(row[at], marked[at])) for at in parts)])


def _in_batches(
    engine: Engine, row: np.ndarray, marked: np.ndarray, measure: Callable[..., np.ndarray], none: np.ndarray
) -> np.ndarray:
    query, steps = engine.query, range(0, len(row), engine.at_once)
    parts = ((row[at : at + engine.at_once], marked[at : at + engine.at_once]) for at in steps)
    return np.concatenate([none, *(measure(query.inputs.take(r), query.codes[r], m) for r, m in parts)])
