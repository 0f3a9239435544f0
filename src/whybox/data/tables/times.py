"""Cells as dates, times and durations."""

from collections.abc import Callable, Mapping
from datetime import timezone, tzinfo
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whybox.data.column_types import ColumnType
from whybox.data.tables.cells import NOTHING, Cells, Converter, Test, both, like
from whybox.data.tables.numbers import NUMBER, Numbers
from whybox.errors import WhyboxError

ISO = "ISO8601"
ISO_DATE = r"\d{4}[-/]\d\d?[-/]\d\d?([T ]\d.*)?"
OFFSET = r".*\d:\d\d(?:\.\d+)? ?(?P<offset>Z|UTC|[+-]\d\d(?::?\d\d)?)"
WORDED = r"(\d\d?[-./ ]\w+[-./ ]|[A-Za-z]+ \d\d?, )\d{4}( .*)?"
DAYS = ["%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"]
DAYS += ["%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"]
TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
zoned = like(OFFSET)


def as_dates(cells: Cells, wanted: ColumnType) -> Converter:
    found = date_converter(cells, wanted)
    if found is None:
        read = min(_readings(cells).values(), key=lambda each: cells.count(_unread(cells, each)))
        cells.refuse(_unread(cells, read), "Expected dates such as 2024-01-31 there. Or give --date-format.")
    assert found is not None
    return found


def date_converter(cells: Cells, wanted: ColumnType) -> Converter | None:
    """None unless one way to write dates fits every cell."""
    readings = _readings(cells)
    fitting = [form for form, read in readings.items() if not cells.first(_unread(cells, read))]
    if not fitting:
        return None
    read = readings[fitting[0]]
    if len(fitting) > 1 and fitting[0] != cells.options.date_format:
        flags = " or ".join(f"--date-format {form}" for form in fitting)
        cells.refuse(
            lambda part: pa.array((read(part) != readings[fitting[1]](part)) & read(part).notna()),
            f"Is the day or the month first? Say {flags}.",
        )
    zone = _zone(cells, wanted)

    def convert(part: pa.Array) -> pd.Series:
        times, placed = read(part).rename(cells.name), zoned(cells.filled(part)).to_numpy(False)
        if wanted.dtype is None:
            times = times.dt.as_unit("us")
        if zone is None:
            return times
        local = ColumnType("date", pd.DatetimeTZDtype(times.dt.unit, zone)).restored(times.mask(placed))
        return times.dt.tz_localize("UTC").dt.tz_convert(zone).where(placed, local)

    return convert


def as_durations(cells: Cells, _: ColumnType) -> Converter:
    """A workbook counts in days. Elsewhere a bare number has no unit."""

    def read(part: pa.Array) -> pd.Series:
        part = cells.filled(part)
        worded = pc.if_else(like(NUMBER)(part), NOTHING, part)
        spans = pd.to_timedelta(worded.to_pandas().astype(object), errors="coerce").dt.as_unit("ns")
        if not cells.workbook:
            return spans
        days = Numbers(cells).spelled(part).cast(pa.float64()).to_pandas()
        return spans.fillna(pd.to_timedelta(days, "D").dt.round("us"))

    cells.refuse(_unread(cells, read), "Expected durations such as 2 days 01:30:00 in that column.")
    return read


def _readings(cells: Cells) -> Mapping[str, Callable[[pa.Array], pd.Series]]:
    given = cells.options.date_format
    readings = {given: partial(_parsed, cells, [given], ".*")} if given and "%" in given else {}
    readings[ISO] = partial(_parsed, cells, [ISO], ISO_DATE)
    if cells.first(like(WORDED)):
        for day in DAYS:
            readings.setdefault(day, partial(_parsed, cells, [day + time for time in TIMES], WORDED))
    return readings


def _parsed(cells: Cells, forms: list[str], shape: str, part: pa.Array) -> pd.Series:
    """Times with an offset are in UTC, and none has a zone."""
    part = cells.filled(part)
    coded = pc.if_else(like(shape)(part), part, NOTHING).dictionary_encode()
    texts = pc.replace_substring_regex(coded.dictionary, " ?UTC$", "Z") if ISO in forms else coded.dictionary
    spelled, placed = texts.to_numpy(False), zoned(texts).to_numpy(False)
    times = np.full(len(texts) + 1, "NaT", "datetime64[us]")  # the last is for empty cells
    # Those with an offset go apart, since pandas 2 lends one cell's offset to the next.
    for form, alike in product(forms, (placed, ~placed)):
        if len(left := np.flatnonzero(alike & np.isnat(times[:-1]))):
            try:
                parsed = pd.to_datetime(spelled[left], format=form, errors="coerce", utc=True, cache=False)
            except ValueError as error:
                raise WhyboxError(f"Cannot use --date-format {form}: {error}.") from error
            found = parsed.tz_convert(None).to_numpy()
            times = times.astype(np.result_type(times, found))
            times[left] = found
    return pd.Series(times[coded.indices.fill_null(-1).to_numpy()])


def _unread(cells: Cells, read: Callable[[pa.Array], pd.Series]) -> Test:
    return both(cells.other_than("NaT"), lambda part: pa.array(read(part).isna()))


def _zone(cells: Cells, wanted: ColumnType) -> tzinfo | None:
    """The fit's zone; or in a first file, the offset from UTC that all its times share."""
    if wanted.dtype is not None:
        return wanted.zone
    offsets = set[str | None]()
    for part in cells.parts():
        found = pc.extract_regex(cells.filled(part).drop_null(), f"^{OFFSET}$")
        offsets.update(pc.struct_field(found, "offset").unique().to_pylist())
    shifts = {each and pd.Timestamp(f"2000-01-01 00:00 {each}").utcoffset() for each in offsets}
    if len(shifts) > 1 and any(shifts) and wanted.kind == "input":
        cells.doubt(zoned, "The offsets differ, so the model gets UTC. Parquet would keep a time zone.")
    return timezone(shift) if len(shifts) == 1 and (shift := shifts.pop()) else None
