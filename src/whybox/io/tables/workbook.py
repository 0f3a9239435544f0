"""A workbook's sheet as rows of text."""

import csv
import io
import re
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from whybox.errors import WhyboxError, unknown, warn
from whybox.io.column_types import TableOptions
from whybox.io.limits import MAX_UNPACKED_DOCUMENT, check_unpacked

WORKBOOKS = (".xlsx", ".xlsm")
NOT_CALCULATED = "#formula with no value"
# calamine blanks errors, and formulas that were never calculated. In a copy, both become cells of text.
ERROR = re.compile(rb""" t=["']e["'](?=[^<>]*>)""")
AS_TEXT = rb'<\1c\2 t="str"><\1v>%s</\1v>' % NOT_CALCULATED.encode()
FORMULA = re.compile(
    rb"""<(\w+:|)c\b(?![^<>]* t=["'](?:str|inlineStr))(?=[^<>]*?( r=\S\w+\S)|)[^<>]*(?<!/)>\s*"""
    rb"<\1f\b[^<>]*(?:/>|>[^<]*</\1f>)\s*(?:<\1v\s*/>|<\1v></\1v>)?\s*(?=</\1c>)"
)


def sheet_as_csv(path: Path, options: TableOptions) -> tuple[str, io.StringIO]:
    """The sheet's name, and its rows from the first on, so that their numbers are its own."""
    copy, named = io.BytesIO(), options.sheet
    try:
        with ZipFile(path) as archive, ZipFile(copy, "w") as changed:
            check_unpacked(archive, MAX_UNPACKED_DOCUMENT, "Save it as CSV or Parquet.")
            for name in archive.namelist():
                changed.writestr(name, ERROR.sub(b' t="str"', FORMULA.sub(AS_TEXT, archive.read(name))))
        copy.seek(0)
        book = CalamineWorkbook.from_filelike(copy)
        if named not in (None, *book.sheet_names):
            raise unknown("sheet", named, book.sheet_names)
        shown = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        sheets = map(book.get_sheet_by_name, [named] if named else shown or book.sheet_names)
        sheet = max(sheets, key=lambda each: each.height * each.width)
    except (BadZipFile, zlib.error, CalamineError) as error:
        raise WhyboxError(f"Cannot read {path} as a workbook: {error}. Save it again as .xlsx.") from error
    if not named and len(book.sheet_names) > 1:
        warn(f"Reading the largest visible sheet of {path}, {sheet.name!r}. Choose another with --sheet.")
    rows, text = sheet.to_python(skip_empty_area=False) if sheet.height else [], io.StringIO(newline="")
    csv.writer(text).writerows([_text(each, options.decimal) for each in row] for row in rows)
    text.seek(0)
    return sheet.name, text


def _text(value: Any, decimal: str) -> str:
    if isinstance(value, float):  # with the mark that --decimal gives for the text cells beside it
        return str(int(value)) if value.is_integer() else repr(value).replace(".", decimal)
    return str(value)
