"""The columns in which a concept lives."""

from collections.abc import Collection, Hashable

from whybox.domains.table.cells import labels_of
from whybox.domains.table.constraints import FittedConstraints
from whybox.domains.table.rows import Rows


class Columns(list[Hashable]):
    """All that an edit of `names` may change, by the table's own labels and in its order."""

    def __init__(self, inputs: Rows, constraints: FittedConstraints, names: Collection[str]) -> None:
        labels, moved = labels_of(inputs.original.frame), constraints.pushed(names)
        super().__init__(label for name, label in labels.items() if name in moved)
        self.own = [labels[name] for name in constraints.reach(names)]


def own_columns(place: list[Hashable]) -> list[Hashable]:
    """A concept's columns, without those that only an ordering pushes."""
    return place.own if isinstance(place, Columns) else place
