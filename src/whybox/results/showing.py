"""Views of an input side by side, in a notebook and in a terminal."""

from base64 import b64encode
from html import escape
from io import BytesIO

import numpy as np
from PIL import Image, ImageOps
from rich.columns import Columns
from rich.console import Console
from rich.text import Text

from whybox.core.views import MarkedText, NamedCells, Picture, Segment, View
from whybox.io.writing import printable

Panel = tuple[str, View, str]
"""A title, a view, and the model's answer."""
STYLES = {
    "mark": ("[", "]", "black on yellow"),
    "del": ("[-", "-]", "strike red"),
    "ins": ("{+", "+}", "green"),
}
WIDEST, WIDEST_CELLS = 256, 48  # of a picture: in a notebook's pixels, and in a terminal's characters


def segments_of(view: View) -> list[Segment]:
    """A text, or cells one after another; nothing of any other view."""
    if not isinstance(view, NamedCells):
        return view.segments if isinstance(view, MarkedText) else []
    named = ([Segment("", "; "), Segment("", f"{name}: "), *e.segments] for name, e in view.cells.items())
    return [segment for each in named for segment in each][1:]


def html_panels(sentence: str, panels: list[Panel]) -> str:
    def drawn(view: View) -> str:
        if isinstance(view, Picture):
            _fitted(view, WIDEST).save(buffer := BytesIO(), "png")
            return f'<img alt="" src="data:image/png;base64,{b64encode(buffer.getvalue()).decode()}">'
        parts = ((role or "span", escape(text)) for role, text, _ in segments_of(view))
        return "".join(f"<{tag}>{text}</{tag}>" for tag, text in parts)

    figures = "".join(
        f'<div style="max-width:28em"><p><b>{title}</b>: {escape(answer)}</p>{drawn(view)}</div>'
        for title, view, answer in panels
    )
    row = f'<div style="display:flex;flex-wrap:wrap;gap:1.5em">{figures}</div>'
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(sentence)}</p>{row}</div>'


def print_panels(sentence: str, panels: list[Panel]) -> None:
    """Without colours, brackets mark the words, and no picture is drawn."""
    console, pictures = Console(), []
    coloured = console.color_system and not console.no_color
    console.print(Text(printable(sentence)), soft_wrap=True)
    for title, view, answer in panels:
        drawn = Text(f"\n{title}: {printable(answer)}\n")
        for role, words, _ in segments_of(view):
            opening, closing, style = STYLES.get(role, ("", "", ""))
            drawn.append(printable(words if coloured else opening + words + closing), style)
        if not isinstance(view, Picture):
            console.print(drawn, soft_wrap=True)
        elif coloured:  # a half block shows two pixels, one above the other
            pixels = np.asarray(_fitted(view, min(WIDEST_CELLS, console.width // len(panels) - 1)))
            for upper, lower in zip(pixels[::2], pixels[1::2], strict=False):
                for above, below in zip(upper, lower, strict=True):
                    drawn.append("▀", f"#{above.tobytes().hex()} on #{below.tobytes().hex()}")
                drawn.append("\n")
            pictures.append(drawn)
    console.print(Columns(pictures))


def _fitted(view: Picture, side: int) -> Image.Image:
    return ImageOps.contain(Image.fromarray(np.ascontiguousarray(view.pixels)), (side, side))
