"""A column of text as its distinct cells, each of which is judged and converted once."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from whybox.errors import WhyboxError, warn
from whybox.io.table_options import TableOptions

MISSING = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null")


class Cells:
    """Arrays and masks have an entry for each distinct cell. `row` numbers a position in `column`."""

    def __init__(
        self, name: str, column: pa.ChunkedArray, row: Callable[[int], int], options: TableOptions
    ) -> None:
        coded = column.fill_null("").combine_chunks().dictionary_encode()
        self.name, self.row, self.options = name, row, options
        self.codes, self.raw = coded.indices.to_numpy(), coded.dictionary
        self.text, self.counts = pc.utf8_trim_whitespace(self.raw), np.bincount(self.codes)
        self.markers = MISSING if options.na is None else options.na
        self.filled = ~self.among(["", *self.markers])

    def like(self, pattern: str, among: np.ndarray | None = None) -> np.ndarray:
        """Which cells match in full. Only those `among` are tried."""
        found = np.ones(len(self.text), bool) if among is None else among.copy()
        if found.any():
            found[found] = pc.match_substring_regex(self.text.filter(found), f"^(?:{pattern})$")
        return found

    def among(self, words: Iterable[str]) -> np.ndarray:
        return pc.is_in(self.text, pa.array(list(words), pa.string())).to_numpy(False)

    def refuse(self, mask: np.ndarray, advice: str) -> None:
        """Stop at the first cell in the mask, if there is one."""
        if mask.any():
            raise WhyboxError(self._message(mask, advice))

    def doubt(self, mask: np.ndarray, advice: str) -> None:
        if mask.any():
            warn(self._message(mask, advice))

    def _message(self, mask: np.ndarray, advice: str) -> str:
        row, value = self.row(int(mask[self.codes].argmax())), self.text[int(mask.argmax())].as_py()
        return f"Row {row}, column {self.name!r} has {value[:60]!r}. {advice}"
