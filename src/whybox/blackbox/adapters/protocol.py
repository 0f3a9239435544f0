"""What an adapter provides: a model as a function of a batch, and what the model says about itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from whybox.io.column_types import ColumnType


@dataclass(frozen=True)
class Declaration:
    """A model's metadata. None stands for what it does not say."""

    name: str  # the same in every process, unlike a repr with an address in it
    kind: str | None = None  # of its output
    unclear: str | None = None  # why the kind must not be guessed
    one_against_all: bool = False  # its probabilities are still to be divided by their sum
    classes: list[Any] | None = None
    threshold: float | None = None  # the second class is chosen from this probability up
    columns: list[str] | None = None
    respelled: bool = False  # `columns` may differ from the user's in punctuation
    column_types: dict[str, ColumnType] = field(default_factory=dict)
    width: int | None = None  # of a row
    image_form: dict[str, Any] = field(default_factory=dict)  # the preprocessing that its input settles
    network: bool = False  # it may hold layers that act at random, or across a batch


class ModelAdapter(ABC):
    """A model of one library, as a function of a batch."""

    declared: Declaration

    @property
    def decide(self) -> Callable[[Any], Any] | None:
        """The model's own decisions for a batch, if it gives them apart from its scores."""
        return None

    @abstractmethod
    def __call__(self, batch: Any, /) -> Any: ...


def padded(rows: int, least: int, most: int | None) -> Iterator[tuple[np.ndarray | slice, int]]:
    """The rows of each batch, and how many of them count. A short batch gets its last row again."""
    for start in range(0, rows, most or rows):
        count = min(most or rows, rows - start)
        whole = slice(start, start + count)
        yield (whole if count >= least else np.arange(start, start + least).clip(max=rows - 1)), count
