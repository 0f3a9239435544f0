"""Cells as text, spelled as the fit knew it."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from whybox.data.column_types import ColumnType
from whybox.data.concepts import CODE
from whybox.data.tables.cells import Cells, Converter, among, like, trimmed, without
from whybox.errors import warn

ANSWERS = {"true", "false", "yes", "no", "y", "n", "0", "1"}
KEEP = "If it is a value, give --na '' or the words that do stand for an empty cell."
DROP = "If it stands for an empty cell, give it to --na."


def as_typed(cells: Cells, _: ColumnType) -> Converter:
    return lambda part: _each_distinct(trimmed(part), _tidy)


def as_prose(cells: Cells, _: ColumnType) -> Converter:
    """A text such as NA or 007 is what its writer wrote, unless the user says that it marks an empty cell."""
    return lambda part: without(part, cells.options.na or ()).fill_null("").to_pandas()


def as_text(cells: Cells, wanted: ColumnType) -> Converter:
    known = {str(each): each for each in wanted.values}
    markers = _markers(cells, wanted, known)
    padded = _keeps_spaces(cells, wanted)
    near = _unique((_tidy(text), each) for text, each in known.items())
    near |= _lost_in_spreadsheets(cells, wanted, known)
    if "" in near and not wanted.gaps:
        markers -= {""}

    def word(cell: str) -> Any:
        text = _tidy(cell)
        if text in markers:
            return np.nan
        return known[cell] if cell in known else near.get(text, cell if padded else text)

    return lambda part: _each_distinct(part, word)


def as_words(cells: Cells, wanted: ColumnType) -> Converter:
    """Text of which nothing is known. Yes and no each take their commonest letter case."""
    counts = cells.distinct(100)
    if counts and {each.lower() for each in counts} <= ANSWERS:
        usual = {word.lower(): word for word in sorted(counts, key=lambda word: (counts[word], word))}
        return lambda part: _each_distinct(cells.filled(part), lambda cell: usual[cell.lower()])
    return as_text(cells, ColumnType(wanted.kind, complete=True))


def _keeps_spaces(cells: Cells, wanted: ColumnType) -> bool:
    """Whether spaces around a value belong to it, as they do when pandas reads the file."""
    if wanted.values:
        return any(str(each) != _tidy(str(each)) for each in wanted.values)
    if wanted.stated or (wanted.dtype is not None and not wanted.complete):
        return True
    if wanted.dtype is None and wanted.kind in ("input", "text") and cells.padded():
        warn(
            f"The spaces around the values of the column {cells.name!r} are dropped. If the model was "
            f"trained with them, give --types {cells.name}=text."
        )
    return False


def _markers(cells: Cells, wanted: ColumnType, known: dict[str, Any]) -> set[str]:
    """The words that stand for an empty cell. NA does to pandas, though it may be Namibia."""
    if cells.options.na is not None:
        return {"", *cells.options.na}
    markers = set(cells.markers) - {_tidy(each) for each in known}
    if wanted.complete:
        if (
            "NA" in markers
            and cells.first(among(["NA"]))
            and (wanted.kind == "input" or not cells.first(cells.other_than(CODE)))
        ):
            cells.doubt(among(["NA"]), f"It is read as an empty cell. {KEEP}")
        return {"", *markers}
    # The fit may have had such a value. It is one for sure if the fit had no gaps, or if gaps are blank here.
    if wanted.gaps is not False and cells.first(among(markers)) and not cells.first(pc.is_null):
        if wanted.gaps:
            cells.refuse(among(markers), f"{DROP} {KEEP}")
        cells.doubt(among(markers), f"It is read as text. {DROP}")
    return {""}


def _lost_in_spreadsheets(cells: Cells, wanted: ColumnType, known: dict[str, Any]) -> dict[str, Any]:
    """The fit's values, under the spellings that they get once taken for numbers or truth values."""
    digits = {text: each for text, each in known.items() if re.fullmatch("[0-9]+", text)}
    bare = _unique((text.lstrip("0") or "0", each) for text, each in digits.items())
    bare |= {f"{text}.0": each for text, each in bare.items()}
    truths = {text: each for text, each in known.items() if text.lower() in ("true", "false")}
    bare |= _unique((case(text), each) for text, each in truths.items() for case in (str.upper, str.title))
    held = {_tidy(text) for text in known}
    bare = {text: each for text, each in bare.items() if text not in held}
    if bare and (found := cells.first(among(bare))):
        cells.doubt(among(bare), f"It is read as the fit's {bare[found[1]]!r}, and the others likewise.")
    widths = set(map(len, digits))
    if len(digits) == len(known) and len(widths) == 1 and any(text[0] == "0" for text in digits):
        width = widths.pop()
        if 1 < width < 100 and not wanted.complete:
            cells.refuse(
                lambda part: like(rf"\d{{1,{width - 1}}}")(without(part, [*bare, *cells.markers])),
                f"The fit's codes have {width} digits, so this one may have lost leading zeros. Save the "
                f"column as text; or if it is right, give --types {cells.name}=text.",
            )
    return bare


def _unique(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """The keys that stand only once."""
    found: dict[str, list[Any]] = {}
    for key, value in pairs:
        found.setdefault(key, []).append(value)
    return {key: values[0] for key, values in found.items() if len(values) == 1}


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip()


def _each_distinct(part: pa.Array, change: Callable[[str], Any]) -> pd.Series:
    coded = part.dictionary_encode()
    values = np.fromiter((*map(change, coded.dictionary.to_pylist()), np.nan), object)
    return pd.Series(values[coded.indices.fill_null(-1).to_numpy()].tolist(), dtype=_text_dtype(values))


def _text_dtype(values: np.ndarray) -> Any:
    """That which pandas gives text, also where a chunk has none."""
    return (
        pd.Series([""]).dtype if all(isinstance(each, str) or each is np.nan for each in values) else object
    )
