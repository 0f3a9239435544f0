"""A text file or a workbook, cut into cells by Arrow and kept as a scratch Parquet file of text.

No library's detection is used for the header or the types. DuckDB's takes a row with a cell too many for
the header, reads a file with a short last row as one column, and guesses whether 01/02/2024 is in January.
"""

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from whybox.errors import WhyboxError, warn
from whybox.io.column_types import TableOptions
from whybox.io.columns import find
from whybox.io.limits import MAX_COLUMNS, MAX_UNPACKED_RATIO
from whybox.io.tables.cells import MISSING
from whybox.io.tables.parquet import Table
from whybox.io.tables.words import tidy
from whybox.io.tables.workbook import WORKBOOKS, sheet_as_csv

SEPARATORS = "\t;|,"  # in a tie the comma loses, since it also stands inside numbers and text
TOP_ROWS = 200
BLOCK = 2**22  # characters that are read at once; no row may be longer
# These two match a row whose cells are joined by \x1f.
BLANK = r"^[\s\xa0\x1f]*$"
TOTAL = r"(?i)^[\s\xa0\x1f]*((grand |sub)?totals?|sum):?[\s\xa0]*(\x1f|$)"
QUOTES = "Remove notes below the table, close any open quote, and quote cells with a separator."
NUMERIC = re.compile(r"\W*\d[\W\deETZ]*")  # a number, an amount or a date
NO_VALUE = re.compile(r"[-–—−_=:/ ]*|[(\[].*[^\d.,+-].*[)\]]|\[-\]|\(-\)")  # dashes, or a unit in brackets
csv.field_size_limit(max(csv.field_size_limit(), BLOCK))


def spooled(path: Path, spool: Path, options: TableOptions) -> Table:
    """Copy the rows below the header, but for empty ones and a last one of totals."""
    try:
        if path.suffix.lower() in WORKBOOKS:
            sheet, rows = sheet_as_csv(path, options)
            return _copied(_blocks(rows, "", ",", path), ",", path, spool, replace(options, sheet=sheet))
        with closing(_opened(path, options.encoding)) as file:
            top = [file.readline().removeprefix("\ufeff"), *islice(file, TOP_ROWS)]
            separator = _separator(top, options.prose)
            blocks = _blocks(file, "".join(top), separator, path)
            return _copied(blocks, separator, path, spool, replace(options, sheet=None))
    except UnicodeError as error:
        raise WhyboxError(
            f"{path} is not {options.encoding} text. If it is a CSV, name its encoding, as in --encoding "
            "cp1252 or --encoding utf-16. Other tables must end in .parquet, .xlsx or .gz."
        ) from error
    except (EOFError, zlib.error, OSError, csv.Error) as error:
        raise WhyboxError(f"Cannot read {path}: {error}. Is it whole?") from error


def _opened(path: Path, encoding: str) -> TextIO:
    if path.suffix.lower() != ".gz":
        return path.open(encoding=encoding, newline="")
    most = max(MAX_UNPACKED_RATIO * path.stat().st_size, 2**26)
    with gzip.open(path) as packed:
        if packed.seek(most + 1) > most:
            raise WhyboxError(f"{path} unpacks over {MAX_UNPACKED_RATIO}-fold. Unpack it first.")
    return gzip.open(path, "rt", encoding=encoding, newline="")


def _separator(top: list[str], prose: str | None) -> str:
    """Return that which gives most rows one width. A file of texts alone has none."""

    def regularity(separator: str) -> tuple[int, int]:
        rows = csv.reader(top, delimiter=separator, skipinitialspace=True)
        widths = [len(row) for row in rows if any(row)]
        width, count = (Counter(each for each in widths if each > 1) or Counter([0])).most_common(1)[0]
        return (count, width) if width and 3 * count > len(widths) else (0, separator == ",")

    for at, line in enumerate(top[:10] if prose else ()):
        if find(prose, [line.strip().strip('"')]):
            top[:at] = ["\n"] * at  # notes
            return "\x1f"
    return max(SEPARATORS, key=regularity)


def _blocks(file: TextIO, rest: str, separator: str, path: Path) -> Iterator[str]:
    """Yield whole rows, without spaces outside quotes. Arrow would let an open quote swallow later rows."""
    cell = rf' *("([^"]|"")*" *|([^ "{separator}\r\n][^{separator}\r\n]*)?)'
    rows = rf"\A({cell}([{separator}]{cell})*(\r\n?|\n))*"
    padded = re.compile(rf'(?<![^{separator}\r\n]) *+("(?:[^"]++|"")*+") *')
    line = 1
    while text := rest + file.read(BLOCK) + file.readline():
        text += "" if text[-1] in "\r\n" else "\n"
        rest = pc.replace_substring_regex(text, rows, "").as_py() if '"' in text else ""
        if not (block := text.removesuffix(rest)):
            raise WhyboxError(f"Cannot read line {line} of {path}, which begins {rest[:40]!r}. {QUOTES}")
        line += block.count("\n") or block.count("\r")
        yield padded.sub(r"\1", block) if ' "' in block or '" ' in block else block


def _copied(blocks: Iterator[str], separator: str, path: Path, spool: Path, options: TableOptions) -> Table:
    first = next(blocks, "")
    top = islice(csv.reader(io.StringIO(first, newline=""), delimiter=separator), TOP_ROWS)
    header, start = header_of([[cell.strip() for cell in row] for row in top], path, options.na)
    next(islice(csv.reader(body := io.StringIO(first, newline=""), delimiter=separator), start - 1, None))
    schema = pa.schema([(name, pa.string()) for name in names_in(header, path)])
    skipped, totals, count = [0] * start, list[int](), 0
    unused = {at for at, name in enumerate(header) if not name}
    with pq.ParquetWriter(spool, schema, use_dictionary=False, write_statistics=False) as writer:
        for block in filter(None, chain([body.read()], blocks)):
            cells = _cells(block, separator, header, count + len(skipped) + 1, path)
            joined = pc.binary_join_element_wise(*cells, "\x1f")
            blank, total = (np.array(pc.match_substring_regex(joined, each)) for each in (BLANK, TOTAL))
            before = count + np.cumsum(~blank)
            skipped += before[blank].tolist()
            totals, count = totals + before[total].tolist(), int(before[-1])
            unused = {at for at in unused if not "".join(cells[at].unique().tolist()).strip()}
            writer.write_table(pa.table(cells, schema=schema).filter(~blank))
    if totals == [count]:
        warn(f"The last row of {path} holds totals, and is left out.")
    table, used = Table.open(spool, options), [each for at, each in enumerate(schema) if at not in unused]
    piece = replace(table.pieces[0], stop=count - (totals == [count]))
    return replace(table, pieces=[piece], schema=pa.schema(used), skipped=skipped)


def _cells(block: str, separator: str, header: list[str], line: int, path: Path) -> list[pa.ChunkedArray]:
    """Return a column for each of the header's cells. `line` is the number of the block's first row."""
    data, names, width = block.encode(), [str(at) for at in range(len(header))], len(header)
    with suppress(pa.ArrowInvalid):  # Arrow takes only rows of one length
        return read_csv(
            pa.BufferReader(data),
            ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names),
            ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
            ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ).columns
    rows = list(csv.reader(io.StringIO(block, newline=""), delimiter=separator))
    named = max(at for at, name in enumerate(header) if name)
    for number, row in enumerate(rows, line):
        uneven = len(row) <= named or "".join(row[width:]).strip()
        if uneven and not any(re.match(each, "\x1f".join(row)) for each in (BLANK, TOTAL)):
            raise WhyboxError(
                f"Row {number} of {path}, which begins {row[0][:40]!r}, does not have the header's {width} "
                f"cells. {QUOTES}"
            )
        row += [""] * (width - len(row))
    return [pa.chunked_array([[row[at] for row in rows]], pa.string()) for at in range(width)]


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
    if width == 2 and filled[:2] == [{1}, {0, 1}] and _is_number(rows[1][0]):
        return 0  # pandas' index, beside one column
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
