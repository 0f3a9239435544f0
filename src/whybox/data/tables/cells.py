"""A column of text, which may be too long to hold, and the questions that settle how it is read."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whybox.data.table_options import TableOptions
from whybox.errors import WhyboxError, warn

MISSING = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null")
NOTHING = pa.scalar(None, pa.string())

Test = Callable[[pa.Array], pa.Array]
Converter = Callable[[pa.Array], pd.Series]


def trimmed(cells: pa.Array) -> pa.Array:
    """Without the spaces around them, and null if nothing else is left."""
    return without(pc.utf8_trim_whitespace(cells), [""])


def without(cells: pa.Array, words: Iterable[str]) -> pa.Array:
    found = among(words)(cells)
    return pc.if_else(found, NOTHING, cells) if pc.any(found).as_py() else cells


def among(words: Iterable[str]) -> Test:
    listed = _lookup(tuple(words))
    return lambda cells: pc.is_in(cells, options=listed)


@lru_cache(64)
def _lookup(words: tuple[str, ...]) -> pc.SetLookupOptions:
    return pc.SetLookupOptions(pa.array(words, pa.string()))


def like(pattern: str) -> Test:
    return lambda cells: pc.match_substring_regex(cells, f"^(?:{pattern})$").fill_null(False)


def unless(first: Test, second: Test) -> Test:
    return lambda cells: pc.and_not(first(cells), second(cells))


def both(first: Test, second: Test) -> Test:
    return lambda cells: pc.and_(first(cells), second(cells))


@dataclass(frozen=True)
class Cells:
    """A test is given a part's trimmed cells. `place` words where the cell at a position stands."""

    name: str
    parts: Callable[[], Iterable[pa.Array]]
    place: Callable[[int], str]
    options: TableOptions
    workbook: bool = False

    @property
    def markers(self) -> tuple[str, ...]:
        """What stands for an empty cell."""
        return MISSING if self.options.na is None else self.options.na

    def filled(self, cells: pa.Array) -> pa.Array:
        return without(pc.utf8_trim_whitespace(cells), ("", *self.markers))

    def other_than(self, pattern: str) -> Test:
        """A test for cells that are neither empty nor of this pattern."""
        return unless(lambda cells: self.filled(cells).is_valid(), like(pattern))

    def count(self, test: Test) -> int:
        return sum(test(trimmed(part)).true_count for part in self.parts())

    def first(self, test: Test) -> tuple[int, str] | None:
        start = 0
        for part in map(trimmed, self.parts()):
            if (found := test(part)).true_count:
                at = pc.index(found, True).as_py()
                return start + at, part[at].as_py() or ""
            start += len(part)
        return None

    def padded(self) -> bool:
        """Whether some value has spaces around it."""
        return any(pc.not_equal(part, trimmed(part)).true_count for part in self.parts())

    def distinct(self, most: int) -> Counter[str]:
        """How often each value stands, or just over `most` of the values if there are more."""
        counts = Counter[str]()
        for part in self.parts():
            found = self.filled(part).drop_null().value_counts()[: most + 1]
            counts.update({each["values"]: each["counts"] for each in found.to_pylist()})
            if len(counts) > most:
                break
        return counts

    def refuse(self, test: Test, advice: str) -> None:
        """Stop at the first cell that passes the test, if any does."""
        if found := self.first(test):
            raise WhyboxError(self._message(*found, advice))

    def doubt(self, test: Test, advice: str) -> None:
        if found := self.first(test):
            warn(self._message(*found, advice))

    def _message(self, position: int, value: str, advice: str) -> str:
        return f"{self.place(position)}, column {self.name!r} has {value[:60]!r}. {advice}"
