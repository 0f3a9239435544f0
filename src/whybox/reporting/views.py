"""How each kind of input is drawn on the page. A view is a picture, or pieces of text with their roles."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from whybox.core.domain import Inputs
from whybox.domains.table.text_column import TextColumn
from whybox.domains.text import Texts
from whybox.plots.pictures import outlined, rgb
from whybox.reporting.embedding import Thumbnails
from whybox.reporting.markings import difference, marks, shortened

View = dict[str, Any]


class Viewer(Protocol):
    quotes: ClassVar[bool]  # does an edit's view hold the real input too, and a description its words?

    def marked(self, inputs: Inputs, places: Mapping[str, Any]) -> list[View]:
        """Each input, with these concepts' places shown. They are as `locate` gives them."""

    def edited(self, real: Inputs, edited: Inputs) -> list[View]: ...


@dataclass(frozen=True)
class PictureViewer:
    thumbnail: Thumbnails
    quotes: ClassVar[bool] = False

    def marked(self, inputs: Inputs, places: Mapping[str, Any]) -> list[View]:
        pictures = [rgb(each) for each in inputs.pixels]
        for masks in places.values():
            pictures = [outlined(*each) for each in zip(pictures, masks, strict=True)]
        return [{"picture": self.thumbnail(each)} for each in pictures]

    def edited(self, real: Inputs, edited: Inputs) -> list[View]:
        return self.marked(edited, {})


class TextViewer:
    quotes: ClassVar[bool] = True

    def marked(self, inputs: Any, places: Mapping[str, Any]) -> list[View]:
        return [
            shortened(marks(text, {name: spans[at] for name, spans in places.items()}))
            for at, text in enumerate(inputs.strings)
        ]

    def edited(self, real: Any, edited: Any) -> list[View]:
        return [shortened(difference(*each)) for each in zip(real.strings, edited.strings, strict=True)]


@dataclass(frozen=True)
class ColumnViewer:
    """The text columns of a table, one below the other."""

    columns: list[Hashable]
    quotes: ClassVar[bool] = True

    def marked(self, inputs: Any, places: Mapping[str, Any]) -> list[View]:
        def views(column: Hashable) -> list[View]:
            own = {name: place.spans for name, place in places.items() if column in place}
            return TextViewer().marked(TextColumn(column).view(inputs), own)

        return self._stacked([views(each) for each in self.columns])

    def edited(self, real: Any, edited: Any) -> list[View]:
        sites = map(TextColumn, self.columns)
        return self._stacked([TextViewer().edited(each.view(real), each.view(edited)) for each in sites])

    def _stacked(self, views: list[list[View]]) -> list[View]:
        heads = [["", "\n" * bool(at) + f"{name}: ", ""] for at, name in enumerate(self.columns)]
        return [
            {
                "text": [
                    piece for head, view in zip(heads, row, strict=True) for piece in (head, *view["text"])
                ]
            }
            for row in zip(*views, strict=True)
        ]


def viewer_for(inputs: Inputs, views: int) -> Viewer | None:
    """None if these inputs are not drawn. The page has room for so many `views`."""
    if isinstance(inputs, Texts):
        return TextViewer()
    drawn = inputs.take(np.arange(min(len(inputs), 1))).pixels.size
    return PictureViewer(Thumbnails.sharing(views)) if drawn else None
