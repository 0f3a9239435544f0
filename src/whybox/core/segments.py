"""The pieces of one input: words, regions or columns. They are concepts that it has, and an edit removes."""

from abc import abstractmethod
from collections.abc import Callable
from operator import itemgetter
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from whybox.core.candidates import NEARLY_BLANK
from whybox.core.concepts import Batch, Concepts
from whybox.core.domain import Domain, Piece
from whybox.core.views import View

Gap = Callable[[Any], np.ndarray]
"""From inputs, to how far each falls short of another decision: negative once it has one."""


class One(NamedTuple):
    """One input that a user asks about."""

    domain: Domain
    batch: Any  # of that input alone
    single: Callable[[Any], Any] = itemgetter(0)  # from such a batch, back to the input's own type
    advice: str = ""  # if it has no pieces


class Segments(Concepts[Batch]):
    """They stand in an order in which every natural part is a run. The controls are those of `Placed`."""

    descriptions: list[str]
    shares: np.ndarray  # of the input, for each piece
    joints: np.ndarray  # from each piece to the next: the highest is cut first
    promise: np.ndarray | float = 1.0  # how much each is expected to matter, for its size
    queries: int  # about the most that an answer about the input may take

    @abstractmethod
    def without(self, inputs: Batch, gone: np.ndarray) -> Batch:
        """Copies of the input, each less the pieces that its line of `gone` marks."""

    @abstractmethod
    def place(self, marked: np.ndarray) -> Any:
        """Where some pieces lie, for a program."""

    @abstractmethod
    def named(self, marked: np.ndarray) -> list[str]:
        """The same, for a reader."""

    def implies(self, marked: np.ndarray, change: Piece) -> bool:
        """Whether a reader who removes what is `named` makes just this change, so that it needs no words."""
        return False

    def drawn(self, inputs: Batch, marked: np.ndarray) -> list[View]:
        return inputs.render({"": [self.place(marked)]})

    @property
    def sizes(self) -> np.ndarray:
        return np.full(len(self.shares), 2)

    @property
    def controlled(self) -> np.ndarray:
        """The pieces that leave a hole. The others get a real input's values, which need no control."""
        return np.ones(len(self.shares), dtype=bool)

    def read(self, inputs: Batch) -> np.ndarray:
        return np.ones((len(inputs), len(self.shares)), np.int8)

    def edit(self, inputs: Batch, current: np.ndarray, wanted: np.ndarray) -> Batch:
        return self.without(inputs, wanted == 0)

    def control_edit(self, inputs: Batch, current: np.ndarray, wanted: np.ndarray) -> Batch:
        """As many other pieces, drawn by the edit itself."""
        gone = (wanted == 0) & ~self.controlled
        for line, kept in zip(gone, wanted > 0, strict=True):
            others = np.random.default_rng(crc32(kept)).permutation(np.flatnonzero(kept & self.controlled))
            line[others[: np.sum(~kept & self.controlled)]] = True
        return self.without(inputs, gone)

    def alone(self, inputs: Batch, current: np.ndarray, kept: np.ndarray) -> Batch:
        return self.without(inputs, ~kept)

    def emptied(self, inputs: Batch, current: np.ndarray, removed: np.ndarray) -> np.ndarray:
        return removed @ (self.shares * self.controlled) > 1 - NEARLY_BLANK
