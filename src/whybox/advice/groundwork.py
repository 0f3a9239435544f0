"""What a fit keeps for advice. It comes from rows that no seed chose."""

from dataclasses import dataclass

import numpy as np

from whybox.advice.levers import Levers
from whybox.asking.engine import Answers, Engine, single_changes
from whybox.tags import stored


@stored("advice-groundwork")
@dataclass(frozen=True)
class Groundwork:
    typical: np.ndarray  # each value of each concept × scores: the mean when every input is given that value
    levers: Levers | None  # None unless the inputs are a table
    context: list[str]


def direct_changes(engine: Engine, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, Answers]:
    """Set each value that these rows lack, with the rest held: the row, the value's number, the answer."""
    codes = engine.query.codes[rows]
    row, value, do = single_changes(codes, engine.concepts.sizes)
    return rows[row], value, engine.answer(rows[row], np.where(do >= 0, do, codes[row]), on_model(engine))


def on_model(engine: Engine) -> bool:
    return engine.measurable(np.arange(len(engine.concepts.sizes)))


def typical_scores(engine: Engine) -> np.ndarray:
    row, value, answers = direct_changes(engine, np.arange(len(engine.query)))
    scores = np.repeat(engine.before[:, None], engine.concepts.sizes.sum(), axis=1)
    scores[row, value] = answers.after
    return np.asarray(scores.mean(axis=0))
