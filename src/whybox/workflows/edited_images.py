"""The images that a what-if has changed, as PNG files under the names of their originals."""

from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from PIL import Image

from whybox.core.domain import Inputs
from whybox.errors import WhyboxError
from whybox.io.atomic import check_apart, replacing


def check_folder(folder: Path | None, explainer: Any, source: Path) -> None:
    """Files of an earlier what-if must be neither overwritten nor taken for this one's."""
    if folder is None:
        return
    if explainer.format_ is None:
        raise WhyboxError("Only edited images go to a folder, and this run has none. Leave out --edits.")
    check_apart(folder, source)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise WhyboxError(f"{folder} holds other files. Choose a new or empty folder for the edited images.")
    folder.mkdir(parents=True, exist_ok=True)


def write_changed(real: Inputs, edited: Inputs, folder: Path) -> None:
    for name, old, new in zip(real.index, _bytes(real), _bytes(edited), strict=True):
        if np.array_equal(old, new):
            continue
        # A name in a zip may point anywhere. Its suffix stays, since a.jpg and a.png are two images.
        parts = [each for each in PurePosixPath(str(name).replace("\\", "/")).parts if each.strip("./")]
        path = folder.joinpath(*(each.replace(":", "_") for each in parts))
        path = path if path.suffix.lower() == ".png" else path.with_name(f"{path.name}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            Image.fromarray(new[..., 0] if new.shape[2] == 1 else new).save(draft, "PNG")
            if path.exists() and path.read_bytes() != draft.read_bytes():  # a resumed job writes some again
                raise WhyboxError(f"The edit of {name} would replace {path}. Move that, or rename the image.")


def _bytes(images: Inputs) -> np.ndarray:
    return (255 * images.pixels).round().astype(np.uint8).transpose(0, 2, 3, 1)
