"""Concept labels as people write them, turned into codes. The code -1 means "not labelled"."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from whybox.errors import WhyboxError, unknown, warn
from whybox.maths.graph import SCORE, resolve
from whybox.tags import stored

MAX_CONCEPTS = 64
MAX_VALUES = 20
TRUTH = {"1": 1, "yes": 1, "y": 1, "true": 1, "on": 1, "0": 0, "no": 0, "n": 0, "false": 0, "off": 0}
BLANK = {"", "n/a", "na", "nan", "null", "?"}
CODE = "[A-Z]{2,5}"  # among such values, NA may be one too


def spelling(value: Any) -> str:
    """One form for all the ways to write a value: 1, 1.0, True and " 1 " agree, as do "Red" and "red"."""
    text = str(value).strip().casefold()
    try:
        number = float(value if isinstance(value, Real | np.bool_) else text)
    except ValueError:
        return text
    return str(int(number)) if number.is_integer() else str(number)


def warn_of_slips(seen: Mapping[str, Any], name: Any) -> None:
    """`seen` has a column's values, each under its folded text."""
    for text, value in seen.items():
        plain = unicodedata.normalize("NFKC", text).rstrip(".,;")
        if plain != text and plain in seen:
            warn(f"{value!r} and {seen[plain]!r} are read as two values of {name!r}. Is one mistyped?")


@stored("vocabulary")
@dataclass(frozen=True)
class Vocabulary:
    """The concepts' names, and the values that each can take. A binary concept's are 0 and 1."""

    names: list[str]
    values: list[list[Any]]

    @classmethod
    def of(cls, labels: pd.DataFrame) -> "Vocabulary":
        names = [str(name).strip() for name in labels.columns]
        if not 1 <= len(names) <= MAX_CONCEPTS:
            raise WhyboxError(f"Expected 1 to {MAX_CONCEPTS} concepts, got {len(names)}.")
        for name in names:
            if names.count(name) > 1:
                raise WhyboxError(f"Two concepts are named {name!r}. Give each a name of its own.")
            if name == SCORE:
                raise WhyboxError(f"{SCORE!r} stands for the model's score in graphs. Rename that concept.")
        return cls(names, [_values(name, labels.iloc[:, k]) for k, name in enumerate(names)])

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.array([len(values) for values in self.values], dtype=int)

    def position(self, name: Any) -> int:
        return self.names.index(resolve(name, self.names))

    def code(self, concept: int, value: Any) -> int:
        values, text = self.values[concept], spelling(value)
        known = TRUTH if values == [0, 1] else {spelling(each): code for code, each in enumerate(values)}
        if text in known:
            return known[text]
        if text in BLANK:
            return -1
        raise unknown(f"value of {self.names[concept]!r}:", value, values)

    def encode_column(self, concept: int, column: pd.Series) -> np.ndarray:
        positions, distinct = pd.factorize(column)
        return np.array([*(self.code(concept, value) for value in distinct), -1], dtype=np.int8)[positions]

    def encode(self, labels: pd.DataFrame) -> np.ndarray:
        """Rows × concepts. Columns are matched by name, and absent ones are unlabelled."""
        codes = np.full((len(labels), len(self.names)), -1, dtype=np.int8)
        for column, name in enumerate(labels.columns):
            concept = self.position(name)
            codes[:, concept] = self.encode_column(concept, labels.iloc[:, column])
        return codes

    def encode_changes(self, changes: Mapping[str, Any]) -> np.ndarray:
        """The code that each concept is set to, and -1 for the others."""
        if not isinstance(changes, Mapping):
            raise WhyboxError(f"Expected changes such as {{{self.names[0]!r}: 0}}, got {changes!r}.")
        codes = np.full(len(self.names), -1, dtype=np.int8)
        for name, value in changes.items():
            concept = self.position(name)
            codes[concept] = self.code(concept, value)
            if codes[concept] < 0:
                raise unknown(f"value of {name!r}:", value, self.values[concept])
        return codes

    def decode(self, codes: np.ndarray, index: pd.Index | None = None) -> pd.DataFrame:
        if all(values == [0, 1] for values in self.values):
            return pd.DataFrame(codes.astype(np.int64), index=index, columns=self.names)
        columns = {name: np.array(self.values[k])[codes[:, k]] for k, name in enumerate(self.names)}
        return pd.DataFrame(columns, index=index)


def _values(name: str, column: pd.Series) -> list[Any]:
    counts = column.value_counts()
    counts = counts[counts > 0]
    # Spellings of one value may differ, so the limit is checked loosely first, and exactly afterwards.
    seen: dict[str, Any] = {}
    for value in counts.index[: 10 * MAX_VALUES]:
        seen.setdefault(spelling(value), value)
    coded = all(re.fullmatch(CODE, str(value)) for value in seen.values()) and seen.keys() - {*TRUTH, *BLANK}
    seen = {text: value for text, value in seen.items() if text not in BLANK or (coded and text == "na")}
    if len(seen) > MAX_VALUES:
        raise WhyboxError(
            f"Expected at most {MAX_VALUES} values of the concept {name!r}, got {len(counts):,}. "
            "A concept is binary or a category: group its values, for instance with pandas.cut."
        )
    warn_of_slips(seen, name)
    if all(text in TRUTH for text in seen):
        return [0, 1]
    if all(text.removeprefix("-").isdecimal() for text in seen):
        return sorted(int(text) for text in seen)
    if all(isinstance(value, Real) for value in seen.values()):
        return sorted(float(value) for value in seen.values())
    return sorted((str(value).strip() for value in seen.values()), key=str.casefold)
