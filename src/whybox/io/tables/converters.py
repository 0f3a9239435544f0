"""How a column is read: by the type that is known for it, or else by what its file or its cells say."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from whybox.io.column_types import BY_LETTER, KINDS, ColumnType
from whybox.io.concepts import MAX_VALUES
from whybox.io.tables.cells import EXACT, WHOLE, Cells, Numbers, as_booleans, as_numbers, codes_among
from whybox.io.tables.times import SERIAL, SERIALS, as_dates, as_durations
from whybox.io.tables.words import as_prose, as_text, as_typed, as_words
from whybox.io.tables.workbook import NOT_CALCULATED

ERROR = r"#(DIV/0!|NAME\?|(VALUE|REF|NUM|NULL|SPILL|CALC|FIELD|BLOCKED|CONNECT|BUSY)!)|#{4,}|Err:5\d\d"
WITH_UNIT = r"[$€£]\pZ?[+-]?[\d.,]+|[+-]?[\d.,]+\pZ?[%$€£]|[+-]?[\d.,]+\pZ[\pL/°]{1,6}|[－-]?[０-９．]+"
DATED = r"(?i)dat(e|um)|fecha|dob|birth|born|time|since|start|[\W_](at|on)$|(day|ed|end)$"  # in a name
KNOWN = {"id": as_typed, "prose": as_prose, "text": as_text, "number": as_numbers, "integer": as_numbers}
KNOWN |= {"boolean": as_booleans, "duration": as_durations}


def from_text(cells: Cells, wanted: ColumnType) -> pd.Series:
    """Convert each distinct cell to the wanted type."""
    errors = cells.like(ERROR, cells.filled & ~cells.among(map(str, wanted.values)))
    cells.refuse(cells.among([NOT_CALCULATED]), "Open it in a spreadsheet and save it, to calculate it.")
    # Among thousands of texts, one that a spreadsheet took for a formula should not stop the work.
    object_to = cells.doubt if wanted.kind == "prose" else cells.refuse
    object_to(errors, "That is a spreadsheet's error. Correct or empty the cell, or give the error to --na.")
    read = as_dates if wanted.kind == "date" else KNOWN.get(wanted.kind, _by_looks)
    return wanted.restored(pd.Series(read(cells, wanted), name=cells.name))


def from_arrow(
    column: pa.ChunkedArray, noted: str, wanted: ColumnType, na: tuple[str, ...]
) -> pd.Series | None:
    """Convert a typed column, which pandas wrote from the dtype `noted`. None if it must be read as text."""
    kind = column.type.value_type if types.is_dictionary(column.type) else column.type
    letter = "f" if types.is_decimal(kind) else pd.ArrowDtype(kind).kind
    held = (BY_LETTER | {"i": "number", "u": "number", "U": "text"}).get(letter)
    digits = types.is_integer(column.type) or types.is_floating(column.type)
    objects = pd.api.types.is_object_dtype(wanted.dtype) and not wanted.values and not digits
    if wanted.kind == "prose":
        return None
    # Lists or periods; or dates that the fit held as objects.
    if (held is None and not types.is_null(kind)) or (objects and held != "text"):
        return column.to_pandas()
    if held != {"integer": "number"}.get(wanted.kind, wanted.kind) and wanted.kind in KINDS[:-1]:
        return None
    if na and wanted.kind != "id" and (held == "text" or digits):
        plain = column.cast(pa.float64() if digits else pa.string(), safe=False)
        marked = pc.is_in(plain, pa.array(codes_among(na) if digits else na, plain.type))
        column = pc.if_else(marked, None, column if digits else plain)
    values = _plain(column, "" if wanted.kind in KINDS else noted, exact=wanted.kind == "id")
    if held == "text" and not all(isinstance(each, str) for each in wanted.values):
        spelled = {str(each): each for each in wanted.values}
        values = values.astype(object).map(lambda cell: spelled.get(cell, cell))
    return wanted.restored(values)


def _plain(column: pa.ChunkedArray, noted: str, exact: bool) -> pd.Series:
    """As pandas reads it, except that no integer is rounded, and that decimals and dates are not objects."""
    kind = column.type
    if types.is_decimal(kind):  # by way of text, since Arrow's own cast is off in the last digit
        return column.cast(pa.string()).cast(pa.string() if exact else pa.float64()).to_pandas()
    if types.is_integer(kind) and column.null_count and (exact or column.to_pandas().abs().max() >= EXACT):
        noted = str(kind).title().replace("Ui", "UI")
    if re.fullmatch(r"U?Int(8|16|32|64)|Float(32|64)|boolean", noted):
        dtype = pd.api.types.pandas_dtype(noted)
        return column.to_pandas(types_mapper={pa.from_numpy_dtype(dtype.numpy_dtype): dtype}.get)
    kind = pa.float64() if types.is_boolean(kind) and column.null_count else kind
    return column.cast(pa.timestamp("us") if types.is_date(kind) else kind).to_pandas()


def _by_looks(cells: Cells, wanted: ColumnType) -> pd.Series | None:
    """Infer the type of a column of which nothing is known."""
    if wanted.kind == "share" and cells.like(r"\d+([.,]\d+)?\pZ?%")[cells.filled].all():
        digits = pc.replace_substring_regex(pc.replace_substring(cells.text, ",", "."), r"\pZ?%", "e-2")
        return pc.if_else(cells.filled, digits, None).cast(pa.float64()).to_pandas()
    numbers = Numbers(cells)
    if not numbers.stray.any():
        return _numbers_or_codes(cells, numbers, wanted)
    if cells.like(r".*[\d０-９].*").any():
        if (dates := as_dates(cells, wanted)) is not None:
            return dates
        _check_strays(cells, numbers)
    return (as_booleans if cells.like("(?i:true|false)")[cells.filled].all() else as_words)(cells, wanted)


def _numbers_or_codes(cells: Cells, numbers: Numbers, wanted: ColumnType) -> pd.Series | None:
    say = f"Say --types {cells.name}=text or --types {cells.name}=number."
    zeros, long = cells.like(r"0\d+", numbers.plain), cells.like(r"[+-]?\d{19,}", numbers.plain)
    code = long.any() or (zeros.any() and wanted.kind == "category")
    if code and cells.like(WHOLE)[numbers.plain].all():
        return as_words(cells, wanted)
    cells.refuse(zeros & (wanted.kind == "input"), f"Is it a code, with its leading zeros? {say}")
    none = cells.like("(?i:none)", cells.filled) & (cells.filled.sum() <= MAX_VALUES)
    cells.doubt(none, f"It is read as an empty cell, though it may be a category. {say}")
    known, dated = numbers.values[~np.isnan(numbers.values)], re.search(DATED, cells.name)
    # As serial numbers: 1919 to 2064 under a date's name, and otherwise many odd days from 1990 to 2036.
    low, high = (7000, 60_000) if dated else (32_874, 50_000)
    if (
        len(known) >= (1 if dated else MAX_VALUES)
        and low <= known.min() <= known.max() < high
        and (known % 10).any()
    ):
        if dated and cells.options.date_format == SERIAL:
            return as_dates(cells, wanted)
        advice = f"{SERIALS} --types {cells.name}=date. If it is a number, say --types {cells.name}=number."
        (cells.refuse if dated else cells.doubt)(numbers.plain, advice)
    return numbers.typed(wanted)


def _check_strays(cells: Cells, numbers: Numbers) -> None:
    """Stop or warn if a column would be numbers but for a few cells."""
    numbers.check_spelling()
    stray, distinct = numbers.stray, cells.filled.sum()
    masks = stray, numbers.plain, cells.like(WITH_UNIT, stray), cells.like(r"\w+", stray)
    strays, plain, units, codes = (cells.counts[each].sum() for each in masks)
    if distinct > MAX_VALUES and plain >= 5 * strays and codes < strays:
        advice = f"Correct that cell, give it to --na, or say --types {cells.name}=text."
        cells.refuse(stray, f"The rest of the column is numbers. {advice}")
    # A few values that repeat, such as 1, 2 and 3+, are categories, unless the odd one stands alone.
    suspect = distinct > MAX_VALUES or (codes == 0 and (strays == 1 or 2 * distinct > plain + strays))
    if suspect and (2 * plain >= strays or units == strays):
        cells.doubt(stray, "That is not a plain number, so the whole column is read as text.")
