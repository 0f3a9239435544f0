"""The columns in which a concept lives."""

from collections.abc import Hashable, Sequence

from whybox.domains.table.cells import labels_of
from whybox.domains.table.editing.following import Following
from whybox.domains.table.rows import Rows


class Columns(list[Hashable]):
    """All that an edit may change, by the table's own labels and in its order."""

    def __init__(self, inputs: Rows, edits: Sequence[Following]) -> None:
        labels, moved = labels_of(inputs.original.frame), {name for each in edits for name in each.columns}
        super().__init__(label for name, label in labels.items() if name in moved)
        self.own = list(
            dict.fromkeys(labels[n] for each in edits for n in each.constraints.reach(each.moved))
        )
        self.near = [labels[name] for each in edits for name in each.near]


def own_columns(place: list[Hashable]) -> list[Hashable]:
    """A concept's columns, without those that only follow."""
    return place.own if isinstance(place, Columns) else place
