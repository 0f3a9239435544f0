"""The ready-made concepts of photographs. A picture is H × W × C, from 0 to 1."""

from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from typing import Any, Self
from zlib import crc32

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from whybox.core.kinds import ReadyMade
from whybox.domains.image.background import background, subject
from whybox.domains.image.format import as_pil, in_dtype
from whybox.domains.image.images import Edit, Images
from whybox.domains.image.lists import resized
from whybox.io.arrays import LUMA
from whybox.supervised.defined import Defined
from whybox.tags import stored

# Each edit is plain to see, and leaves the subject plain to tell.
BLUR = 0.01  # of the shorter side: a standard deviation, and the reach of the filter that smooths texture
GAIN = 1.6  # of brightness
QUALITY = 10  # of JPEG
DONORS, DONOR_SIZE = 6, (128, 128)  # backgrounds, which a run keeps
GREY = 0.01  # the mean gap between a pixel's channels that JPEG may leave in a grey photograph

Retouch = Callable[[np.ndarray], np.ndarray]


def _reach(picture: np.ndarray) -> float:
    return max(BLUR * min(picture.shape[:2]), 1)


def _in_pillow(change: Callable[[Image.Image], Image.Image]) -> Retouch:
    def retouch(picture: np.ndarray) -> np.ndarray:
        return np.atleast_3d(np.asarray(change(as_pil(in_dtype(255 * picture, "uint8"))), np.float32)) / 255

    return retouch


def _compressed(image: Image.Image) -> Image.Image:
    image.save(file := BytesIO(), "JPEG", quality=QUALITY)
    return Image.open(file)


def _smoothed(picture: np.ndarray) -> np.ndarray:
    """A median takes away fine texture, and unlike a blur it keeps outlines sharp."""
    median = ImageFilter.MedianFilter(2 * round(_reach(picture)) + 1)
    return _in_pillow(lambda image: image.filter(median).filter(median))(picture)


RETOUCHES: dict[str, dict[str, Retouch]] = {
    "colour": {"grey": lambda picture: picture @ LUMA.repeat(3, axis=1)},
    "sharpness": {"blurred": lambda picture: ndimage.gaussian_filter(picture, _reach(picture), axes=(0, 1))},
    "brightness": {"darker": lambda picture: picture / GAIN, "brighter": lambda picture: picture * GAIN},
    "compression": {"compressed": _in_pillow(_compressed)},
    "mirror": {"mirrored": np.fliplr},
    "texture": {"smoothed": _smoothed},
}
"""For each concept, what gives a picture each value. The result must depend on that picture alone."""


@stored("image-retouch")
@dataclass(frozen=True, eq=False)
class Retouching(Defined[Images]):
    name: str  # in `RETOUCHES`

    @property
    def edits(self) -> dict[str, Retouch]:
        return RETOUCHES[self.name]

    @property
    def values(self) -> list[str]:
        return ["as it is", *self.edits]

    def edit(self, inputs: Images, current: np.ndarray, wanted: np.ndarray) -> Images:
        def made(at: int, code: int) -> Edit:
            old = inputs.picture(at)
            new = list(self.edits.values())[code - 1](old) if code else old
            return Edit(new, (new != old).any(axis=2), None if code else inputs.note(at))

        return inputs.edited(map(made, range(len(inputs)), wanted[:, 0] * (current != wanted)[:, 0]))


@stored("image-colour")
@dataclass(frozen=True, eq=False)
class Colour(Retouching):
    """It alone can be read from a picture. One that is grey already cannot be given its colours back."""

    @property
    def values(self) -> list[str]:
        return ["in colour", *self.edits]

    @property
    def stuck(self) -> np.ndarray:
        return np.ones(1, dtype=int)

    def codes(self, inputs: Images) -> np.ndarray:
        channels = (np.moveaxis(inputs.picture(at), 2, 0).copy() for at in range(len(inputs)))
        return np.array([np.mean(np.ptp(each, axis=0) > GREY) < GREY for each in channels], dtype=np.int8)


@stored("image-background")
@dataclass(frozen=True, eq=False)
class Background(Retouching):
    """Each subject gets one of a few of the fit's backgrounds, but not the likest, which may be its own."""

    donors: np.ndarray  # N × H × W × C bytes

    @classmethod
    def of(cls, inputs: Images) -> Self:
        """A photograph that has no fellow gets plain grey."""
        some = np.unique(np.linspace(0, len(inputs) - 1, DONORS).astype(int))
        donors = [background(inputs.picture(at, DONOR_SIZE)) for at in some]
        donors += [np.full_like(donors[0], 0.5)] * (len(donors) == 1)
        return cls("background", in_dtype(255 * np.array(donors), "uint8"))

    @property
    def edits(self) -> dict[str, Retouch]:
        return {"swapped": self._swapped}

    def locate(self, inputs: Images, codes: np.ndarray, concept: int) -> Any:
        return inputs.places([~subject(inputs.picture(at)) for at in range(len(inputs))])

    def _swapped(self, picture: np.ndarray) -> np.ndarray:
        kept, small = subject(picture)[..., None], resized(picture, DONOR_SIZE)
        others = np.argsort(np.median(np.abs(self.donors - 255 * small), axis=(1, 2, 3)), kind="stable")[1:]
        donor = self.donors[others[crc32(in_dtype(255 * small, "uint8").tobytes()) % len(others)]]
        return np.where(kept, picture, resized(donor, kept.shape[:2]) / np.float32(255))


def _retouching(name: str) -> ReadyMade:
    return lambda _: (Colour if name == "colour" else Retouching)(name)


READY: dict[str, ReadyMade] = {name: _retouching(name) for name in RETOUCHES} | {"background": Background.of}
