"""Open photographs, and bring them to the size and form that the black box sees."""

import math
import os
from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, Self

import numpy as np
from PIL import Image

from whybox.blackbox import BlackBox
from whybox.core.domain import Domain
from whybox.core.segments import One
from whybox.domains.image.files import FORMATS, ImageFiles, names_image
from whybox.domains.image.format import ImageFormat
from whybox.domains.image.images import Images, as_images
from whybox.domains.image.lists import conformed, listed, with_channels
from whybox.errors import WhyboxError
from whybox.io import arrays
from whybox.io.frames import has_names
from whybox.io.limits import MAX_PIXELS
from whybox.tags import stored

USUAL_SIZE = (224, 224)  # of most image models; for photographs of many sizes that must have one
VALUES_AT_ONCE = 2**23


@stored("photographs")
@dataclass(frozen=True)
class Photographs(Domain):
    """Photographs are edited at the black box's size, if it has one.

    Otherwise they keep the size that they share. If they share none, files are read at 224 × 224, and the
    photographs of a list keep each its own.
    """

    format: ImageFormat  # that the model takes
    uneven: bool  # whether the fit's photographs differed in size
    own_sizes: bool  # whether each reaches the model at its own
    noun = "photograph"
    files = "paths"
    most_fitted = 1000
    sample = 120

    @staticmethod
    def claims(X: Any) -> bool:
        """Only a list of images that differ in size cannot be aligned images."""
        if isinstance(X, Images):
            return isinstance(X.store, list)
        if not isinstance(X, list | tuple):
            return False
        shapes = {each.size if isinstance(each, Image.Image) else getattr(each, "shape", ()) for each in X}
        return len(shapes) > 1 and all(len(each) in (2, 3) for each in shapes)

    @staticmethod
    def load(X: Any) -> Images:
        return _loaded(X, None)

    @classmethod
    def of(cls, X: Images, keep: Collection[Hashable] = ()) -> Self:
        if isinstance(X.store, ImageFiles):
            return cls(X.own, X.store.resized, own_sizes=False)
        sizes = {X.raw(at).shape[:2] for at in range(len(X))}
        uneven = len(sizes) > 1
        format = X.own if uneven or X.own.container == "pil" else replace(X.own, container="stack")
        return cls(_sized(format, USUAL_SIZE if uneven else _within_limit(sizes.pop())), uneven, uneven)

    @classmethod
    def of_one(cls, x: Any, among: Any, constraints: Any) -> One | None:
        """A file reaches the model as an array, as in a fit, and comes back as a PIL image."""
        if isinstance(x, os.PathLike) or (isinstance(x, str) and names_image(x)):
            try:
                with Image.open(x, formats=FORMATS) as file:
                    batch = np.squeeze(cls.load([file]).raw(0))[None]
            except (OSError, Image.DecompressionBombError) as error:
                raise WhyboxError(f"Cannot read the image {x}: {error}. Check the path.") from error
            return One(cls.of(cls.load(batch)), batch, lambda each: Image.fromarray(each[0]))
        if isinstance(x, Image.Image):
            return One(cls.of(cls.load([x])), [x])
        if not hasattr(x, "shape") or has_names(x) or len(x.shape) < 2 or (len(x.shape) == 2 and len(x) == 1):
            return None
        batch, single = (x, lambda each: each) if len(x.shape) == 4 else (x[None], itemgetter(0))
        return One(cls.of(cls.load(batch)), batch, single) if len(batch) == 1 else None

    def segments(self, inputs: Images, gap: Any) -> Any:
        from whybox.domains.image.regions import Regions  # which builds on this module

        return Regions.of(inputs)

    def beside(self, box: BlackBox) -> Self:
        steps, size = box.image_steps, self.format.shape[1:]
        if steps is None and not box._declared.network:
            return self
        # Enlarging photographs of one size would add nothing to them, so the black box is left to do it.
        if steps and steps.resize and (self.uneven or math.prod(steps.resize) < math.prod(size)):
            size = (steps.resize[0], steps.resize[1])
        return replace(self, format=_sized(replace(self.format, container="stack"), size), own_sizes=False)

    def open(self, X: Any) -> Images:
        photos, shape = _loaded(X, self.format), self.format.shape
        if isinstance(photos.store, ImageFiles):
            own = replace(photos.own, shape=shape, layout="NHWC" if shape[0] == 3 else "NHW")
            return replace(photos, store=photos.store.at(shape), own=own, format=self.format)
        store = [
            conformed(each, shape[0], self._size_of(each)) for each in map(photos.raw, range(len(photos)))
        ]
        own = _sized(with_channels(photos.own, shape[0]), shape[1:])
        return photos.holding(store, own=own, format=self.format, notes=None)

    @property
    def checks(self) -> list[Any]:
        from whybox.domains.image.photos.checks import read_afresh

        return [read_afresh]

    @property
    def at_once(self) -> int:
        return int(np.clip(VALUES_AT_ONCE // math.prod(self.format.shape), 1, 256))

    @property
    def described(self) -> str:
        channels, height, width = self.format.shape
        size = "of their own sizes" if self.own_sizes else f"at {height} × {width}"
        return f"{'grey' if channels == 1 else 'colour'} photographs {size}"

    @property
    def image_format(self) -> ImageFormat:
        return self.format

    def _size_of(self, image: np.ndarray) -> tuple[int, int]:
        return _within_limit(image.shape[:2]) if self.own_sizes else self.format.shape[1:]


def _loaded(X: Any, like: ImageFormat | None) -> Images:
    """The photographs at the sizes that they came in. Files are still unread."""
    if isinstance(X, str | os.PathLike):
        X = as_images(X, None if str(X).lower().endswith(arrays.SUFFIXES) else like, size=USUAL_SIZE)
    if not isinstance(X, Images):
        return Images.of(*listed(X, like))
    if not isinstance(X.store, np.ndarray):
        return X
    store, format = listed([X.raw(at) for at in range(len(X))], like)
    format = replace(X.own, low=format.low, high=format.high)
    return X.holding(store, own=format, format=format)


def _sized(format: ImageFormat, size: tuple[int, int]) -> ImageFormat:
    return replace(format, shape=(format.shape[0], *size))


def _within_limit(size: tuple[int, ...]) -> tuple[int, int]:
    scale = min(1.0, math.sqrt(MAX_PIXELS / math.prod(size)))
    return max(int(size[0] * scale), 1), max(int(size[1] * scale), 1)
