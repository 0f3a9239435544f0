"""State an edit so that whoever makes it gets the score that is printed beside it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from whybox.core.domain import Inputs, Piece
from whybox.engine.engine import Engine
from whybox.outputs.numbers import as_written

ROWS_AT_ONCE = 32  # when inputs are read in turn, the next ones are described together


def described(engine: Engine, row: np.ndarray, do: np.ndarray, scores: np.ndarray) -> list[list[Piece]]:
    """The pieces that each question's own edit changes. `scores` are the model's answers to those edits."""
    new = np.where(do >= 0, do, engine.query.codes[row])
    return stated(engine, row, lambda: engine.edited(row, new), scores)


def stated(
    engine: Engine, row: np.ndarray, edit: Callable[[], Inputs], scores: np.ndarray
) -> list[list[Piece]]:
    """The pieces that `edit()` changes in the inputs `row`, in the words of their dictionary."""
    dictionary = engine.query.inputs.dictionary
    return [[*map(dictionary.worded, own)] for own in replayable(engine, row, edit, scores)]


def replayable(
    engine: Engine, row: np.ndarray, edit: Callable[[], Inputs], scores: np.ndarray
) -> list[list[Piece]]:
    """The same pieces by their own names, with as many digits as it takes to get the same answer.

    A long number is rounded for the reader. The model is asked about the edit so rounded, and where that
    alters what is printed of its answer, the numbers become text with all their digits.
    """
    real, edit, output = engine.query.inputs.take(row), cache(edit), engine.output
    pieces = real.changes(edit) if len(row) else []
    rough = np.flatnonzero([any(_is_long(new) for _, _, new in own) for own in pieces])
    if not len(rough) or engine.model is None:
        return pieces

    def printed(answer: np.ndarray) -> tuple[list[str], list[object]]:
        return [*map(output.number, answer)], output.decide(answer.reshape(-1, len(output.names))).tolist()

    answers = engine.model.ask(edit().take(rough).rounded(real.take(rough)))
    for at, answer in zip(rough, answers, strict=True):
        if printed(answer) != printed(scores[at]):
            pieces[at] = [
                (name, old, _in_full(new) if _is_long(new) else new) for name, old, new in pieces[at]
            ]
    return pieces


def _is_long(cell: object) -> bool:
    return isinstance(cell, float) and np.isfinite(cell) and as_written(cell) != cell


def _in_full(number: object) -> str:
    return f"{number:,}".replace("-", "−", float(str(number)) < 0)


@dataclass
class Describer:
    """Called with an input's position, it describes that input's questions, by their place among its own."""

    engine: Engine
    row: np.ndarray  # in rising order
    do: np.ndarray
    scores: np.ndarray
    found: dict[int, list[list[Piece]]] = field(default_factory=dict)

    def __call__(self, position: int) -> list[list[Piece]]:
        if position not in self.found:
            rows = position + np.arange(1 + (ROWS_AT_ONCE if position - 1 in self.found else 1))
            ends = np.searchsorted(self.row, rows)
            at = slice(ends[0], ends[-1])
            pieces, ends = described(self.engine, self.row[at], self.do[at], self.scores[at]), ends - ends[0]
            self.found = {row: pieces[ends[turn] : ends[turn + 1]] for turn, row in enumerate(rows[:-1])}
        return self.found[position]
