"""Flip each concept of each input, and keep what the model was shown."""

from dataclasses import replace

import numpy as np

from whybox.core.candidates import Discovered, Removable
from whybox.core.domain import Inputs
from whybox.engine.controls import with_controls
from whybox.engine.decisive import MOST_REMOVED, decisive
from whybox.engine.engine import Engine, single_changes
from whybox.engine.fit import Fit
from whybox.engine.results import explanations
from whybox.maths.patterns import transition_shares
from whybox.results import Explanations

MOST_ADDED = 32  # with more parts or phrases than this, an explanation does not add each to every input


def with_pictures(engine: Engine, dtype: type) -> tuple[Engine, np.ndarray, np.ndarray]:
    """The inputs' pictures, and an engine that draws its single flips into the last: inputs × concepts."""

    def converted(pixels: np.ndarray) -> np.ndarray:
        return (pixels * 255).round().astype(dtype) if dtype is np.uint8 else pixels

    def watch(row: np.ndarray, new: np.ndarray, edited: Inputs) -> None:
        edits[row, (new != codes[row]).argmax(axis=1)] = converted(edited.pixels)

    codes, images = engine.query.codes, converted(engine.query.inputs.pixels)
    edits = np.zeros((*codes.shape, *images.shape[1:]), dtype)
    return replace(engine, watch=watch), images, edits


def flipped(engine: Engine) -> tuple[np.ndarray, np.ndarray]:
    """Inputs × concepts × classes: the answer once each concept is flipped; and if each edit shows it."""
    codes = engine.query.codes
    row, _, do = single_changes(codes, engine.concepts.sizes)
    answers = engine.answer(row, do, engine.model is not None)
    return answers.after.reshape(*codes.shape, engine.before.shape[1]), answers.achieved.reshape(codes.shape)


def explained(fit: Fit, engine: Engine, immutable: list[int]) -> Explanations:
    """Every flip, with each removal held against its control. Of many concepts, only the removals."""
    count, removable = len(fit.flows), isinstance(fit.concepts, Removable)
    asked = np.tile([True, False], count) if removable and count > MOST_ADDED else None
    batch = with_controls(engine, explanations(fit, engine, immutable, asked))
    if not count or not removable:
        return batch
    singles = batch.after[:, [value == 0 for _, value in batch.alternatives]]
    sets = decisive(fit, replace(engine, watch=None), MOST_REMOVED, False, singles)
    # A single removal that changes the class is in the record already.
    edits = [each.take((each.asked == 0).sum(axis=1) > 1) for each in sets.edits.batches]
    return replace(batch, decisive=sets, single_edits=batch.single_edits.extended(edits))


def decoded(engine: Engine, found: Discovered) -> tuple[np.ndarray, np.ndarray] | None:
    """A generator's drawings of the inputs, as they are and with each concept flipped; and their answers.

    Both are inputs × (1 + concepts) × …. Concepts without a generator give None.
    """
    inputs, pixels, answers = engine.query.inputs, [], []
    if engine.model is None or not found.descriptions:
        return None
    for start in range(0, len(inputs), engine.at_once):
        some = inputs.take(np.arange(start, min(start + engine.at_once, len(inputs))))
        drawn = [d for k in (None, *range(len(found.sizes))) if (d := found.decode(some, k)) is not None]
        if not drawn:
            return None
        pixels.append(np.stack([each.pixels for each in drawn], axis=1))
        answers.append(np.stack([engine.model.ask(each) for each in drawn], axis=1))
    return np.concatenate(pixels), np.concatenate(answers)


def transitions(engine: Engine, answers: np.ndarray | None = None) -> np.ndarray:
    """Concepts × values × classes × classes: which becomes which, by `decoded` answers or on real edits."""
    codes, sizes, decide = engine.query.codes, engine.concepts.sizes, engine.output.group
    row, _, do = single_changes(codes, sizes)
    before = engine.before if answers is None else answers[:, 0]
    after = engine.answer(row, do, engine.model is not None).after if answers is None else answers[:, 1:]
    return transition_shares(codes, decide(before), decide(after), len(engine.output.groups), sizes)
