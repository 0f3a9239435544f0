"""Open a list, array or Series of strings, and hand edited ones back in the same type."""

import sys
from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any, Self

import numpy as np
import pandas as pd

from whybox.core.domain import Domain, Inputs, Piece
from whybox.core.fields import Whole
from whybox.core.segments import One
from whybox.core.uncovered import Coverage, UncoveredEffect
from whybox.core.views import View
from whybox.domains.image.files import names_image
from whybox.domains.text.differences import changed, replacements
from whybox.domains.text.drawing import difference, marked
from whybox.domains.text.pieces import Span, tokens, words
from whybox.domains.text.uncovered import clause_effects
from whybox.domains.text.words import Words
from whybox.errors import WhyboxError, warn
from whybox.io.frames import is_frame, library_of, to_pandas
from whybox.tags import stored

MOST_CHARACTERS = 50_000  # in one text: about twenty pages


@dataclass(frozen=True, eq=False)
class Texts(Inputs):
    strings: list[str]
    labels: pd.Index | None = None  # a Series' index
    form: Any = None  # the user's container, emptied; None for a list

    @property
    def index(self) -> pd.Index:
        return pd.RangeIndex(len(self.strings)) if self.labels is None else self.labels

    def __len__(self) -> int:
        return len(self.strings)

    @cached_property
    def keys(self) -> np.ndarray:
        """A hash of each string."""
        encoded = np.array([each.encode(errors="replace").hex() for each in self.strings], dtype=object)
        return np.asarray(pd.util.hash_array(encoded))

    def identities(self) -> np.ndarray:
        return self.keys

    def take(self, rows: np.ndarray) -> Self:
        labels = None if self.labels is None else self.labels[rows]
        return replace(self, strings=[self.strings[at] for at in np.arange(len(self))[rows]], labels=labels)

    def edited(self, strings: Sequence[str]) -> Self:
        return replace(self, strings=list(strings))

    def for_model(self) -> list[str]:
        return list(self.strings)

    def for_user(self) -> Any:
        form, strings = self.form, list(self.strings)
        if isinstance(form, pd.Series):
            dtype = form.dtype if pd.api.types.is_string_dtype(form.dtype) else object
            return pd.Series(strings, self.index, dtype, form.name)
        if isinstance(form, np.ndarray):
            return np.array(strings, dtype={"U": str, "T": form.dtype}.get(form.dtype.kind, object))
        if library_of(form) == "polars":
            return type(form)(form.name, strings, sys.modules["polars"].String)
        if library_of(form) == "pyarrow":
            return sys.modules["pyarrow"].array(strings, "string")
        return tuple(strings) if isinstance(form, tuple) else strings

    def unlike(self, other: Self) -> np.ndarray:
        return np.array([a != b for a, b in zip(self.strings, other.strings, strict=True)], dtype=bool)

    def differences(self, edited: Self) -> np.ndarray:
        """Return texts × words: those that the edit took away. A change of letter case does not count."""
        spans = [words(each) for each in self.strings]
        found = np.zeros((len(self), max(map(len, spans), default=0)), dtype=bool)
        for row, own, old, new in zip(found, spans, self.strings, edited.strings, strict=True):
            for (start, end), after in changed(old, new):
                at = slice(bisect(own, (start, 0)), bisect(own, (end, 0)))
                kept = set(tokens(new[slice(*after)]))
                row[at] = [tokens(old[slice(*span)])[0] not in kept for span in own[at]]
        return found

    def places(self, pieces: np.ndarray) -> list[list[Span]]:
        """A span for each run of marked words."""
        found = []
        for text, marks in zip(self.strings, pieces, strict=True):
            runs = groupby(zip(marks, words(text), strict=False), key=lambda each: each[0])
            spans = [[span for _, span in run] for inside, run in runs if inside]
            found.append([(run[0][0], run[-1][1]) for run in spans])
        return found

    def render(self, places: Mapping[str, Any], real: Self | None = None) -> list[View]:
        if real is not None:
            return [difference(*each) for each in zip(real.strings, self.strings, strict=True)]
        return [
            marked(text, {name: spans[at] for name, spans in places.items()})
            for at, text in enumerate(self.strings)
        ]

    def changes(self, edit: Callable[[], Self]) -> list[list[Piece]]:
        return [replacements(*each) for each in zip(self.strings, edit().strings, strict=True)]


@stored("text")
@dataclass(frozen=True)
class Text(Domain):
    noun = "text"
    files = "tables"
    most_fitted = 5000
    sample = 200

    @staticmethod
    def claims(X: Any) -> bool:
        """A list or column whose first cell with a value is a string."""
        return _is_column(X) and isinstance(next((e for e in _cells(X) if not _missing(e)), None), str)

    @staticmethod
    def load(X: Any) -> Any:
        if not _is_column(X):
            shape = f" of shape {X.shape}" if hasattr(X, "shape") else ""
            raise WhyboxError(
                f"Expected a list or Series of strings, got a {type(X).__name__}{shape}. "
                "Pass one text as [text], and a table's texts as its column."
            )
        return X

    @classmethod
    def of_one(cls, x: Any, among: Any, constraints: Any) -> One | None:
        is_text = isinstance(x, str) and not names_image(x)
        return One(cls(), [x], advice="It has no words.") if is_text else None

    def segments(self, inputs: Texts, gap: Any) -> Words:
        return Words.of(inputs.strings[0])

    def open(self, X: Any) -> Texts:
        """A missing text is read as an empty one, and a frame of one column as that column."""
        X = to_pandas(X).iloc[:, 0] if is_frame(X) and X.shape[1] == 1 else X
        X = self.load([X] if isinstance(X, str) else X)
        labels = X.index if isinstance(X, pd.Series) else None
        strings = ["" if _missing(each) else each for each in _cells(X)]
        for at, each in enumerate(strings):
            if not isinstance(each, str) or len(each) > MOST_CHARACTERS:
                raise _refusal(each, at if labels is None else labels.tolist()[at])
        form = X.iloc[:0] if isinstance(X, pd.Series) else None if isinstance(X, list) else X[:0]
        return Texts(list(map(_whole, strings)), labels, form)

    def uncovered(self, inputs: Texts, coverage: Coverage) -> list[UncoveredEffect]:
        return clause_effects(inputs, Whole(), coverage.places(), coverage) if coverage.has_model else []

    @property
    def checks(self) -> list[Any]:
        from whybox.domains.text.checks import edited_texts

        return [edited_texts]

    @property
    def at_once(self) -> int:
        return 2048


def _whole(text: str) -> str:
    """No tokenizer, file or terminal takes a lone surrogate, so it is read as a browser reads it."""
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if whole != text:
        warn("Some texts hold half of a character, such as a cut emoji. The model gets U+FFFD in its place.")
    return whole


def _is_column(X: Any) -> bool:
    if library_of(X) in ("polars", "pyarrow"):
        return type(X).__name__.endswith(("Series", "Array"))
    return isinstance(X, list | tuple) or (hasattr(X, "tolist") and getattr(X, "ndim", None) == 1)


def _cells(X: Any) -> Any:
    return X.to_pylist() if library_of(X) == "pyarrow" else X


def _missing(cell: Any) -> bool:
    return cell is None or cell is pd.NA or (isinstance(cell, float) and np.isnan(cell))


def _refusal(cell: Any, name: Any) -> WhyboxError:
    if isinstance(cell, str):
        return WhyboxError(
            f"Text {name!r} is too long: it has {len(cell):,} characters, and the limit is "
            f"{MOST_CHARACTERS:,}. Cut it to the part that the model reads."
        )
    return WhyboxError(f"Expected a string as text {name!r}, got a {type(cell).__name__}: {cell!r:.40}.")
