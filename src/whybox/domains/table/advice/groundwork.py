"""What a fit keeps for advice. It comes from rows that no seed chose."""

from dataclasses import dataclass

import numpy as np

from whybox.domains.table.advice.levers import Levers
from whybox.engine.engine import Answers, Engine, single_changes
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
    """Edits that missed are left out. Where all to a value did, the surrogate answers in their place."""
    row, value, answers = direct_changes(engine, np.arange(len(engine.query)))
    changes, counts = answers.after - engine.before[row], ~answers.missed
    for each in np.unique(value[answers.missed]):
        lost, kept = (value == each) & ~counts, (value == each) & counts
        if kept.any():
            changes[lost] = changes[kept].mean(axis=0)
        else:
            guess = engine.answer(row[lost], answers.codes[lost], on_model=False)
            changes[lost] = guess.after - engine.before[row[lost]]
    scores = np.zeros((engine.concepts.sizes.sum(), changes.shape[1]))
    np.add.at(scores, value, changes / len(engine.query))
    return np.asarray(engine.before.mean(axis=0) + scores)
