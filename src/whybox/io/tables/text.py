"""A text file or a workbook, cut into cells and kept as a scratch Parquet file of text."""

import csv
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from whybox.errors import WhyboxError, warn
from whybox.io.columns import find
from whybox.io.limits import MAX_UNPACKED_RATIO
from whybox.io.table_options import TableOptions
from whybox.io.tables.layout import header_row, holds_units, names_in
from whybox.io.tables.parquet import BATCH_ROWS, Table
from whybox.io.tables.workbook import WORKBOOKS, sheet_rows

SEPARATORS = "\t;|,"  # in a tie the comma loses, since it also stands inside numbers and text
TOP_ROWS = 200
TOTAL = re.compile(r"(?i)((grand |sub)?totals?|sum):?")
QUOTES = "Remove notes below the table, close any open quote, and quote cells with a separator."
csv.field_size_limit(max(csv.field_size_limit(), 2**22))


def spooled(path: Path, spool: Path, options: TableOptions) -> Table:
    """In the table's options, `sheet` names the sheet if there is one."""
    sheet, held = sheet_rows(path, options) if path.suffix.lower() in WORKBOOKS else (None, None)
    rows = _rows(path, options) if held is None else iter(held)
    top = list(islice(rows, TOP_ROWS))
    bare = [[cell.strip() for cell in row] for row in top]
    at = header_row(bare, path)
    header, names = bare[at], names_in(bare[at], path)
    for below in [below for below in range(at + 1, len(top)) if any(bare[below])][:2]:
        if not holds_units(bare, below, path, options.na):
            break
        top[below] = []
    skipped, schema = [0] * (at + 1), pa.schema([(name, pa.string()) for name in names])
    body = chain.from_iterable(_body(chain(top[at + 1 :], rows), header, skipped, path))
    unused = {at for at, name in enumerate(header) if not name}
    with pq.ParquetWriter(spool, schema, use_dictionary=False, write_statistics=False) as writer:
        size = min(BATCH_ROWS, 2**20 // len(names)) * len(names)
        while cells := list(islice(body, size)):
            columns = [cells[at :: len(names)] for at in range(len(names))]
            unused = {at for at in unused if not "".join(columns[at]).strip()}
            writer.write_table(pa.table(columns, schema=schema))
    table = Table.open(spool, replace(options, sheet=sheet))
    return replace(
        table, schema=pa.schema(each for at, each in enumerate(schema) if at not in unused), skipped=skipped
    )


def _body(
    rows: Iterable[list[str]], header: list[str], skipped: list[int], path: Path
) -> Iterator[list[str]]:
    """The rows that are not empty, but for a last one of totals. Empty ones are noted in `skipped`."""
    width, named = len(header), max(at for at, name in enumerate(header) if name)

    def even(line: int, row: list[str]) -> list[str]:
        if len(row) != width and (len(row) <= named or "".join(row[width:]).strip()):
            raise WhyboxError(
                f"Row {line} of {path}, which begins {row[0][:40]!r}, does not have the header's {width} "
                f"cells. {QUOTES}"
            )
        return row if len(row) == width else (row + [""] * width)[:width]

    last, is_total, totals = None, False, 0
    for line, row in enumerate(rows, len(skipped) + 1):
        if not (first := next(filter(None, map(str.strip, row)), "")):
            skipped.append(line - 1 - len(skipped))
            continue
        if last:
            yield even(*last)
        last, is_total = (line, row), bool(TOTAL.fullmatch(first))
        totals += is_total
    if is_total and totals == 1:
        warn(f"The last row of {path} holds totals, and is left out.")
    elif last:
        yield even(*last)


def _rows(path: Path, options: TableOptions) -> Iterator[list[str]]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    reader = csv.reader([])
    try:
        if opener is gzip.open:
            most = max(MAX_UNPACKED_RATIO * path.stat().st_size, 2**26)
            with gzip.open(path) as packed:
                if packed.seek(most + 1) > most:
                    raise WhyboxError(f"{path} unpacks over {MAX_UNPACKED_RATIO}-fold. Unpack it first.")
        with opener(path, "rt", encoding=options.encoding, newline="") as file:
            top = [line.removeprefix("\ufeff") for line in islice(file, 1)] + list(islice(file, TOP_ROWS))
            separator = _separator(top, options.prose)
            # Spaces outside a cell's quotes are dropped, and any others stay.
            padded = re.compile(rf'(?<![^{separator}]) *+("(?:[^"]++|"")*+") *(?![^{separator}\r\n])')
            lines = (padded.sub(r"\1", each) if '"' in each else each for each in chain(top, file))
            yield from (reader := csv.reader(lines, delimiter=separator, strict=True))
    except UnicodeError as error:
        raise WhyboxError(
            f"{path} is not {options.encoding} text. If it is a CSV, name its encoding, as in --encoding "
            "cp1252 or --encoding utf-16. Other tables must end in .parquet, .xlsx or .gz."
        ) from error
    except (EOFError, zlib.error, OSError) as error:
        raise WhyboxError(f"Cannot read {path}: {error}. Is it whole?") from error
    except csv.Error as error:
        raise WhyboxError(f"Cannot read line {reader.line_num} of {path}: {error}. {QUOTES}") from error


def _separator(top: list[str], prose: str | None) -> str:
    """That which gives most rows one width. A file of texts alone has none, whatever their punctuation."""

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
