"""Which columns of a table are the model's inputs, the concept labels, the scores and the ids."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype
from scipy.special import expit, softmax

from whybox.data.columns import find, matching
from whybox.data.table_options import TableOptions
from whybox.errors import WhyboxError

MOST_SPELLINGS = 50


class Rows(NamedTuple):
    X: Any
    known: dict[str, Any]  # the concepts= and scores= of an explainer's methods
    ids: pd.Series | None = None

    def take(self, positions: np.ndarray) -> "Rows":
        ids = None if self.ids is None else self.ids.iloc[positions]
        return Rows(self.X.iloc[positions], {n: each.iloc[positions] for n, each in self.known.items()}, ids)

    def named(self) -> "Rows":
        """Indexed by the ids. Labels and scores align by index, so repeated ids get their row's number."""
        if self.ids is None:
            return self
        ids = id_text(self.ids).fillna("")
        index = pd.Index(ids.mask(ids.duplicated(keep=False), ids + " #" + ids.index.astype(str)))
        return Rows(self.X.set_axis(index), {n: each.set_axis(index) for n, each in self.known.items()})


@dataclass(frozen=True)
class Roles:
    """A run keeps these, so that later files are read as the first one was."""

    features: list[Any] = field(default_factory=list)
    concepts: dict[str, str] = field(default_factory=dict)  # from a concept's name to its column
    id: str | None = None
    scores: list[str] = field(default_factory=list)
    classes: list[str] | None = None  # of the scores
    logits: bool = False
    words: dict[str, list[str]] = field(default_factory=dict)  # text columns, and their values if few
    required: tuple[str, ...] = ()  # named for this file, and not merely remembered

    def learned_from(self, X: pd.DataFrame) -> Self:
        values = {name: X[name].dropna().unique() for name in X if is_string_dtype(X[name].dropna())}
        words = {name: sorted(each) if len(each) <= MOST_SPELLINGS else [] for name, each in values.items()}
        return replace(self, words=words)

    def naming(self, id: str | None, scores: list[str]) -> Self:
        """With the columns that the user names for this file."""
        required = (*scores, id) if id else tuple(scores)
        return replace(self, id=id or self.id, scores=scores or self.scores, required=required)

    def renamed(self, mapping: dict[str, str]) -> Self:
        return replace(self, concepts={mapping.get(name, name): each for name, each in self.concepts.items()})

    def reading(self, options: TableOptions) -> TableOptions:
        coded = [name for name, spellings in self.words.items() if "NA" in spellings]
        text = (self.id, *coded) if self.id else tuple(coded)
        return replace(options, text=text, words=tuple(self.words), shares=tuple(self.scores))

    def within(self, columns: list[str]) -> Self:
        """Without the remembered id and scores that a later file does not have."""
        matching(self.required, columns)
        scored = all(find(name, columns) is not None for name in self.scores)
        named = self.id is not None and find(self.id, columns) is not None
        return replace(self, id=self.id if named else None, scores=self.scores if scored else [])

    def split(self, table: pd.DataFrame, labels: pd.DataFrame | None = None) -> Rows:
        """`labels` is a second table of concept labels, indexed by `by_id`."""
        ids = table[matching([self.id], table.columns)[0]] if self.id else None
        X = table[matching(self.features, table.columns)].set_axis(self.features, axis=1)
        for name, spellings in self.words.items():
            X[name] = _respelled(X[name], spellings)
        sources = [table]
        if labels is not None and ids is not None:
            sources.insert(0, labels.reindex(id_text(ids)).set_axis(table.index))
        found = {
            name: source[column]
            for source in reversed(sources)
            for name, wanted in self.concepts.items()
            if (column := find(wanted, source.columns)) is not None
        }
        known = (
            {"concepts": pd.DataFrame({n: found[n] for n in self.concepts if n in found})} if found else {}
        )
        return Rows(X, known | ({"scores": self._scores(table)} if self.scores else {}), ids)

    def _scores(self, table: pd.DataFrame) -> Any:
        scores = table[matching(self.scores, table.columns)].set_axis(self.scores, axis=1)
        numeric = all(dtype.kind in "iuf" for dtype in scores.dtypes)
        if len(self.scores) == 1 and not (numeric and (self.logits or self.classes)):
            return scores.iloc[:, 0]
        if not numeric:
            raise WhyboxError(f"Expected numbers in the score columns {self.scores}, got text.")
        values = scores.to_numpy(dtype=float)
        if len(self.scores) == 1:
            second = expit(values) if self.logits else values
            values = np.hstack([1 - second, second])
        elif self.logits:
            values = softmax(values, axis=1)
        names: list[Any] = self.classes or list[Any](self.scores if len(self.scores) > 1 else (0, 1))
        if len(names) != values.shape[1]:
            raise WhyboxError(f"--classes names {len(names)} classes, but the scores have {values.shape[1]}.")
        return pd.DataFrame(values, index=table.index, columns=names)

    def to_state(self) -> dict[str, Any]:
        return {name: each for name, each in asdict(self).items() if name != "required"}


def id_text(ids: pd.Series) -> pd.Series:
    """One spelling for an id that one file holds as a number and another as text."""
    return ids.astype(str).str.removesuffix(".0")


def by_id(labels: pd.DataFrame, id: str) -> pd.DataFrame:
    column = matching([id], labels.columns, "id column in the labels named")[0]
    labels = labels.drop_duplicates()
    if labels[column].isna().any():
        raise WhyboxError(f"Some rows of the labels have no {column!r}. Fill it in, or remove them.")
    ids = id_text(labels[column])
    if ids.duplicated().any():
        twice = ids[ids.duplicated()].iloc[0]
        raise WhyboxError(f"The labels have different rows for {column} {twice!r}. Keep one row for each id.")
    return labels.drop(columns=column).set_axis(pd.Index(ids))


def _respelled(column: pd.Series, spellings: list[str]) -> pd.Series:
    """Categories in the letter case that the fit saw."""
    folded = {each.casefold(): each for each in spellings} | {each: each for each in spellings}
    seen = column.dropna().unique() if spellings else []
    changes = {each: folded.get(each, folded.get(str(each).casefold(), each)) for each in seen}
    return column if all(old == new for old, new in changes.items()) else column.map(changes)
