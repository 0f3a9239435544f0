"""Cells as numbers and truth values. What could be read two ways is refused."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whybox.io.column_types import ColumnType
from whybox.io.concepts import TRUTH
from whybox.io.tables.cells import Cells

NO_NUMBER = r"(?i:none|na|#?n/a|<na>|nan|null)|[-–?.]"  # empty, among numbers
NUMBER = r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf(inity)?))"
WHOLE = r"[+-]?\d+(\.0*)?"
EXACT = 2**53  # a float holds whole numbers up to here
TRUTHS = TRUTH | {"t": 1, "f": 0, "1.0": 1, "0.0": 0}
GROUPED = r"[+-]?(\d{1,3}([., '\x{a0}\x{202f}]\d{3})+|\d+)([.,]\d+)?([eE][+-]?\d+)?"
MISSPELLED = {
    GROUPED: "Say how numbers are written: --decimal , for 12,5; --thousands , for 1,234.5; "
    "--decimal , --thousands . for 1.234,5; --thousands ' ' for 1 234.",
    r"\([\d.,]+\)|[\d.,]+-|[−–][\d.,]+": "Write negative numbers with a hyphen in front, as in -1.5.",
}


class Numbers:
    """`plain` marks the cells that are numbers, and `stray` those that are neither that nor empty."""

    def __init__(self, cells: Cells) -> None:
        point, group = cells.options.decimal, cells.options.thousands
        self.cells, self.spelled = cells, cells.text
        self.plain = cells.like(
            NUMBER if point == "." else r"[+-]?(\d\.\d+[eE][+-]?\d+|(?i:inf))", cells.filled
        )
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
    """The numbers that stand for an empty cell: -999 does also as -999.0."""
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
