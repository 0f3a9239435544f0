"""Real inputs and their edits as rows of panels: each a view, a label and the model's answer."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from whybox.core.domain import Inputs
from whybox.domains.table import Rows
from whybox.domains.table.text_column import InColumn
from whybox.engine.engine import Engine
from whybox.reporting.choosing import in_turn
from whybox.reporting.views import ColumnViewer, View, Viewer, viewer_for

Panel = dict[str, Any]


def in_columns(engine: Engine) -> dict[int, Hashable]:
    """The concepts of a table that live in words, each with its column."""
    query = engine.query
    if not isinstance(query.inputs, Rows):
        return {}
    first, count = query.inputs.take(np.arange(1)), len(engine.concepts.sizes)
    places = (engine.concepts.locate(first, query.codes[:1], at) for at in range(count))
    return {at: place[0] for at, place in enumerate(places) if isinstance(place, InColumn)}


@dataclass(frozen=True)
class Panels:
    """For the inputs of one engine."""

    engine: Engine
    viewer: Viewer
    drawn: list[int]  # the concepts whose edits the viewer can show

    @classmethod
    def of(cls, engine: Engine, views: int) -> Self | None:
        """None if these inputs are not drawn. The page has room for so many `views`."""
        if worded := in_columns(engine):
            return cls(engine, ColumnViewer(list(dict.fromkeys(worded.values()))), list(worded))
        viewer = viewer_for(engine.query.inputs, views)
        return cls(engine, viewer, np.flatnonzero(engine.concepts.visible).tolist()) if viewer else None

    def real(self, rows: np.ndarray, concepts: Mapping[str, int], label: str = "") -> list[Panel]:
        """Real inputs, with these concepts marked. Each is given by its name and its position."""
        query, rows = self.engine.query, np.asarray(rows, dtype=int)
        if not len(rows):
            return []
        inputs, locate = query.inputs.take(rows), self.engine.concepts.locate
        places = {name: locate(inputs, query.codes[rows], at) for name, at in concepts.items()}
        views = self.viewer.marked(inputs, places)
        return [
            self._panel(view, label, row, self.engine.before[row])
            for view, row in zip(views, rows, strict=True)
        ]

    def edited(self, row: int, edited: Inputs, label: str, after: np.ndarray | None = None) -> Panel:
        """One edit of one input. The model is asked, unless its answer is given."""
        if after is None and self.engine.model:
            after = self.engine.model.ask(edited)[0]
        (view,) = self.viewer.edited(self.engine.query.inputs.take(np.array([row])), edited)
        return self._panel(view, label, row, after) | {
            "was": self.engine.output.caption(self.engine.before[row])
        }

    def changed(self, row: int, concept: int, code: int, label: str) -> Panel:
        """The input with one concept set, and the others held."""
        query = self.engine.query
        current = query.codes[[row]]
        wanted = np.where(np.arange(current.shape[1]) == concept, code, current).astype(current.dtype)
        return self.edited(
            row, self.engine.concepts.edit(query.inputs.take(np.array([row])), current, wanted), label
        )

    def pair(self, row: int, concept: int, code: int, label: str) -> list[Panel]:
        """The same, after the real input where an edit's view does not hold it."""
        real = [] if self.viewer.quotes else self.real(np.array([row]), {"": concept}, "as it is")
        return [*real, self.changed(row, concept, code, label)]

    def some(self, chosen: np.ndarray, count: int) -> np.ndarray:
        """The first of the `chosen` inputs from each class in turn, whatever their edits do."""
        groups = self.engine.output.group(self.engine.before)
        return np.array(in_turn(np.flatnonzero(chosen), groups, count), dtype=int)

    def _panel(self, view: View, label: str, row: int, scores: np.ndarray | None) -> Panel:
        if scores is None:
            return view | {"label": label, "answer": "", "changed": False}
        output = self.engine.output
        changed = bool(np.any(output.differ(self.engine.before[row], scores)))
        return view | {"label": label, "answer": output.caption(scores), "changed": changed}
