"""Where in an input some concepts live: in all of it, or in one text column of a table."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from whybox.modalities.protocol import Inputs
from whybox.modalities.table import Rows
from whybox.modalities.text import Text, Texts
from whybox.tags import stored


class Site(Protocol):
    def view(self, inputs: Any) -> Any:
        """That part of the inputs, as inputs of its own kind."""

    def put(self, inputs: Any, edited: Any) -> Any:
        """The inputs with an edited view in that part's place."""

    def places(self, within: Any) -> Any:
        """Places in the view, as `locate` gives them."""


@stored("whole-input")
@dataclass(frozen=True)
class Whole:
    def view(self, inputs: Inputs) -> Inputs:
        return inputs

    def put(self, inputs: Inputs, edited: Inputs) -> Inputs:
        return edited

    def places(self, within: Any) -> Any:
        return within


class Spans(list[list[tuple[int, int]]]):
    """For each row, the (start, end) of some words in its cell of `column`."""

    def __init__(self, spans: Iterable[list[tuple[int, int]]], column: Hashable) -> None:
        super().__init__(spans)
        self.column = column


def columns_of(place: Any) -> list[Hashable]:
    """The columns in which a table's concept lives, from what `locate` gives for it."""
    return [place.column] if isinstance(place, Spans) else list(place)


@stored("text-column")
@dataclass(frozen=True)
class TextColumn:
    column: Hashable

    def view(self, inputs: Rows) -> Texts:
        return Text().open(inputs.frame[self.column])

    def put(self, inputs: Rows, edited: Texts) -> Rows:
        """An empty cell that gets no words stays as it was."""
        pairs = zip(self.view(inputs).strings, edited.strings, strict=True)
        return inputs.reworded(self.column, [None if old == new else new for old, new in pairs])

    def places(self, within: list[list[tuple[int, int]]]) -> Spans:
        return Spans(within, self.column)
