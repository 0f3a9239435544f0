"""How a column of text is read: by the type that is known for it, or else by what its cells look like."""

import pyarrow.compute as pc

from whybox.data.column_types import ColumnType
from whybox.data.tables.cells import Cells, Converter, among, both, like, without
from whybox.data.tables.numbers import (
    FEW,
    WHOLE,
    WITH_UNIT,
    Numbers,
    as_booleans,
    as_numbers,
    as_percentages,
)
from whybox.data.tables.times import as_dates, as_durations, date_converter
from whybox.data.tables.words import as_prose, as_text, as_typed, as_words
from whybox.data.tables.workbook import NOT_CALCULATED

FORMULA_ERROR = (
    r"#(DIV/0!|NAME\?|(VALUE|REF|NUM|NULL|SPILL|CALC|FIELD|BLOCKED|CONNECT|BUSY)!)|#{4,}|Err:5\d\d"
)
KNOWN = {
    "id": as_typed,
    "prose": as_prose,
    "text": as_text,
    "number": as_numbers,
    "integer": as_numbers,
    "boolean": as_booleans,
    "date": as_dates,
    "duration": as_durations,
}


def converter(cells: Cells, wanted: ColumnType) -> Converter:
    """A function from any part of the cells to a pandas column. The whole column settles its type."""
    _check_errors(cells, wanted)
    convert = KNOWN.get(wanted.kind, _by_looks)(cells, wanted)
    return lambda part: wanted.restored(convert(part).rename(cells.name))


def _check_errors(cells: Cells, wanted: ColumnType) -> None:
    meant = [*map(str, wanted.values), *cells.markers]
    if cells.first(lambda part: pc.or_(pc.starts_with(part, "#"), pc.starts_with(part, "Err:"))):
        cells.refuse(
            among([NOT_CALCULATED]), "Open the workbook in a spreadsheet and save it, to calculate it."
        )
        # Among thousands of texts, one that a spreadsheet took for a formula should not stop the work.
        (cells.doubt if wanted.kind == "prose" else cells.refuse)(
            lambda part: like(FORMULA_ERROR)(without(part, meant)),
            "That is a spreadsheet's error. Correct or empty the cell, or give the error to --na.",
        )


def _by_looks(cells: Cells, wanted: ColumnType) -> Converter:
    if wanted.kind == "share" and (shares := as_percentages(cells)):
        return shares
    numbers = Numbers(cells)
    if not cells.first(numbers.stray):
        return _numbers_or_codes(numbers, wanted)
    if cells.first(like(r".*[\d０-９].*")):
        if dates := date_converter(cells, wanted):
            return dates
        _check_strays(numbers)
    elif {each.lower() for each in cells.distinct(FEW)} <= {"true", "false"}:
        return as_booleans(cells, wanted)
    return as_words(cells, wanted)


def _numbers_or_codes(numbers: Numbers, wanted: ColumnType) -> Converter:
    cells = numbers.cells
    say = f"Say --types {cells.name}=text or --types {cells.name}=number."
    if cells.first(like(r"0\d+|[+-]?\d{19,}")):
        digits = not cells.first(lambda part: pc.invert(like(WHOLE)(numbers.spelled(part).fill_null("0"))))
        if digits and cells.first(like(r"[+-]?\d{19,}")):  # an identifier
            return as_words(cells, wanted)
        if wanted.kind == "input":
            cells.refuse(like(r"0\d+"), f"Does the model take a code, with its leading zeros? {say}")
        if digits and wanted.kind == "category":
            return as_words(cells, wanted)
    none = among({"None", "none", "NONE"} - set(cells.markers))
    if cells.first(none) and len(cells.distinct(FEW)) <= FEW:
        cells.doubt(none, f"It is read as an empty cell, though it may be a category. {say}")
    return numbers.converter(wanted)


def _check_strays(numbers: Numbers) -> None:
    cells, stray = numbers.cells, numbers.stray
    numbers.check_spelling()
    strays = cells.count(stray)
    plain = cells.count(lambda part: numbers.spelled(part).is_valid())
    units, codes = (cells.count(both(stray, like(each))) for each in (WITH_UNIT, r"\w+"))
    distinct = len(cells.distinct(FEW))
    if distinct > FEW and plain >= 5 * strays and codes < strays:
        cells.refuse(
            stray,
            "The rest of the column is numbers. Correct that cell, give it to --na, or say "
            f"--types {cells.name}=text.",
        )
    # A few values that repeat, such as 1, 2 and 3+, are categories, unless the odd one stands alone.
    suspect = distinct > FEW or (codes == 0 and (strays == 1 or 2 * distinct > plain + strays))
    if suspect and (2 * plain >= strays or units == strays):
        cells.doubt(stray, "That is not a plain number, so the whole column is read as text.")
