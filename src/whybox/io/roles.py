"""Which columns of a table are the model's inputs, the concept labels, the scores and the ids."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype
from scipy.special import expit, softmax

from whybox.errors import WhyboxError
from whybox.io.column_types import ColumnType
from whybox.io.columns import Names, find, matching, rejoined
from whybox.io.frames import take
from whybox.io.tables.cells import MISSING

MOST_SPELLINGS = 50


class Rows(NamedTuple):
    X: Any
    known: dict[str, Any]  # keyword arguments with a value for each row, such as concepts= and scores=
    ids: pd.Series | None = None
    folders: np.ndarray | None = None  # in which the inputs' files lie

    def take(self, positions: np.ndarray | slice) -> "Rows":
        ids, folders = (None if each is None else take(each, positions) for each in (self.ids, self.folders))
        return Rows(take(self.X, positions), take(self.known, positions), ids, folders)

    @classmethod
    def joined(cls, parts: list["Rows"]) -> "Rows":
        ids = None if parts[0].ids is None else pd.concat(part.ids for part in parts)
        known = {name: pd.concat(part.known[name] for part in parts) for name in parts[0].known}
        return cls(pd.concat(part.X for part in parts), known, ids)

    def named(self) -> "Rows":
        """Indexed by the ids. Labels and scores align by index, so repeated ids get their row's number."""
        if self.ids is None or not hasattr(self.X, "set_axis"):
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
    markers: dict[str, list[str]] = field(default_factory=dict)  # words such as NA that were values
    na: list[str] | None = None  # what --na gave
    text: str | None = None  # the column of texts: the model's whole input, if there are no features
    beside: dict[str, str] = field(default_factory=dict)  # for this file: from by or y to its column

    def learned_from(self, inputs: pd.DataFrame | pd.Series) -> Self:
        X = pd.DataFrame(inputs).drop(columns=[self.text] if self.text else [])
        texts = (name for name, dtype in X.dtypes.items() if not isinstance(dtype, pd.CategoricalDtype))
        values = {name: set(X[name].dropna()) for name in texts if is_string_dtype(X[name].dropna())}
        words = {name: sorted(each) if len(each) <= MOST_SPELLINGS else [] for name, each in values.items()}
        markers = {name: found for name, each in values.items() if (found := sorted(each & set(MISSING)))}
        return replace(self, words=words, markers=markers)

    def naming(self, id: str | None, scores: list[str], text: str | None = None) -> Self:
        """With the columns that the user names for this file."""
        required = (*scores, id) if id else tuple(scores)
        if text and self.features:
            text = matching([text], self.features, "input of the model named")[0]
        id, scores, text = id or self.id, scores or self.scores, text or self.text
        return replace(self, id=id, scores=scores, text=text, required=required)

    def with_features(self, names: Iterable[Any]) -> Self:
        """Add the columns that a second model takes, if the first takes columns at all."""
        new = [name for name in names if self.features and find(name, self.features) is None]
        return replace(self, features=[*self.features, *new])

    def renamed(self, mapping: dict[str, str]) -> Self:
        return replace(self, concepts={mapping.get(name, name): each for name, each in self.concepts.items()})

    def types(
        self, columns: list[str], known: Mapping[Any, ColumnType], stated: Mapping[str, ColumnType]
    ) -> dict[str, ColumnType]:
        """Choose which of a file's columns to read, and how: as the user `stated`, or as they are `known`."""
        held = Names(columns)
        others = dict.fromkeys(self.beside.values(), ColumnType())
        others |= {name: known.get(name, ColumnType()) for name in self.concepts.values()}
        others |= dict.fromkeys(self.scores, ColumnType("share"))
        others |= {self.id: ColumnType("id")} if self.id else {}
        types = {column: each for name, each in others.items() if (column := held.find(name)) is not None}
        inputs = zip(matching(self.features, columns), self.features, strict=True)
        types |= {column: known.get(name, ColumnType()) for column, name in inputs}
        types = {column: stated.get(column, each) for column, each in types.items()}
        return types | dict.fromkeys(matching([self.text] if self.text else [], columns), ColumnType("prose"))

    def within(self, columns: list[str], labelled: Iterable[str] = ()) -> Self:
        """Without the remembered id and scores that a later file does not have."""
        matching(rejoined(list(self.required), columns), columns)
        scores = rejoined(self.scores, columns)
        scored = all(find(name, columns) is not None for name in scores)
        matching(self.beside.values(), [*labelled, *columns])
        named = self.id is not None and find(self.id, columns) is not None
        return replace(self, id=self.id if named else None, scores=scores if scored else [])

    def split(self, table: pd.DataFrame, labels: pd.DataFrame | None = None) -> Rows:
        """`labels` is a second table of concept labels, indexed by `by_id`."""
        ids = table[matching([self.id], table.columns)[0]] if self.id else None
        X = table[matching(self.features, table.columns)].set_axis(pd.Index(self.features), axis=1)
        for name, spellings in self.words.items():
            if (column := _respelled(X[name], spellings)) is not None:
                X[name] = column
        if self.text and not self.features:
            X = table[matching([self.text], table.columns)[0]]
        sources = [table]
        if labels is not None and ids is not None:
            sources.insert(0, labels.reindex(id_text(ids)).set_axis(table.index))
        return Rows(X, self.known_in(sources) | ({"scores": self._scores(table)} if self.scores else {}), ids)

    def known_in(self, sources: list[pd.DataFrame]) -> dict[str, Any]:
        """Collect the concept labels and the columns `beside`, each from the first source that has it."""
        columns = {name: column for source in reversed(sources) for name, column in source.items()}
        known = {key: columns[matching([name], columns)[0]] for key, name in self.beside.items()}
        found: dict[str, pd.Series] = {}
        for source in sources:
            held = Names(source.columns)
            found = {
                n: source[at] for n, each in self.concepts.items() if (at := held.find(each)) is not None
            } | found
        labels = {name: found[name] for name in self.concepts if name in found}
        return known | ({"concepts": pd.DataFrame(labels)} if labels else {})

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
        return {name: each for name, each in asdict(self).items() if name not in ("required", "beside")}


def id_text(ids: pd.Series) -> pd.Series:
    """One spelling for an id that one file holds as a number and another as text."""
    return ids.astype(str).str.removesuffix(".0").where(ids.notna())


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


def _respelled(column: pd.Series, spellings: list[str]) -> pd.Series | None:
    """Categories in the letter case that the fit saw, or None if they are."""
    folded = {each.casefold(): each for each in spellings} | {each: each for each in spellings}
    seen = column.dropna().unique() if spellings else []
    changes = {each: folded.get(each, folded.get(str(each).casefold(), each)) for each in seen}
    return None if all(old == new for old, new in changes.items()) else column.map(changes)
