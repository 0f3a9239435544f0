"""How each kind of input is drawn on the page. A view is a picture, or pieces of text with their roles."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar, Protocol

import numpy as np

from whybox.modalities import Inputs
from whybox.modalities.text import Texts
from whybox.modalities.text.differences import changed
from whybox.plots.pictures import outlined, rgb
from whybox.reporting.embedding import Thumbnails

View = dict[str, Any]
CONTEXT = 140  # characters kept on each side of a mark or a change
MOST_CHARACTERS = 1200  # of one view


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
    """A piece is its role ("", "mark", "del" or "ins"), its characters, and the concepts that end there."""

    quotes: ClassVar[bool] = True

    def marked(self, inputs: Any, places: Mapping[str, Any]) -> list[View]:
        return [
            _shortened(_marks(text, {name: spans[at] for name, spans in places.items()}))
            for at, text in enumerate(inputs.strings)
        ]

    def edited(self, real: Any, edited: Any) -> list[View]:
        return [_shortened(_difference(*each)) for each in zip(real.strings, edited.strings, strict=True)]


def viewer_for(inputs: Inputs, views: int) -> Viewer | None:
    """None if these inputs are not drawn. The page has room for so many `views`."""
    if isinstance(inputs, Texts):
        return TextViewer()
    drawn = inputs.take(np.arange(min(len(inputs), 1))).pixels.size
    return PictureViewer(Thumbnails.sharing(views)) if drawn else None


def _marks(text: str, places: Mapping[str, list[tuple[int, int]]]) -> list[list[str]]:
    cuts = sorted({0, len(text), *(cut for spans in places.values() for span in spans for cut in span)})
    pieces = []
    for start, end in pairwise(cuts):
        over = [
            (name, last) for name, spans in places.items() for first, last in spans if first <= start < last
        ]
        ending = ", ".join(name for name, last in over if last == end and len(places) > 1)
        pieces.append(["mark" if over else "", text[start:end], ending])
    return pieces


def _difference(old: str, new: str) -> list[list[str]]:
    """The new text, with what it lost put back in its place."""
    pieces, done = [], 0
    for (first, last), (start, end) in changed(old, new):
        pieces += [["", new[done:start], ""], ["del", old[first:last], ""], ["ins", new[start:end], ""]]
        done = end
    return [each for each in [*pieces, ["", new[done:], ""]] if each[1]]


def _shortened(pieces: list[list[str]]) -> View:
    """Without the middle of each long piece, and without the pieces past the limit."""
    kept, length = [], 0
    for role, text, names in pieces:
        if length > MOST_CHARACTERS:
            return {"text": [*kept, ["", " […]", ""]]}
        short = f"{text[:CONTEXT]} […] {text[-CONTEXT:]}" if len(text) > 3 * CONTEXT else text
        kept.append([role, short.encode(errors="replace").decode(), names])
        length += len(short)
    return {"text": kept}
