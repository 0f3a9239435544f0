"""Where the table lies in a text file or a workbook: its separator, its header and its body."""

import csv
import gzip
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from whybox.data.columns import find
from whybox.data.limits import MAX_COLUMNS, MAX_UNPACKED_RATIO
from whybox.data.table_options import TableOptions
from whybox.data.tables.workbook import WORKBOOKS, sheet_rows
from whybox.errors import WhyboxError

SEPARATORS = "\t;|,"  # in a tie the comma loses, since it also stands inside numbers and text
TOP_ROWS = 200
BLOCK = 2**20
QUOTED = re.compile(
    rf'(?<![^{SEPARATORS}])"[^"]*(?:""[^"]*)*("|\Z)'
)  # a cell; its end may be on a later line


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str]
    skip: int  # rows up to and including the header


def copy_as_text(path: Path, copy: Path, options: TableOptions) -> None:
    """Write the file as plain UTF-8 text with one kind of line end. Those within texts stay as they are."""
    with copy.open("w", encoding="utf-8", newline="") as out:
        if path.suffix.lower() in WORKBOOKS:
            csv.writer(out, lineterminator="\n").writerows(sheet_rows(path, options))
            return
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        most = max(MAX_UNPACKED_RATIO * path.stat().st_size, 2**26)
        try:
            with opener(path, "rt", encoding=options.encoding, newline=options.prose and "") as text:
                for block in _lines(text) if options.prose else iter(partial(text.read, BLOCK), ""):
                    most -= out.write(block)
                    if most < 0 and opener is gzip.open:
                        raise WhyboxError(f"{path} unpacks over {MAX_UNPACKED_RATIO}-fold. Unpack it first.")
        except UnicodeError as error:
            raise WhyboxError(
                f"{path} is not {options.encoding} text. If it is a CSV, name its encoding, as in --encoding "
                "cp1252 or --encoding utf-16. Other tables must end in .parquet, .xlsx or .gz."
            ) from error
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise WhyboxError(f"Cannot unpack {path}: {error}. Is it whole?") from error


def _lines(text: TextIO) -> Iterator[str]:
    """Each line that ends a row, and not one within a quoted cell, gets a plain line end."""
    within = False
    while line := text.readline(BLOCK):
        within = QUOTED.findall('"' * within + line)[-1:] == [""]
        yield line if within or line[-1] not in "\r\n" else line.rstrip("\r\n") + "\n"


def find_layout(copy: Path, path: Path, prose: str | None = None) -> Layout:
    """The separator that gives most rows one width, and the first row that names that many columns."""
    separators = "," if path.suffix.lower() in WORKBOOKS else SEPARATORS
    readings = {separator: _top(copy, separator) for separator in separators}
    if prose and (alone := _one_column(readings, prose)):
        return alone
    separator = max(readings, key=lambda each: _regularity(readings[each]))
    if not _regularity(readings[separator])[0]:
        separator = "\t" if path.suffix.lower() == ".tsv" else ","
    rows = readings[separator]
    if not any(map(any, rows)):
        raise WhyboxError(f"Expected a table in {path}, but it is empty or not readable as CSV.")
    width = Counter(len(row) for row in rows if any(row)).most_common(1)[0][0]
    start = _header_row(rows, width)
    return Layout(separator, _names(rows[start], path), start + 1)


def _one_column(readings: dict[str, list[list[str]]], name: str) -> Layout | None:
    """The layout of a file of texts alone, whose punctuation can look like a separator."""
    separator = min(readings, key=lambda each: sum(len(row) > 1 for row in readings[each]))
    for at, row in enumerate(readings[separator][:10]):
        if all(rows[at : at + 1] == [row] for rows in readings.values()) and row and find(name, row[:1]):
            return Layout(separator, row, at + 1)
    return None


def _header_row(rows: list[list[str]], width: int) -> int:
    """Titles, notes and grouped names leave gaps above columns that hold values; a header does not."""
    filled = [{column for column, cell in enumerate(row) if cell} for row in rows]
    used = set().union(*(cells for cells, row in zip(filled, rows, strict=True) if len(row) == width))
    wide = [at for at, cells in enumerate(filled) if 2 * len(cells) > len(used)]
    first = wide[0] if wide else next(at for at, cells in enumerate(filled) if cells)
    needed = used - {0} or used  # pandas leaves its index unnamed
    for at in wide[:10]:
        if filled[at] >= needed:
            return first if at != first and any(map(_is_number, rows[at])) else at
    return first


def _top(copy: Path, separator: str) -> list[list[str]]:
    with copy.open(encoding="utf-8-sig", newline="") as text:
        try:
            rows = islice(csv.reader(text, delimiter=separator, skipinitialspace=True), TOP_ROWS)
            return [[cell.strip() for cell in row] for row in rows]
        except csv.Error:
            return []


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    widths = Counter(len(row) for row in rows if len(row) > 1 and any(row))
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    return (count, width) if 3 * count > sum(map(any, rows)) else (0, 0)


def _is_number(cell: str) -> bool:
    return cell.lstrip("+-").replace(".", "").replace(",", "").isdigit()


def _names(header: list[str], path: Path) -> list[str]:
    if len(header) > MAX_COLUMNS:
        raise WhyboxError(f"{path} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}.")
    if any("\0" in name for name in header):
        raise WhyboxError(f"{path} has NUL characters in its header. If it is UTF-16, use --encoding utf-16.")
    if any(_is_number(name) and not name.isdigit() for name in header) and all(map(_is_number, header)):
        raise WhyboxError(f"Expected column names at the top of {path}, got {header[:5]}. Add a header.")
    names = [unicodedata.normalize("NFC", name).replace("\xa0", " ") for name in header]
    for name, count in Counter(names).items():
        if name and count > 1:
            raise WhyboxError(f"{count} columns of {path} are named {name!r}. Give each a name of its own.")
    return names
