"""How results print, in a terminal and in a notebook: as a table, or as a sentence for each input."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import islice
from typing import Any

import pandas as pd

from whybox.io.notebook import html_table

MOST_PRINTED = 10  # sentences


class Tabular(ABC):
    @abstractmethod
    def to_frame(self) -> pd.DataFrame: ...

    def _printed(self) -> tuple[pd.DataFrame, list[str]]:
        """The table, and the sentences above it."""
        return self.to_frame(), []

    def _repr_html_(self) -> str:
        table, heading = self._printed()
        return html_table(table, *heading)

    def __repr__(self) -> str:
        table, heading = self._printed()
        return "\n".join([*heading, str(table)])


class Worded(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _printed(self) -> tuple[Iterable[tuple[Any, str]], list[str]]:
        """Each input's name and sentence, made as they are read; and the sentences above them."""

    def _repr_html_(self) -> str:
        lines, heading = self._printed()
        table = pd.DataFrame(islice(lines, MOST_PRINTED), columns=["row", "sentence"])
        return html_table(table, *heading, f"The first {len(table)} of {len(self):,}.")

    def __repr__(self) -> str:
        (lines, heading), more = self._printed(), len(self) - MOST_PRINTED
        first = [f"{row}: {sentence}" for row, sentence in islice(lines, MOST_PRINTED)]
        return "\n".join(heading + first + [f"… and {more:,} more"] * (more > 0))
