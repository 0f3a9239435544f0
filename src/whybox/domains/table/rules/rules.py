"""Rules and groups as the concepts of a table."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from whybox.blackbox import BlackBox
from whybox.core.concepts import Concepts
from whybox.core.declared import Concept
from whybox.domains.table import Rows
from whybox.domains.table.cells import Cells, labels_of, scattered
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.editing import RuleEditor, fit_editor
from whybox.domains.table.editing.moves import Condition
from whybox.domains.table.identifiers import unquoted
from whybox.domains.table.rules.groups import Score, fit_response
from whybox.domains.table.rules.language import Expression
from whybox.errors import WhyboxError, absent, warn
from whybox.io.columns import find
from whybox.tags import stored

MOST_ROWS = 100_000  # of a longer table, which show its constraints and lend their values


@stored("rules")
@dataclass(frozen=True)
class Rules(Concepts[Rows]):
    """Yes-or-no concepts that are read exactly, and edited in their own columns within the constraints."""

    declared: list[Concept]
    editor: RuleEditor

    @property
    def constraints(self) -> FittedConstraints:
        return self.editor.constraints

    @property
    def sizes(self) -> np.ndarray:
        return np.full(len(self.declared), 2)

    @property
    def literal(self) -> np.ndarray:
        return np.ones(len(self.declared), dtype=bool)

    def read(self, inputs: Rows) -> np.ndarray:
        return self.editor.read(inputs.cells(self.editor.kinds))

    def edit(self, inputs: Rows, current: np.ndarray, wanted: np.ndarray) -> Rows:
        cells = inputs.cells(self.editor.kinds)
        changed = self.editor.changes(cells, wanted, wanted != current)
        return inputs.rewritten(cells.put(changed), changed) if changed else inputs

    def locate(self, inputs: Rows, codes: np.ndarray, concept: int) -> list[Hashable]:
        return Columns(inputs, self.constraints, self.editor.moves[concept].columns)

    def outcome(self, edited: Rows, wanted: np.ndarray) -> np.ndarray:
        return self.read(edited)

    def keep(self, order: Sequence[int]) -> Self:
        """These concepts only, in this order."""
        editor = replace(self.editor, moves=[self.editor.moves[at] for at in order])
        return replace(self, declared=[self.declared[at] for at in order], editor=editor)


class Columns(list[Hashable]):
    """All that an edit of `names` may change, by the table's own labels and in its order."""

    def __init__(self, inputs: Rows, constraints: FittedConstraints, names: Collection[str]) -> None:
        labels, moved = labels_of(inputs.original.frame), constraints.pushed(names)
        super().__init__(label for name, label in labels.items() if name in moved)
        self.own = [
            labels[name] for name in constraints.reach(names)
        ]  # without those that an ordering pushes


def own_columns(place: list[Hashable]) -> list[Hashable]:
    return place.own if isinstance(place, Columns) else place


def shortened(frame: pd.DataFrame, also: Sequence[int] = ()) -> pd.DataFrame:
    """The table; or if it is long, always the same sample of it and the rows `also`."""
    if len(frame) <= MOST_ROWS:
        return frame
    return frame.iloc[np.union1d(scattered(len(frame), MOST_ROWS), np.array(also, dtype=int))]


def coded_columns(frame: pd.DataFrame, box: BlackBox, by_name: bool) -> list[str]:
    """Those whose numbers the model takes for categories."""
    placed = {} if by_name else dict(zip(box.columns or [], frame.columns, strict=False))
    names = [name for name, kind in box.column_types.items() if isinstance(kind.dtype, pd.CategoricalDtype)]
    found = [placed.get(name, find(name, frame.columns)) for name in names]
    return [str(name) for name in found if name is not None and frame[name].dtype.kind in "iuf"]


def fit_rules(
    frame: pd.DataFrame,
    concepts: Mapping[str, Concept],
    constraints: FittedConstraints,
    score: Score | None = None,
    categorical: Collection[str] = (),
) -> Rules:
    """From the whole table, with nothing drawn at random. Only a group needs the model's `score`."""
    cells, conditions, rare = Cells.of(frame), dict[str, Condition](), []
    for name, concept in concepts.items():
        try:
            for column in concept.change or ():
                if cells.kind(column).name == "other":
                    raise WhyboxError(f"Expected numbers, text or dates in {column!r}, which an edit moves.")
            if concept.rule is None:
                conditions[name] = _group(name, shortened(frame), concept, constraints, score)
                continue
            conditions[name] = rule = Expression(concept.rule)
            has = rule.holds(cells)
            _check_words(name, rule, cells, has)
            rare += [
                row for value in (has, ~has) if value.mean() < 0.01 for row in np.flatnonzero(value)[:500]
            ]
        except WhyboxError as error:
            raise WhyboxError(f"In the concept {name!r}: {error}") from error
    change = {name: concept.change for name, concept in concepts.items()}
    rules = [each for each in conditions.values() if isinstance(each, Expression)]
    read, named = (
        {n for rule in rules for n in rule.columns},
        [word for rule in rules for _, word in rule.words],
    )
    editor = fit_editor(
        unquoted(shortened(frame, rare), read, named, score), conditions, constraints, change, categorical
    )
    return Rules(list(concepts.values()), editor)


def _group(
    name: str, frame: pd.DataFrame, concept: Concept, constraints: FittedConstraints, score: Score | None
) -> Condition:
    if not concept.change or score is None:
        raise WhyboxError("Expected a rule, columns to change, or labels of the same name.")
    response = fit_response(frame, concept.change, constraints, score)
    if response.flat:
        warn(f"The model does not respond to the columns of {name!r}. A row has it if they are high.")
    return response


def _check_words(name: str, rule: Expression, cells: Cells, has: np.ndarray) -> None:
    """A misspelt category would otherwise make a rule that no row meets, without a word."""
    for column, word in rule.words:
        if cells.kind(column).name == "text" and not (cells[column] == word).any():
            error = absent(
                f"value of {column!r} spelt", word, pd.Series(cells[column]).dropna().unique()[:200]
            )
            if has.all() or not has.any():
                raise error
            warn(f"In the concept {name!r}: {error}")
