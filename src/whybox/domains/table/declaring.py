"""From what a user declares of a table to its concepts and constraints, before any row is held out."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd

from whybox.blackbox import BlackBox
from whybox.core.declared import Concept, Constraints
from whybox.domains.table.cells import Cells, labels_of, scattered
from whybox.domains.table.concepts import TableConcepts
from whybox.domains.table.constraints import FittedConstraints, fit_constraints
from whybox.domains.table.editing.editor import RowEditor
from whybox.domains.table.editing.moves import Move
from whybox.domains.table.editing.values import POOL
from whybox.domains.table.identifiers import unquoted
from whybox.domains.table.rules.examples import with_every_value
from whybox.domains.table.rules.groups import Response, Score, additive, fit_response, imitation
from whybox.domains.table.rules.induction import short_rule
from whybox.domains.table.rules.language import Expression
from whybox.domains.table.rules.levels import Levels
from whybox.errors import WhyboxError, absent, warn
from whybox.io.columns import find
from whybox.io.concepts import Vocabulary
from whybox.io.frames import has_names, like, to_pandas

MOST_ROWS = 100_000  # of a longer table, which show its constraints and lend their values


@dataclass(frozen=True)
class Table:
    """The whole table given to a fit. Nothing that is learned from it depends on the seed."""

    frame: pd.DataFrame
    constraints: FittedConstraints
    coded: Collection[str]  # columns of numbers that the model takes for categories, as `frame` does
    score: Score

    @classmethod
    def of(
        cls,
        X: Any,
        box: BlackBox | None,
        logged: np.ndarray | None = None,
        declared: Constraints | None = None,
        context: Iterable[Hashable] = (),
        shown: Iterable[Concept] = (),
    ) -> Self:
        """Without a `box`, trees that imitate the `logged` scores stand in for it.

        Rows are made up, after the real ones, for any value of the `shown` concepts that none of those has.
        """
        frame = to_pandas(X)
        coded = _coded_columns(frame, box, has_names(X)) if box else {}
        stand_in = cache(lambda: imitation(frame, additive(np.asarray(logged))))  # seldom needed

        def score(rows: pd.DataFrame) -> np.ndarray:
            return additive(box.predict_proba(like(rows.astype(coded), X))) if box else stand_in()(rows)

        frame = with_every_value(frame, shown).astype(dict.fromkeys(coded, "category"))
        constraints = replace(fit_constraints(_shortened(frame), declared), context=list(map(str, context)))
        return cls(frame, constraints, list(map(str, coded)), score)

    def named_concepts(
        self,
        vocabulary: Vocabulary,
        labels: np.ndarray,
        declared: Mapping[str, Concept],
        columns: Mapping[int, Hashable],
        induce: bool,
    ) -> TableConcepts:
        """Settle which concepts are rules or groups, and fill in their `labels`."""
        concepts, ruled, induced = {name: declared.get(name) for name in vocabulary.names}, [], []
        for k, (name, concept) in enumerate(concepts.items()):
            labelled, column = (labels[:, k] >= 0).any(), [str(columns[k])] if k in columns else []
            for each in (concept and concept.change) or ():
                if each not in labels_of(self.frame):
                    raise WhyboxError(f"In the concept {name!r}: {absent('column', each, self.frame)}")
            if concept and concept.words:
                continue
            if concept and not labelled:
                concepts[name] = self._outside_context(name, concept)
                ruled.append(name)
            elif induce and labelled and (not column or self.constraints.sources(column) != column):
                found = self._induced(labels[:, k], vocabulary.values[k], column, concept or Concept())
                concepts[name] = found or concept
                if found and found.rule:
                    ruled.append(name)
                    induced.append(k)
        table = replace(self.concepts(concepts, ruled), induced=induced)
        cells = Cells.of(self.frame, table.editor.kinds)
        for k, reader in table.editor.readers.items():
            labels[:, k] = reader.read(cells)[: len(labels)]
        return table

    def concepts(self, declared: Mapping[str, Concept | None], ruled: Collection[str]) -> TableConcepts:
        """With an editor for those that are `ruled`: a rule, or a group."""
        cells, readers, rare = Cells.of(self.frame), dict[str, Expression | Response](), list[int]()
        for name, concept in declared.items():
            if concept and name in ruled:
                try:
                    readers[name] = self._reader(name, concept, cells)
                except WhyboxError as error:
                    raise WhyboxError(f"In the concept {name!r}: {error}") from error
        rules = [each for each in readers.values() if isinstance(each, Expression)]
        for codes in (rule.read(cells) for rule in rules if len(self.frame) > MOST_ROWS):
            for code in np.flatnonzero(np.bincount(codes) < 0.01 * len(codes)):
                rare += np.flatnonzero(codes == code)[:POOL].tolist()
        read, named = {n for e in rules for n in e.columns}, [word for e in rules for _, word in e.words]
        frame = unquoted(_shortened(self.frame, rare), read, named, self.score)
        moved = {n: self._move(frame, readers[n], e.change) for n, e in declared.items() if e and n in ruled}
        moves = [moved.get(name) for name in declared]
        return TableConcepts(list(declared.values()), RowEditor.of(frame, moves, self.constraints))

    def _reader(self, name: str, concept: Concept, cells: Cells) -> Expression | Response:
        for column in concept.change or ():
            if cells.kind(column).name == "other":
                raise WhyboxError(f"Expected numbers, text or dates in {column!r}, which an edit moves.")
        if not concept.rules:
            if not concept.change:
                raise WhyboxError("Expected a rule, columns to change, or labels of the same name.")
            response = fit_response(_shortened(self.frame), concept.change, self.constraints, self.score)
            if response.flat:
                warn(f"The model does not respond to the columns of {name!r}. A row has it if they are high.")
            return response
        for text in concept.rules:
            _check_words(name, Expression(text), cells)
        rule = Levels.of(concept) if concept.levels else Expression(*concept.rules)
        if isinstance(rule, Levels) and not rule.holds(cells).all():
            raise rule.refusal(cells)
        if concept.change and set(self.constraints.reach(concept.change)).isdisjoint(rule.columns):
            raise WhyboxError(f"no change of {concept.change} can alter its rule. Add one of {rule.columns}.")
        return rule

    def _move(self, frame: pd.DataFrame, reader: Expression | Response, change: Sequence[str] | None) -> Move:
        """Donors are possible rows without gaps, unless a value has no others."""
        cells, columns = Cells.of(frame), change or reader.columns
        codes, reach = reader.read(cells), self.constraints.reach(columns)
        whole = self.constraints.kept(cells, None, reach)
        if not (isinstance(reader, Expression) and reader.tests_empty):
            whole &= cells.complete([*reach, *reader.columns])
        codes = np.where(whole | ~np.isin(codes, codes[whole]), codes, -1)
        return Move.of(frame, reader, columns, codes, reader.terms(cells)[0](cells), self.constraints)

    def _induced(
        self, labels: np.ndarray, values: list[Any], column: list[str], concept: Concept
    ) -> Concept | None:
        """A yes-or-no label as its rule. Another label gets its columns, if each of its values has a rule."""
        frame, texts = self.frame, []
        if reach := self.constraints.reach(column or concept.change or ()):
            frame = frame[[label for name, label in labels_of(frame).items() if name in reach]]
        for code in np.unique(labels[labels >= 0])[1:]:
            texts.append(short_rule(frame, np.where(labels < 0, -1, labels == code)))
            if texts[-1] is None:
                return None
        read = [name for text in texts if text for name in Expression(text).columns]
        change = self.constraints.free(concept.change or read)
        if set(self.constraints.reach(change)).isdisjoint(read):
            return None
        if values != [0, 1]:
            return replace(concept, change=change)
        is_default = change == self.constraints.sources(read)
        return replace(concept, rule=texts[0], change=None if is_default else change)

    def _outside_context(self, name: str, concept: Concept) -> Concept:
        named = concept.change or concept.columns
        free = self.constraints.free(named)
        if named and not free:
            raise WhyboxError(f"{name!r} lives only in {named}, and no edit moves the context. Choose one.")
        return concept if free == self.constraints.sources(named) else replace(concept, change=free)


def _shortened(frame: pd.DataFrame, also: Sequence[int] = ()) -> pd.DataFrame:
    """The table; or if it is long, always the same sample of it and the rows `also`."""
    if len(frame) <= MOST_ROWS:
        return frame
    return frame.iloc[np.union1d(scattered(len(frame), MOST_ROWS), np.array(also, dtype=int))]


def _coded_columns(frame: pd.DataFrame, box: BlackBox, by_name: bool) -> dict[Hashable, Any]:
    """Their dtypes, by their labels."""
    placed = {} if by_name else dict(zip(box.columns or [], frame.columns, strict=False))
    names = [name for name, kind in box.column_types.items() if isinstance(kind.dtype, pd.CategoricalDtype)]
    found = [placed.get(name, find(name, frame.columns)) for name in names]
    return {name: frame[name].dtype for name in found if name is not None and frame[name].dtype.kind in "iuf"}


def _check_words(name: str, rule: Expression, cells: Cells) -> None:
    """A misspelt category would otherwise make a rule that no row meets, without a word."""
    has = rule.holds(cells)
    for column, word in rule.words:
        if cells.kind(column).name == "text" and not (cells[column] == word).any():
            seen = pd.Series(cells[column]).dropna().unique()[:POOL]
            error = absent(f"value of {column!r} spelt", word, seen)
            if has.all() or not has.any():
                raise error
            warn(f"In the concept {name!r}: {error}")
