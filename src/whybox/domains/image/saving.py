"""The images that a what-if has changed, as PNG files under the names of their originals."""

from pathlib import Path, PurePosixPath

import numpy as np

from whybox.core.domain import Inputs
from whybox.domains.image.format import as_pil
from whybox.errors import WhyboxError
from whybox.io.atomic import replacing


def write_changed(real: Inputs, edited: Inputs, folder: Path) -> None:
    for name, old, new in zip(real.index, real.pixels, edited.pixels, strict=True):
        if np.array_equal(_bytes(old), _bytes(new)):
            continue
        # A name in a zip may point anywhere. Its suffix stays, since a.jpg and a.png are two images.
        parts = [each for each in PurePosixPath(str(name).replace("\\", "/")).parts if each.strip("./")]
        path = folder.joinpath(*(each.replace(":", "_") for each in parts))
        path = path if path.suffix.lower() == ".png" else path.with_name(f"{path.name}.png")
        write_png(new, path)


def write_png(pixels: np.ndarray, path: Path) -> None:
    """Write C × H × W pixels, from 0 to 1."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        as_pil(_bytes(pixels)).save(draft, "PNG")
        if path.exists() and path.read_bytes() != draft.read_bytes():  # a resumed job writes some again
            raise WhyboxError(f"An edited image would replace {path}. Move that, or rename the image.")


def _bytes(pixels: np.ndarray) -> np.ndarray:
    return (255 * pixels).round().astype(np.uint8).transpose(1, 2, 0)
