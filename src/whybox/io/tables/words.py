"""Cells as text, spelled as the fit knew it."""

import re
import unicodedata
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from whybox.io.column_types import ColumnType
from whybox.io.concepts import CODE
from whybox.io.tables.cells import Cells

KEEP = "If it is a value, give --na '' or the words that do stand for an empty cell."
DROP = "If it stands for an empty cell, give it to --na."


def tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip()


def as_typed(cells: Cells, _: ColumnType) -> pd.Series:
    return _series([tidy(cell) or np.nan for cell in cells.raw.tolist()])


def as_prose(cells: Cells, _: ColumnType) -> pd.Series:
    """A text such as NA or 007 is what its writer wrote, unless the user says that it marks an empty cell."""
    return _series(["" if cell in (cells.options.na or ()) else cell for cell in cells.raw.tolist()])


def as_text(cells: Cells, wanted: ColumnType) -> pd.Series:
    known = {str(each): each for each in wanted.values}
    near = _unique([(tidy(text), each) for text, each in known.items()]) | _as_numbers_spell(cells, wanted)
    near |= {each: np.nan for each in _markers(cells, wanted) if each or wanted.gaps or each not in near}
    # Spaces around a value belong to it, as they do when pandas reads the file, if they did in the fit.
    unseen = wanted.stated or (wanted.dtype is not None and not wanted.complete)
    padded = any(text != tidy(text) for text in known) if known else unseen
    if not (known or padded) and wanted.dtype is None and wanted.kind in ("input", "text"):
        advice = f"If the model was trained with them, give --types {cells.name}=text."
        spaced = cells.filled & (np.array(cells.raw) != np.array(cells.text))
        cells.doubt(spaced, f"The spaces around such values are dropped. {advice}")

    def word(cell: str) -> Any:
        found = near.get(tidy(cell), cell if padded else tidy(cell))
        return found if found is np.nan else known.get(cell, found)

    return _series(list(map(word, cells.raw.tolist())))


def as_words(cells: Cells, wanted: ColumnType) -> pd.Series:
    """Text of which nothing is known. Yes and no each take their commonest letter case."""
    if (cells.filled & ~cells.like("(?i:true|false|yes|no|y|n|0|1)")).any():
        return as_text(cells, ColumnType(wanted.kind, complete=True))
    words = cells.text.tolist()
    usual = {word.lower(): word for _, word in sorted(zip(cells.counts, words, strict=True))}
    return _series([usual[word.lower()] for word in words]).where(cells.filled)


def _markers(cells: Cells, wanted: ColumnType) -> set[str]:
    """The words that stand for an empty cell. NA does to pandas, though it may be Namibia."""
    if cells.options.na is not None:
        return {"", *cells.options.na}
    markers = set(cells.markers) - {tidy(str(each)) for each in wanted.values}
    if wanted.complete:
        if wanted.kind == "input" or cells.like(CODE)[cells.filled].all():
            cells.doubt(cells.among({"NA"} & markers), f"It is read as an empty cell. {KEEP}")
        return {"", *markers}
    # The fit may have had such a value. It is one for sure if the fit had no gaps, or if gaps are blank here.
    if wanted.gaps is not False and not cells.among([""]).any():
        cells.refuse(cells.among(markers) & bool(wanted.gaps), f"{DROP} {KEEP}")
        cells.doubt(cells.among(markers), f"It is read as text. {DROP}")
    return {""}


def _as_numbers_spell(cells: Cells, wanted: ColumnType) -> dict[str, Any]:
    """Map what a spreadsheet makes of the fit's values, as 2139 of 02139 or TRUE of true, back to them."""
    known = {str(each): each for each in wanted.values}
    digits = [text for text in known if re.fullmatch("[0-9]+", text)]
    pairs = [((text.lstrip("0") or "0") + end, text) for text in digits for end in ("", ".0")]
    truths = [text for text in known if text.lower() in ("true", "false")]
    pairs += [(case(text), text) for text in truths for case in (str.upper, str.title)]
    held = set(map(tidy, known))
    bare = {spelled: known[text] for spelled, text in _unique(pairs).items() if spelled not in held}
    if (lost := cells.among(bare)).any():
        meant = bare[cells.text.filter(lost)[0].as_py()]
        cells.doubt(lost, f"It is read as the fit's {meant!r}, and the others likewise.")
    widths = set(map(len, digits))
    if len(digits) == len(known) and len(widths) == 1 and min(digits)[0] == "0" and not wanted.complete:
        cells.refuse(
            cells.like(r"\d+", cells.filled & ~lost) & (np.array(pc.utf8_length(cells.text)) < min(widths)),
            f"The fit's codes have {min(widths)} digits, so this one may have lost leading zeros. Save the "
            f"column as text; or if it is right, give --types {cells.name}=text.",
        )
    return bare


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The keys that stand only once."""
    counts = Counter(key for key, _ in pairs)
    return {key: value for key, value in pairs if counts[key] == 1}


def _series(values: list[Any]) -> pd.Series:
    """In the dtype that pandas gives text, also where a chunk has none."""
    texts = all(isinstance(each, str) or each is np.nan for each in values)
    return pd.Series(values, dtype=pd.Series([""]).dtype if texts else object)
