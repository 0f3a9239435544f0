"""A column of text as its distinct cells, and those as numbers or truth values."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whybox.errors import WhyboxError, warn
from whybox.io.column_types import ColumnType, TableOptions
from whybox.io.concepts import TRUTH

MISSING = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null")
NO_NUMBER = r"(?i:none|na|#?n/a|<na>|nan|null)|[-–?.]"  # empty, among numbers
NUMBER = r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf(inity)?))"
SCIENTIFIC = r"[+-]?(\d\.\d+[eE][+-]?\d+|(?i:inf))"  # which keeps its point beside decimal commas
WHOLE = r"[+-]?\d+(\.0*)?"
EXACT = 2**53  # a float holds whole numbers up to here
TRUTHS = TRUTH | {"t": 1, "f": 0, "1.0": 1, "0.0": 0}
GROUPED = r"[+-]?(\d{1,3}([., '\x{a0}\x{202f}]\d{3})+|\d+)([.,]\d+)?([eE][+-]?\d+)?"
MISSPELLED = {
    GROUPED: "Say how numbers are written: --decimal , for 12,5; --thousands , for 1,234.5; "
    "--decimal , --thousands . for 1.234,5; --thousands ' ' for 1 234.",
    r"\([\d.,]+\)|[\d.,]+-|[−–][\d.,]+": "Write negative numbers with a hyphen in front, as in -1.5.",
}


class Cells:
    """Arrays and masks have an entry for each distinct cell. `row` numbers a position in `column`."""

    def __init__(
        self, name: str, column: pa.ChunkedArray, row: Callable[[int], int], options: TableOptions
    ) -> None:
        coded = column.fill_null("").combine_chunks().dictionary_encode()
        self.name, self.row, self.options = name, row, options
        self.codes, self.raw = coded.indices.to_numpy(), coded.dictionary
        self.text, self.counts = pc.utf8_trim_whitespace(self.raw), np.bincount(self.codes)
        self.markers = MISSING if options.na is None else options.na
        self.filled = ~self.among(["", *self.markers])

    def like(self, pattern: str, among: np.ndarray | None = None) -> np.ndarray:
        """Return which cells match the pattern in full. Only those `among` are tried."""
        found = np.ones(len(self.text), bool) if among is None else among.copy()
        if found.any():
            found[found] = pc.match_substring_regex(self.text.filter(found), f"^(?:{pattern})$")
        return found

    def among(self, words: Iterable[str]) -> np.ndarray:
        return pc.is_in(self.text, pa.array(list(words), pa.string())).to_numpy(False)

    def refuse(self, mask: np.ndarray, advice: str) -> None:
        """Stop at the first cell in the mask, if there is one."""
        if mask.any():
            raise WhyboxError(self._message(mask, advice))

    def doubt(self, mask: np.ndarray, advice: str) -> None:
        """Warn of the first cell in the mask, if there is one."""
        if mask.any():
            warn(self._message(mask, advice))

    def _message(self, mask: np.ndarray, advice: str) -> str:
        row, value = self.row(int(mask[self.codes].argmax())), self.text[int(mask.argmax())].as_py()
        return f"Row {row}, column {self.name!r} has {value[:60]!r}. {advice}"


class Numbers:
    """`plain` marks the cells that are numbers, and `stray` those that are neither that nor empty."""

    def __init__(self, cells: Cells) -> None:
        point, group = cells.options.decimal, cells.options.thousands
        self.cells, self.spelled = cells, cells.text
        self.plain = cells.like(NUMBER if point == "." else SCIENTIFIC, cells.filled)
        if point == "," or group:
            mark = r"[ \x{a0}\x{202f}]" if group == " " else re.escape(group or "_")
            shape = rf"[+-]?(\d{{1,3}}({mark}\d{{3}})+|\d+)({re.escape(point)}\d+)?([eE][+-]?\d+)?"
            local = cells.like(shape, cells.filled & ~self.plain)
            respelled = pc.replace_substring(pc.replace_substring_regex(cells.text, mark, ""), ",", ".")
            self.plain, self.spelled = self.plain | local, pc.if_else(local, respelled, cells.text)
        self.stray = (odd := cells.filled & ~self.plain) & ~cells.like(NO_NUMBER, odd)
        values = pc.if_else(self.plain, self.spelled, None).cast(pa.float64()).to_numpy(False)
        self.values = np.where(np.isin(values, codes_among(cells.markers)), np.nan, values)

    def check_spelling(self) -> None:
        """Stop if the strays are numbers after all."""
        for pattern, advice in MISSPELLED.items():
            if (self.cells.like(pattern, self.stray) == self.stray).all():
                self.cells.refuse(self.stray, advice)

    def typed(self, wanted: ColumnType) -> pd.Series:
        """Integers if all are, and otherwise floats, unless those would round an id."""
        values, known = self.values, ~np.isnan(self.values)
        whole = wanted.kind != "number" and (values == values.round())[known].all()
        if whole and (abs(values) >= EXACT).any():
            digits = pc.if_else(known, pc.replace_substring_regex(self.spelled, r"^\+|\.0*$", ""), None)
            for dtype in ("Int64", "UInt64"):
                with suppress(pa.ArrowInvalid):
                    exact = pd.Series(digits.cast(dtype.lower()).to_pylist(), dtype=dtype)
                    return exact.astype(dtype.lower()) if known.all() else exact
        elif whole and known.all():
            return pd.Series(values.astype(np.int64))
        narrow = getattr(wanted.dtype, "numpy_dtype", wanted.dtype) == np.float32
        return pd.Series(values.astype(np.float32) if narrow else values)


def codes_among(markers: tuple[str, ...]) -> list[float]:
    """Return the markers of empty cells that are numbers, so that -999 also matches -999.0."""
    return [float(each) for each in markers if re.fullmatch(NUMBER, each)]


def as_numbers(cells: Cells, wanted: ColumnType) -> pd.Series:
    numbers = Numbers(cells)
    for value, word in enumerate(("false", "true")):
        found = cells.like(f"(?i:{word})", numbers.stray)
        numbers.values[found], numbers.stray[found] = value, False
    numbers.check_spelling()
    cells.refuse(numbers.stray, "Expected numbers in that column. Correct the cell, or give it to --na.")
    return numbers.typed(wanted)


def as_booleans(cells: Cells, _: ColumnType) -> pd.Series:
    """With gaps they are 1, 0 and NaN: models that were trained on pandas' frames do not know pd.NA."""
    truths = pc.utf8_lower(cells.text).to_pandas().map(TRUTHS).where(cells.filled).astype(float)
    odd = cells.filled & truths.isna().to_numpy() & ~cells.like(NO_NUMBER)
    cells.refuse(odd, "Expected true or false, yes or no, or 1 or 0 in that column.")
    return truths if truths.hasnans else truths.astype(bool)
