"""Where the table lies among a file's first rows: below notes and its header, and below any units."""

import re
from collections import Counter
from itertools import zip_longest
from pathlib import Path

from whybox.errors import WhyboxError, warn
from whybox.io.limits import MAX_COLUMNS
from whybox.io.tables.cells import MISSING
from whybox.io.tables.words import tidy

NUMERIC = re.compile(r"\W*\d[\W\deETZ]*")  # a number, an amount or a date
NO_VALUE = re.compile(r"[-–—−_=:/ ]*|[(\[].*[^\d.,+-].*[)\]]|\[-\]|\(-\)")  # dashes, or a unit in brackets


def header_of(rows: list[list[str]], path: Path, na: tuple[str, ...] | None) -> tuple[list[str], int]:
    """Return the header, and the position of the row at which the data start."""
    at = last = _header_row(rows, path)
    for below in [below for below in range(at + 1, len(rows)) if any(rows[below])][:2]:
        if not _holds_units(rows, below, path, na):
            break
        last = below
    return rows[at], last + 1


def _header_row(rows: list[list[str]], path: Path) -> int:
    """Titles, notes and grouped names leave gaps above columns that hold values; a header does not."""
    if not any(map(any, rows)):
        raise WhyboxError(f"Expected a table in {path}, but it is empty.")
    width = Counter(len(row) for row in rows if any(row)).most_common(1)[0][0]
    filled = [{column for column, cell in enumerate(row) if cell} for row in rows]
    used = set().union(*(cells for cells, row in zip(filled, rows, strict=True) if len(row) == width))
    wide = [at for at, cells in enumerate(filled) if 2 * len(cells) > len(used)]
    first = wide[0] if wide else next(at for at, cells in enumerate(filled) if cells)
    needed = used - {0} or used  # pandas leaves its index unnamed
    at = next((at for at in wide[:10] if filled[at] >= needed), first)
    return first if any(map(_is_number, rows[at])) else at


def names_in(header: list[str], path: Path) -> list[str]:
    if len(header) > MAX_COLUMNS:
        raise WhyboxError(f"{path} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}.")
    if any("\0" in name for name in header):
        raise WhyboxError(f"{path} has NUL characters in its header. If it is UTF-16, use --encoding utf-16.")
    if all(map(_is_number, header)) and not all(map(str.isdigit, header)):
        raise WhyboxError(f"Expected column names at the top of {path}, got {header[:5]}. Add a header.")
    return [tidy(name) or f"Unnamed: {at}" for at, name in enumerate(header)]


def _holds_units(rows: list[list[str]], at: int, path: Path, na: tuple[str, ...] | None) -> bool:
    """Whether a row has only dashes, or only words above columns of numbers. If it may be data, stop."""
    empty, units, others = {"", "?", "None", *(MISSING if na is None else na)}, list[str](), list[str]()
    for cell, *below in zip_longest(*rows[at:], fillvalue=""):
        values = [each for each in below if each not in empty]
        if NUMERIC.fullmatch(cell) or (cell in values and not NO_VALUE.fullmatch(cell)):
            return False
        if cell not in {*empty, *values}:
            numeric = len(list(filter(NUMERIC.fullmatch, values))) > 0.8 * len(values)
            (units if numeric else others).append(cell)
    if not units and not (len(rows[at]) > 1 and all(map(NO_VALUE.fullmatch, rows[at]))):
        return False
    said = f"Row {at + 1} of {path}, with {next(filter(None, units + rows[at]))[:40]!r}, seems to hold units"
    if not all(map(NO_VALUE.fullmatch, others)) and sum(not NO_VALUE.fullmatch(each) for each in units) < 2:
        raise WhyboxError(f"{said}. Remove it; or if that stands for an empty cell, give it to --na.")
    warn(f"{said}, and is left out.")
    return True


def _is_number(cell: str) -> bool:
    return cell.lstrip("+-").replace(".", "").replace(",", "").isdigit()
