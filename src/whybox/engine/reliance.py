"""How far a concept moves the model's answer in the inputs that have it."""

from typing import NamedTuple

import numpy as np

from whybox.engine.engine import Answers, Engine
from whybox.outputs import Scale


class Reliance(NamedTuple):
    """A line for each input that lacks the concept's reference value, and whose edit to that did not miss."""

    rows: np.ndarray
    after: np.ndarray  # the scaled answer with the reference value
    on_edit: np.ndarray  # as in `Answers`


def reliance(engine: Engine, concept: int, reference: int, scale: Scale) -> Reliance:
    rows = np.flatnonzero(engine.query.codes[:, concept] != reference)
    answers = alone(engine, rows, concept, reference, scale)
    return Reliance(*(each[~answers.missed] for each in (rows, answers.after, answers.on_edit)))


def alone(engine: Engine, rows: np.ndarray, concept: int, code: int, scale: Scale) -> Answers:
    """The answers with one concept set and the others held; the surrogate's, if no edit can be asked."""
    do = engine.query.codes[rows]
    do[:, concept] = code
    return engine.answer(rows, do, engine.measurable(np.array([concept])), scale)
