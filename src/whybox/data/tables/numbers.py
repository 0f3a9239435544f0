"""Cells as numbers and truth values. What could be read two ways is refused."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whybox.data.column_types import ColumnType
from whybox.data.concepts import TRUTH
from whybox.data.tables.cells import NOTHING, Cells, Converter, among, like, unless

NO_NUMBER = ("none", "na", "n/a", "#n/a", "<na>", "nan", "null", "?", "-", "–", ".")  # empty, among numbers
NUMBER = r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf(inity)?))"
WHOLE = r"[+-]?\d+(\.0*)?"
GROUPED = r"[+-]?(\d{1,3}([., '\x{a0}\x{202f}]\d{3})+|\d+)([.,]\d+)?([eE][+-]?\d+)?"
WITH_UNIT = r"[$€£]\pZ?[+-]?[\d.,]+|[+-]?[\d.,]+\pZ?[%$€£]|[+-]?[\d.,]+\pZ[\pL/°]{1,6}|[－-]?[０-９．]+"
PERCENTAGE = r"\d+([.,]\d+)?\pZ?%"
NEGATIVE = r"\([\d.,]+\)|[\d.,]+-|[−–][\d.,]+"
FEW = 12  # so few values may be categories
EXACT = 2**53  # a float holds whole numbers up to here
TRUTHS = TRUTH | {"t": 1, "f": 0, "1.0": 1, "0.0": 0}
SEPARATORS = (
    "Say how numbers are written: --decimal , for 12,5; --thousands , for 1,234.5; "
    "--decimal , --thousands . for 1.234,5; --thousands ' ' for 1 234."
)


@dataclass(frozen=True)
class Numbers:
    """A column, read as numbers. With `truths`, true and false are 1 and 0."""

    cells: Cells
    truths: bool = False

    def spelled(self, part: pa.Array) -> pa.Array:
        """Each cell in the plain spelling of a number, or null."""
        part, point, group = self.cells.filled(part), self.cells.options.decimal, self.cells.options.thousands
        if point == "." and not group:
            with suppress(pa.ArrowInvalid):  # the usual case, many times faster than the patterns below
                part[:16].cast(pa.float64())  # a cast that fails is slow, so let it fail early
                nan = pc.is_nan(part.cast(pa.float64()))
                return pc.if_else(nan, NOTHING, part) if nan.true_count else part
        mark = r"[ \x{a0}\x{202f}]" if group == " " else re.escape(group or "_")
        whole = rf"(\d{{1,3}}({mark}\d{{3}})+|\d+)" if group else r"\d+"
        local = like(rf"[+-]?{whole}({re.escape(point)}\d+)?([eE][+-]?\d+)?")(part)
        plain = like(NUMBER if point == "." else r"[+-]?(\d\.\d+[eE][+-]?\d+|(?i:inf))")(part)
        respelled = pc.replace_substring(pc.replace_substring_regex(part, mark, ""), ",", ".")
        found = pc.if_else(plain, part, pc.if_else(local, respelled, NOTHING))
        for word, digit in (("true", "1"), ("false", "0")) if self.truths else ():
            found = pc.if_else(like(f"(?i:{word})")(part), digit, found)
        return found

    def stray(self, part: pa.Array) -> pa.Array:
        """Which cells hold neither a number nor a word for none."""
        odd = pc.and_(part.is_valid(), self.spelled(part).is_null())
        if not odd.true_count:
            return odd
        return pc.and_not(odd, pc.or_(among(self.cells.markers)(part), among(NO_NUMBER)(pc.utf8_lower(part))))

    def check_spelling(self) -> None:
        """Stop if the strays are numbers after all."""
        for pattern, advice in (
            (GROUPED, SEPARATORS),
            (NEGATIVE, "Write negative numbers with a hyphen in front, as in -1.5."),
        ):
            if not self.cells.first(unless(self.stray, like(pattern))):
                self.cells.refuse(self.stray, advice)

    def converter(self, wanted: ColumnType) -> Converter:
        """Integers if the whole column is, and otherwise floats, unless those would round an id."""
        gaps, whole, large = False, wanted.kind != "number", False
        for part in self.cells.parts() if whole else ():
            spelled, values = self._values(part)
            known = values[~np.isnan(values)]
            gaps |= len(known) < len(values)
            whole &= bool((known == known.round()).all())
            if (abs(known) >= EXACT).any():
                large, whole = True, whole and like(WHOLE)(spelled.drop_null()).false_count == 0

        def convert(part: pa.Array) -> pd.Series:
            spelled, values = self._values(part)
            if whole and large:
                digits = [each and int(each.partition(".")[0]) for each in spelled.to_pylist()]
                return _exact(digits, gaps)
            if whole and not gaps:
                return pd.Series(values.astype(np.int64))
            narrow = getattr(wanted.dtype, "numpy_dtype", wanted.dtype) == np.float32
            return pd.Series(values.astype(np.float32) if narrow else values)

        return convert

    def _values(self, part: pa.Array) -> tuple[pa.Array, np.ndarray]:
        spelled = self.spelled(part)
        values = spelled.cast(pa.float64()).to_numpy(zero_copy_only=False)
        if self.cells.options.na:  # -999 also stands for -999.0
            codes = [float(each) for each in self.cells.options.na if re.fullmatch(NUMBER, each)]
            values = np.where(np.isin(values, codes), np.nan, values)
        return spelled, values


def _exact(numbers: list[int | None], gaps: bool) -> pd.Series:
    for dtype in ("Int64", "UInt64"):
        with suppress(OverflowError, TypeError):
            return pd.Series(numbers, dtype=dtype if gaps else dtype.lower())
    return pd.Series(numbers, dtype=object)


def as_numbers(cells: Cells, wanted: ColumnType) -> Converter:
    numbers = Numbers(cells, truths=True)
    if cells.first(numbers.stray):
        numbers.check_spelling()
        cells.refuse(numbers.stray, "Expected numbers in that column. Correct the cell, or give it to --na.")
    return numbers.converter(wanted)


def as_percentages(cells: Cells) -> Converter | None:
    if cells.first(cells.other_than(PERCENTAGE)):
        return None

    def convert(part: pa.Array) -> pd.Series:
        digits = pc.replace_substring_regex(
            pc.replace_substring(cells.filled(part), ",", "."), r"\pZ?%", "e-2"
        )
        return pd.Series(digits.cast(pa.float64()).to_numpy(zero_copy_only=False))

    return convert


def as_booleans(cells: Cells, _: ColumnType) -> Converter:
    """With gaps they are 1, 0 and NaN: models that were trained on pandas' frames do not know pd.NA."""
    known = among([*TRUTHS, *NO_NUMBER])
    cells.refuse(
        lambda part: pc.and_not(cells.filled(part).is_valid(), known(pc.utf8_lower(part))),
        "Expected true or false, yes or no, or 1 or 0 in that column.",
    )

    def truth(part: pa.Array) -> pa.Array:
        found = pc.index_in(pc.utf8_lower(cells.filled(part)), pa.array(list(TRUTHS)))
        return pa.array(list(TRUTHS.values())).take(found)

    dtype = float if cells.first(lambda part: truth(part).is_null()) else bool
    return lambda part: pd.Series(truth(part).to_numpy(zero_copy_only=False).astype(dtype))
