"""Where in an input some concepts live: in all of it, or in one text column of a table."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Protocol

from whybox.core.domain import Inputs
from whybox.domains.table import Rows
from whybox.domains.text import Text, Texts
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


class InColumn(list[Hashable]):
    """The place of a table's concept that lives in words: its one column, and its `spans` in each row."""

    spans: list[list[tuple[int, int]]]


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

    def places(self, within: list[list[tuple[int, int]]]) -> InColumn:
        place = InColumn([self.column])
        place.spans = within
        return place
