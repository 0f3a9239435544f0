"""A workbook's sheet as rows of text."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError, fromstring, iterparse
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from whybox.data.limits import MAX_UNPACKED_DOCUMENT, check_unpacked
from whybox.data.table_options import TableOptions
from whybox.errors import WhyboxError, unknown, warn

WORKBOOKS = (".xlsx", ".xlsm")
NOT_CALCULATED = "#formula with no value"


def sheet_rows(path: Path, options: TableOptions) -> list[list[str]]:
    """From the cell A1 on, so that positions are the sheet's own."""
    try:
        with ZipFile(path) as archive:
            check_unpacked(archive, MAX_UNPACKED_DOCUMENT, "Save it as CSV or Parquet.")
            sheet = _chosen(CalamineWorkbook.from_path(path), options.sheet, path)
            cells = sheet.to_python(skip_empty_area=False) if sheet.height else []
            rows = [[_text(each, options.decimal) for each in row] for row in cells]
            for row, column, error in _errors(archive, sheet.name):
                rows += [[] for _ in range(row + 1 - len(rows))]
                rows[row] += [""] * (column + 1 - len(rows[row]))
                rows[row][column] = error
    except (BadZipFile, CalamineError, ParseError, KeyError) as error:
        raise WhyboxError(f"Cannot read {path} as a workbook: {error}. Save it again as .xlsx.") from error
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]


def letters(column: int) -> str:
    """A for 0, and AA for 26."""
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _chosen(book: CalamineWorkbook, name: str | None, path: Path) -> Any:
    if name is not None:
        if name not in book.sheet_names:
            raise unknown("sheet", name, book.sheet_names)
        return book.get_sheet_by_name(name)
    shown = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    sheet = max(map(book.get_sheet_by_name, shown or book.sheet_names), key=lambda s: s.height * s.width)
    if len(book.sheet_names) > 1:
        warn(f"Reading the largest visible sheet of {path}, {sheet.name!r}. Choose another with --sheet.")
    return sheet


def _text(value: Any, decimal: str) -> str:
    if isinstance(value, float):
        # With the mark that --decimal gives for the text cells beside it.
        return str(int(value)) if value.is_integer() else repr(value).replace(".", decimal)
    return str(value)


def _errors(archive: ZipFile, sheet: str) -> Iterator[tuple[int, int, str]]:
    """The row, column and text of errors and of formulas that were never calculated: calamine blanks both."""
    row, column = 0, -1
    with archive.open(_part(archive, sheet)) as xml:
        for event, element in iterparse(xml, ("start", "end")):
            tag = element.tag.rpartition("}")[2]
            if tag == "row" and event == "start":
                row, column = int(element.get("r", row + 1)), -1
            elif tag == "row":
                element.clear()
            elif tag == "c" and event == "end":
                name, kind = re.match("[A-Z]*", element.get("r", "")), element.get("t")
                column = _position(name[0]) if name and name[0] else column + 1
                inner = {each.tag.rpartition("}")[2]: each.text for each in element}
                if kind == "e":
                    yield row - 1, column, inner.get("v") or NOT_CALCULATED
                elif "f" in inner and not inner.get("v") and kind not in ("str", "inlineStr"):
                    yield row - 1, column, NOT_CALCULATED


def _position(name: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**at for at, letter in enumerate(reversed(name))) - 1


def _part(archive: ZipFile, sheet: str) -> str:
    """The file in the archive that holds a sheet's cells."""
    sheets = {
        each.get("name"): each for each in fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    }
    link = {key.rpartition("}")[2]: value for key, value in sheets[sheet].items()}["id"]
    targets = {
        e.get("Id"): e.get("Target", "") for e in fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    }
    return posixpath.normpath(posixpath.join("/xl", targets[link])).lstrip("/")
