"""Pictures as data URIs, so that the report is one file."""

from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO
from typing import Any, Self
from warnings import catch_warnings, filterwarnings

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

PICTURE_BYTES = 2_400_000  # with base64's extra third, the figures and the text, this keeps a page under 5 MB
BYTES_A_PIXEL = 1.2  # what a good JPEG of a detailed picture needs
LARGEST_SIDE = 160
ENCODINGS: list[dict[str, Any]] = [{"format": "png"}]
ENCODINGS += [
    {"format": "jpeg", "quality": each, "subsampling": 0, "optimize": True} for each in (85, 50, 15)
]


@dataclass(frozen=True)
class Thumbnails:
    side: int
    most_bytes: int

    @classmethod
    def sharing(cls, count: int) -> Self:
        """As large as `count` of them can be."""
        most = PICTURE_BYTES // count
        return cls(int(min(np.sqrt(most / BYTES_A_PIXEL), LARGEST_SIDE)), most)

    def __call__(self, picture: np.ndarray) -> str:
        """In the best encoding that fits the budget."""
        image = Image.fromarray(np.ascontiguousarray(picture))
        image.thumbnail((self.side, self.side))
        for encoding in ENCODINGS:
            buffer = BytesIO()
            image.save(buffer, **encoding)
            if buffer.tell() <= self.most_bytes:
                break
        return _uri(f"image/{encoding['format']}", buffer.getvalue())


def drawing(figure: Figure) -> dict[str, Any]:
    """SVG without a date or random names, so that one run gives the same bytes. The browser sets its text."""
    buffer = BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "whybox", "svg.fonttype": "none"}), catch_warnings():
        filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(buffer, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return {"picture": _uri("image/svg+xml", buffer.getvalue()), "width": round(figure.get_figwidth() * 96)}


def _uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"
