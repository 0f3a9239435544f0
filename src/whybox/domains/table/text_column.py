"""A table's column of text, as a field in which concepts of text live."""

from collections.abc import Hashable
from dataclasses import dataclass

from whybox.core.joined import FieldConcepts
from whybox.domains.table import Rows
from whybox.domains.text import Text, Texts
from whybox.tags import stored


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


def worded_columns(members: list[FieldConcepts]) -> list[str]:
    """A table's columns that hold concepts of text. Only those concepts' edits may change one."""
    return [str(member.field.column) for member in members if isinstance(member.field, TextColumn)]
