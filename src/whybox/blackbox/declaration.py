"""What a model says about itself, in one form for every library."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

import pandas as pd

ColumnType: TypeAlias = str | pd.CategoricalDtype  # as text: "text", "number" or "integer"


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
    column_types: dict[str, ColumnType] | None = None
    column_words: dict[str, list[str]] = field(default_factory=dict)  # those that it knows in text
    width: int | None = None  # of a row
    image_form: dict[str, Any] = field(default_factory=dict)  # the preprocessing that its input settles
    network: bool = False  # it may hold layers that act at random, or across a batch


class Front(Protocol):
    """A model of one library, as a function of a batch."""

    declared: Declaration

    @property
    def decide(self) -> Callable[[Any], Any] | None:
        """The model's own decisions for a batch, if it gives them apart from its scores."""

    def __call__(self, batch: Any, /) -> Any: ...
