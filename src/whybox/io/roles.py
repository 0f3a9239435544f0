"""Which columns of a table are the model's inputs, the concept labels, the scores and the ids."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype
from scipy.special import expit, softmax

from whybox.errors import WhyboxError
from whybox.io.column_types import ColumnType
from whybox.io.columns import Names, find, matching
from whybox.io.frames import take
from whybox.io.tables import Table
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

    def with_outcomes(self) -> "Rows":
        """With `y` among what is known: by default, each input's folder."""
        if "y" not in self.known and self.folders is None:
            raise WhyboxError("Expected the true outcomes. Name their column or file with --labels.")
        return self._replace(known={"y": self.folders} | self.known)

    def labelled(self) -> "Rows":
        """Those that have an outcome."""
        rows = self.with_outcomes()
        return rows.take(np.flatnonzero(pd.DataFrame(rows.known["y"]).notna().all(axis=1)))

    def named(self) -> "Rows":
        """Index the rows by their ids. Labels align by index, so a repeated id gets its row's number."""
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
    gate: dict[str, Any] = field(default_factory=dict)  # `expect` and `tolerance`, from the file of concepts

    def learned_from(self, inputs: pd.DataFrame | pd.Series) -> Self:
        """Remember the values of the fit's text columns, by which later files are spelled."""
        X = pd.DataFrame(inputs).drop(columns=[self.text] if self.text else [])
        texts = (name for name, dtype in X.dtypes.items() if not isinstance(dtype, pd.CategoricalDtype))
        values = {name: set(X[name].dropna()) for name in texts if is_string_dtype(X[name].dropna())}
        words = {name: sorted(each) if len(each) <= MOST_SPELLINGS else [] for name, each in values.items()}
        markers = {name: found for name, each in values.items() if (found := sorted(each & set(MISSING)))}
        return replace(self, words=words, markers=markers)

    def naming(self, id: str | None, scores: list[str], text: str | None = None) -> Self:
        """Add the columns that the user names for this file."""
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
        def keys(named: dict[str, Any]) -> dict[str, Any]:
            parts = {name: (name, "", "") if name in mapping else name.partition(" = ") for name in named}
            return {"".join([mapping.get(e[0], e[0]), *e[1:]]): named[name] for name, e in parts.items()}

        gate = self.gate and self.gate | {"expect": keys(self.gate["expect"])}
        return replace(self, concepts=keys(self.concepts), gate=gate)

    def read(
        self, table: Table, known: Mapping[Any, ColumnType], labels: pd.DataFrame | None, rows: int
    ) -> Iterator[Rows]:
        """Yield so many rows at a time, in the types that the user stated, or else that are `known`.

        `labels` is a second table, indexed by the ids. The file may lack a remembered id and scores.
        """
        names, labelled = Names(table.names), [] if labels is None else list(labels.columns)
        matching(self.required, table.names)
        matching(self.beside.values(), [*labelled, *table.names])
        wanted = dict.fromkeys(self.beside.values(), ColumnType())
        wanted |= {name: known.get(name, ColumnType()) for name in self.concepts.values()}
        wanted |= dict.fromkeys(self.scores, ColumnType("share"))
        wanted |= {self.id: ColumnType("id")} if self.id else {}
        types = {column: each for name, each in wanted.items() if (column := names.find(name)) is not None}
        inputs, texts = matching(self.features, table.names), matching(filter(None, [self.text]), table.names)
        types |= {at: known.get(name, ColumnType()) for at, name in zip(inputs, self.features, strict=True)}
        types |= {at: each for at, each in table.options.stated(table.names, labelled).items() if at in types}
        id, scores = self.id and names.find(self.id), [names.find(each) for each in self.scores]
        for chunk in table.chunks(types | dict.fromkeys(texts, ColumnType("prose")), rows):
            X = self._respelled(chunk[inputs].set_axis(self.features, axis=1)) if inputs else chunk[texts[0]]
            sources = [chunk]
            if labels is not None and id:
                sources.insert(0, labels.reindex(id_text(chunk[id])).set_axis(chunk.index))
            scored = {"scores": self._scores(chunk[scores])} if scores and all(scores) else {}
            yield Rows(X, self.known_in(sources) | scored, chunk[id] if id else None)

    def known_in(self, sources: list[pd.DataFrame]) -> dict[str, Any]:
        """Collect the concept labels and the columns `beside`, each from the first source that has it."""
        held = [(source, Names(source.columns)) for source in sources]

        def column(name: str) -> Any:
            return next((each[at] for each, names in held if (at := names.find(name)) is not None), None)

        matching(self.beside.values(), [name for source in sources for name in source.columns])
        labels = {name: found for name, each in self.concepts.items() if (found := column(each)) is not None}
        beside = {key: column(name) for key, name in self.beside.items()}
        if several := {self.beside[key]: beside.pop(key) for key in self.beside if key.startswith("y ")}:
            beside["y"] = pd.DataFrame(several)
        return beside | ({"concepts": pd.DataFrame(labels)} if labels else {})

    def _respelled(self, X: pd.DataFrame) -> pd.DataFrame:
        """Give categories the letter case that the fit saw."""
        for name, spellings in self.words.items():
            folded = {each.casefold(): each for each in spellings}
            unseen = set(X[name].dropna().unique()).difference(spellings) if spellings else ()
            if changes := {each: folded[key] for each in unseen if (key := str(each).casefold()) in folded}:
                X[name] = X[name].replace(changes)
        return X

    def _scores(self, scores: pd.DataFrame) -> Any:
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
        return pd.DataFrame(values, index=scores.index, columns=names)

    def to_state(self) -> dict[str, Any]:
        return {name: each for name, each in asdict(self).items() if name not in ("required", "beside")}


def id_text(ids: pd.Series) -> pd.Series:
    """One spelling for an id that one file holds as a number and another as text."""
    return ids.astype(str).str.removesuffix(".0").where(ids.notna())
