"""Cells as dates, times and durations."""

from datetime import timezone
from itertools import product

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from whybox.errors import WhyboxError
from whybox.io.column_types import ColumnType
from whybox.io.tables.cells import Cells, Numbers

ISO, SERIAL = "ISO8601", "serial"
ISO_DATE = r"\d{4}[-/]\d\d?[-/]\d\d?([T ]\d.*)?"
OFFSET = r".*\d:\d\d(?:\.\d+)? ?(?P<offset>Z|UTC|[+-]\d\d(?::?\d\d)?)"
WORDED = r"(\d\d?[-./ ]\w+[-./ ]|[A-Za-z]+ \d\d?, )\d{4}( .*)?"
DAYS = ["%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"]
DAYS += ["%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"]
TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
SERIALS = f"If it is a date that a spreadsheet saved as a serial number, give --date-format {SERIAL}"


def as_dates(cells: Cells, wanted: ColumnType) -> pd.Series | None:
    """None if the column is not known to hold dates, and no one way to write them fits every cell."""
    given, days = cells.options.date_format or "", Numbers(cells).values
    due = cells.filled & ~cells.among(["NaT"])
    serial = due & (days >= 1) & (days < 100_000) & ("%" not in given)  # up to the year 2173
    readings = {given: _parsed(cells, [given], due)} if "%" in given else {}
    readings[ISO] = _parsed(cells, [ISO], cells.like(ISO_DATE, due))
    if (worded := cells.like(WORDED, due)).any():
        readings |= {d: _parsed(cells, [d + time for time in TIMES], worded) for d in DAYS if d != given}
    unread = {form: due & ~serial & times.isna().to_numpy() for form, times in readings.items()}
    fitting = [form for form in readings if not unread[form].any()]
    if not fitting and wanted.kind == "date":
        cells.refuse(min(unread.values(), key=sum), "Expected dates like 2024-01-31. Or give --date-format.")
    if not fitting:
        return None
    times = readings[fitting[0]]
    if len(fitting) > 1 and fitting[0] != given:
        flags = " or ".join(f"--date-format {form}" for form in fitting)
        unlike = times.notna() & (times != readings[fitting[1]])
        cells.refuse(unlike.to_numpy(), f"Is the day or the month first? Say {flags}.")
    cells.refuse(serial & (given != SERIAL), f"Expected dates in that column. {SERIALS}.")
    counted = pd.to_datetime(np.where(serial, days, np.nan), unit="D", origin="1899-12-30").round("s")
    times = times.mask(serial, counted.as_unit(times.dt.unit)).rename(cells.name)
    return _in_zone(cells, times.dt.as_unit("us") if wanted.dtype is None else times, wanted)


def as_durations(cells: Cells, _: ColumnType) -> pd.Series:
    """A workbook counts in days. Elsewhere a bare number has no unit."""
    numbers = Numbers(cells)
    spans = pd.to_timedelta(pd.Series(cells.text, dtype=object).where(numbers.stray), errors="coerce")
    days = pd.to_timedelta(pd.Series(numbers.values if cells.options.sheet else np.nan, spans.index), "D")
    spans = spans.dt.as_unit("ns").fillna(days.dt.round("us"))
    odd = cells.filled & ~cells.among(["NaT"]) & spans.isna().to_numpy()
    cells.refuse(odd, "Expected durations such as 2 days 01:30:00 in that column.")
    return spans


def _parsed(cells: Cells, forms: list[str], tried: np.ndarray) -> pd.Series:
    """Times with an offset are in UTC, and none has a zone."""
    texts = pc.replace_substring_regex(cells.text, " ?UTC$", "Z") if ISO in forms else cells.text
    times, zoned = np.full(len(texts), "NaT", "datetime64[us]"), cells.like(OFFSET, tried)
    # Those with an offset go apart, since pandas 2 lends one cell's offset to the next.
    for form, alike in product(forms, (zoned, tried & ~zoned)):
        if (left := alike & np.isnat(times)).any():
            try:
                parsed = pd.to_datetime(texts.filter(left).tolist(), format=form, errors="coerce", utc=True)
            except ValueError as error:
                raise WhyboxError(f"Cannot use --date-format {form}: {error}.") from error
            times = times.astype(np.result_type(times, (found := parsed.tz_convert(None)).dtype))
            times[left] = found
    return pd.Series(times)


def _in_zone(cells: Cells, times: pd.Series, wanted: ColumnType) -> pd.Series:
    """The fit's zone; or in a first file, the offset from UTC that all its times share."""
    zone, zoned = wanted.zone, cells.like(OFFSET)
    if wanted.dtype is None:
        held = pc.struct_field(pc.extract_regex(cells.text, f"^{OFFSET}$"), 0).filter(cells.filled).unique()
        shifts = {each and pd.Timestamp(f"2000-01-01 00:00 {each}").utcoffset() for each in held.tolist()}
        if len(shifts) > 1 and any(shifts) and wanted.kind == "input":
            cells.doubt(zoned, "The offsets differ, so the model gets UTC. Parquet would keep a time zone.")
        zone = timezone(shift) if len(shifts) == 1 and (shift := shifts.pop()) else None
    if zone is None:
        return times
    local = ColumnType("date", pd.DatetimeTZDtype(times.dt.unit, zone)).restored(times.mask(zoned))
    return times.dt.tz_localize("UTC").dt.tz_convert(zone).where(zoned, local)
